// Copies the inputs of consecutive output pixels into the rows of a matrix, [row][group][MATRIX_DEPTH], in the order
// of addressing.h and padded with zeros. One work-item writes MATRIX_RUN neighbouring elements of the window.
#pragma parameter int MATRIX_RUN
#pragma parameter int INPUT_RUN  // The elements that one load moves
#pragma parameter int PADDING    // The element that stands for zero

#include "conv/addressing.h"

INLINE void load_term(float *values, global const element *src, Origin origin, int k) {
    offset_t offset;
    const bool present = reach(origin, term_at(k), 0, &offset);
    load_run_or(values, src + (present ? offset : 0), INPUT_RUN, present, PADDING);
}

kernel void im2col(TENSOR(const element, src), TENSOR(element, matrix), long_t first_pixel, int2 begin, int2 end) {
    const int first_run = begin.x / MATRIX_RUN, runs = CEIL_DIV(end.x, MATRIX_RUN) - first_run;
    if (get_global_id(0) >= (size_t)runs * (end.y - begin.y)) return;
    const index_t item = get_global_id(0);
    const int row = begin.y + item / runs, column = (first_run + item % runs) * MATRIX_RUN;

    const Origin origin = nth_origin(first_pixel + row, column / MATRIX_DEPTH, 0);
    float values[LONGEST_RUN];
#define LOAD(i) load_term(values + i * INPUT_RUN, src + src_offset, origin, column % MATRIX_DEPTH + i * INPUT_RUN)
    UNROLLED(MATRIX_RUN / INPUT_RUN, LOAD);

    global element *to = matrix + matrix_offset + (size_t)row * GROUPS * MATRIX_DEPTH + column;
    if (column >= begin.x && column + MATRIX_RUN <= end.x) {
        store_run(to, values, MATRIX_RUN);
    } else {
        UNROLL for (int i = 0; i < MATRIX_RUN; ++i)
            if (within(column + i - begin.x, end.x - begin.x)) to[i] = to_element(values[i]);
    }
}
