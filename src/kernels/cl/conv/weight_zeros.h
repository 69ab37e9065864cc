// Weights that are bytes. Its parameters come from define_weight_zeros.
#pragma once

#pragma parameter bool SIGNED_WEIGHTS
#pragma parameter token WEIGHT_ZEROS  // Their zero points: one, or one for each filter

#include "prelude.h"

constant short weight_zeros[] = {WEIGHT_ZEROS};

INLINE int weight_zero(int filter) { return weight_zeros[sizeof(weight_zeros) > sizeof(short) ? filter : 0]; }

// From -255 to 255.
INLINE int centred_weight(uchar bits, int filter) {
    return (SIGNED_WEIGHTS ? as_char(bits) : bits) - weight_zero(filter);
}

// Instructions take signed bytes, so a weight whose zero point is off centre is the sum of two or three *parts*.
INLINE float weight_part(float weight, int part) {
    return clamp(weight, -128.0f * (part + 1), 127.0f * (part + 1)) - clamp(weight, -128.0f * part, 127.0f * part);
}
