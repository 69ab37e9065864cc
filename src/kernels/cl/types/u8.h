// Unsigned bytes. They have the names of f32.h. As floats they are the integers themselves, with no scale or zero
// point. A float becomes one by rounding to nearest, ties to even, and saturating.
#pragma once

#include "prelude.h"

typedef uchar u8_element;
#define u8_minus_infinity 0
#define u8_is_signed 0

#define u8_scalar uchar
#define u8_to_floats(count, elements) VECTOR_OF(convert_float, count)(elements)

INLINE float u8_to_float(uchar value) { return value; }
INLINE uchar u8_from_float(float value) { return convert_uchar_sat_rte(value); }

// NVIDIA's GPUs convert bytes at an eighth of the rate at which they add. The low bits of this float count ones.
#define BYTE_BIAS 0x1p23f

INLINE float above_byte_bias(uint word, int i) {
#if PTX
    asm("prmt.b32 %0, %0, 0x4b000000, %1;" : "+r"(word) : "r"(0x7440 + i));
    return as_float(word);
#else
    return BYTE_BIAS + (word >> 8 * i & 0xff);
#endif
}

INLINE float u8_in_word(uint word, int i) {
    return PTX ? above_byte_bias(word, i) - BYTE_BIAS : (float)(uchar)(word >> 8 * i);
}

// The assembler makes two instructions of these six, on GPUs that convert floats to pairs of bytes.
#define PACK_BYTES(type, word, v)                                                                                      \
    asm("{.reg .s32 a, b, c, d; cvt.rni.s32.f32 a, %1; cvt.rni.s32.f32 b, %2; cvt.rni.s32.f32 c, %3;"                  \
        "cvt.rni.s32.f32 d, %4; cvt.pack.sat." type ".s32.b32 c, d, c, 0; cvt.pack.sat." type ".s32.b32 %0, b, a, c;}" \
        : "=r"(word)                                                                                                   \
        : "f"(v[0]), "f"(v[1]), "f"(v[2]), "f"(v[3]))

INLINE uint u8_word_of(const float *v) {
#if PTX >= 75
    uint word;
    PACK_BYTES("u8", word, v);
    return word;
#else
    return as_uint(convert_uchar4_sat_rte((float4)(v[0], v[1], v[2], v[3])));
#endif
}
