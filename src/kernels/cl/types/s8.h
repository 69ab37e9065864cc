// Signed bytes. They have the names of f32.h. As floats they are the integers themselves, with no scale or zero point.
#pragma once

#include "types/u8.h"

typedef char s8_element;
#define s8_minus_infinity CHAR_MIN
#define s8_is_signed 1

#define s8_scalar char
#define s8_to_floats u8_to_floats

INLINE float s8_to_float(char value) { return value; }
INLINE char s8_from_float(float value) { return convert_char_sat_rte(value); }

INLINE float s8_in_word(uint word, int i) {
    return PTX ? above_byte_bias(word ^ 0x80808080, i) - (BYTE_BIAS + 128) : (float)(char)(word >> 8 * i);
}

INLINE uint s8_word_of(const float *v) {
#if PTX >= 75
    uint word;
    PACK_BYTES("s8", word, v);
    return word;
#else
    return as_uint(convert_char4_sat_rte((float4)(v[0], v[1], v[2], v[3])));
#endif
}
