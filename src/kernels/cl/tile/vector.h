// A *vector* is 16 bytes of an operand in local memory.
#pragma once

#pragma parameter int OPERAND_BYTES  // Of a term there

#include "element.h"

#define VECTOR (16 / OPERAND_BYTES)

// From the values of its terms. Weights of one byte are always signed.
INLINE uint4 vector_of(const float *v) {
    if (OPERAND_BYTES == 4) return as_uint4((float4)(v[0], v[1], v[2], v[3]));
    if (OPERAND_BYTES == 1) return (uint4)(s8_word_of(v), s8_word_of(v + 4), s8_word_of(v + 8), s8_word_of(v + 12));
    return (uint4)(pack_pair(v[0], v[1]), pack_pair(v[2], v[3]), pack_pair(v[4], v[5]), pack_pair(v[6], v[7]));
}
