// Operands of bytes, as pack.cl leaves them. No instruction transposes bytes or knows of zero points. So each matrix
// has signed bytes in lines of DEPTH terms, a multiple of 16: rows for `a` and columns for `b`. With zero points y and
// z,
//
//     sum((a - y) * (b - z))  =  sum(a * b)  -  z * sum(a - y)  -  y * sum(b)
//
// The second term belongs to a row and the third to a column. Each is that line's *start*, and those follow the matrix.
#pragma once

#pragma parameter float SUM_SCALE  // See `scaled`

#include "matmul/problem.h"

// `a` and `b` are at their matrices' first elements. The row and the column may lie beyond the last.
INLINE int start_at(global const element *a, global const element *b, int row, int filter) {
    return ((global const uint *)(a + (offset_t)ROWS * DEPTH))[min(row, ROWS - 1)] +
           ((global const uint *)(b + (offset_t)FILTERS * DEPTH))[min(filter, FILTERS - 1)];
}
