// BF16, the upper half of an F32. It has the names of f16.h.
#pragma once

#include "prelude.h"

typedef ushort bf16_element;
#define bf16_minus_infinity 0xff80
#define bf16_quiet_bit 0x0040

#define bf16_scalar ushort
#define bf16_to_floats(count, elements) VECTOR_OF(as_float, count)(VECTOR_OF(convert_uint, count)(elements) << 16)

INLINE float bf16_to_float(ushort bits) { return as_float((uint)bits << 16); }

INLINE ushort bf16_from_float(float value) {
#if PTX
    ushort bits;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    const uint bits = as_uint(value);
    return isnan(value) ? bits >> 16 | bf16_quiet_bit : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

INLINE float2 bf16_unpack_pair(uint pair) { return (float2)(as_float(pair << 16), as_float(pair & 0xffff0000)); }

INLINE uint bf16_pack_pair(float low, float high) {
#if PTX
    uint pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
    return pair;
#else
    return upsample(bf16_from_float(high), bf16_from_float(low));
#endif
}

INLINE float bf16_in_word(uint word, int i) {
    const float2 pair = bf16_unpack_pair(word);
    return i ? pair.y : pair.x;
}

INLINE uint bf16_word_of(const float *values) { return bf16_pack_pair(values[0], values[1]); }

INLINE uint bf16_max_of_pairs(uint a, uint b) {
#if PTX
    uint larger;
    asm("max.NaN.bf16x2 %0, %1, %2;" : "=r"(larger) : "r"(a), "r"(b));
    return larger;
#else
    const float2 x = bf16_unpack_pair(a), y = bf16_unpack_pair(b);
    return as_uint(max_or_nan(x.x, y.x)) >> 16 | as_uint(max_or_nan(x.y, y.y));
#endif
}
