// A batch of matrix products, as all its kernels see it: dst[ROWS][FILTERS] = a[ROWS][DEPTH] x b[DEPTH][FILTERS].
#pragma once

#pragma parameter int ROWS, FILTERS, DEPTH
#pragma parameter axes BATCH                                  // The sizes of up to four axes
#pragma parameter axes A_STEP, B_STEP, DST_STEP, ADDEND_STEP  // Strides along those; _C is the one along a row
#pragma parameter int A_ROW_STEP, B_ROW_STEP, DST_ROW_STEP, ADDEND_ROW_STEP  // From a row to the next
#pragma parameter token ADDEND                                               // Names a header of types/
#pragma parameter int A_PIECE, B_PIECE, DST_RUN                              // The elements of one access
#pragma varying int ROWS, FILTERS, DEPTH, A_ROW_STEP, B_ROW_STEP, DST_ROW_STEP, ADDEND_ROW_STEP
#pragma varying xyz BATCH
#pragma varying axes A_STEP, B_STEP, DST_STEP, ADDEND_STEP

#include "coordinates.h"
#include "output.h"
#include "tile/epilogue.h"

typedef PASTE(ADDEND, _element) addend;

#define MATRIX_PARAMETERS \
    TENSOR(output, dst), TENSOR(const element, a), TENSOR(const element, b), TENSOR(const addend, c)

// One pass of the epilogue over `count` sums of a row, from `filter` on. `to` is the row of dst, and `c` the addend's.
INLINE void finish_row(int pass, global output *to, global const addend *c, int filter, float *sums, int count) {
    UNROLL for (int i = 0; i < 8; ++i) {
        if (i >= count) continue;
        if (pass == STORING_PASS) {
            sums[i] = as_stored(sums[i]);
        } else {
            const addend bits = c[(offset_t)min(filter + i, FILTERS - 1) * ADDEND_STEP_C];
            sums[i] = epilogue(sums[i], PASTE(ADDEND, _to_float)(bits), 1, 1);
        }
    }
    const int width = MIN(count, DST_RUN);
    UNROLL for (int i = 0; i < 8; ++i)
        if (pass == STORING_PASS && i < count && i % width == 0 && filter + i < FILTERS)
            store_outputs(to + (offset_t)(filter + i) * DST_STEP_C, sums + i, width);
}
