// S32, as the output of a product of bytes. No float holds every sum, so a sum passes through the epilogue, which is
// then empty, as the bits of one.
#pragma once

#include "prelude.h"

typedef int s32_element;

INLINE float s32_to_float(int sum) { return as_float(sum); }
INLINE int s32_from_float(float bits) { return as_int(bits); }
INLINE float s32_in_word(uint word, int i) { return as_float(word); }
INLINE uint s32_word_of(const float *bits) { return as_uint(bits[0]); }
