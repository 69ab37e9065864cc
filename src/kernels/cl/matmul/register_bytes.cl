// Products of packed bytes without local memory. A work-item computes 4 x 4 results with dot products, STEP_WORDS
// words of terms at a time. Neighbouring work-items take neighbouring filters.
#pragma parameter int STEP_WORDS

#include "dot.h"
#include "matmul/packed.h"
#include "run.h"

#define ROW_TILES CEIL_DIV(ROWS, 4)
#define FILTER_TILES CEIL_DIV(FILTERS, 4)
INLINE int add_dots(int sum, uint4 x, uint4 w) {
#define ADD_WORD(i) sum = dot4(run_word(x, i), true, run_word(w, i), true, sum)
    LIST(STEP_WORDS, ADD_WORD);
    return sum;
}

LARGE_INLINE int4 add_row(int4 sums, uint4 x, uint16 w) {
    return (int4)(add_dots(sums.x, x, w.s0123), add_dots(sums.y, x, w.s4567), add_dots(sums.z, x, w.s89ab),
                  add_dots(sums.w, x, w.scdef));
}

// The words at `term` of a line, or of the last if there is no such line.
INLINE uint4 line_vector(global const element *matrix, int line, int lines, int term) {
    return fetch_run(matrix + term + (offset_t)(lines % 4 ? min(line, lines - 1) : line) * DEPTH, 4 * STEP_WORDS, true);
}

kernel ANY_WORK_GROUP void multiply_items(MATRIX_PARAMETERS) {
    const index_t item = get_global_id(0), tile = item / FILTER_TILES;
    if (tile >= (index_t)ROW_TILES * BATCH_X * BATCH_Y * BATCH_Z * BATCH_N) return;
    const int4 product = unravel(tile / ROW_TILES, XYZN(BATCH));
    const int row = tile % ROW_TILES * 4, filter = item % FILTER_TILES * 4;
    a = OR_SHARED(element, a, dst) + a_offset + OFFSET(A, product);
    b = OR_SHARED(element, b, dst) + b_offset + OFFSET(B, product);

#define START(i) start_at(a, b, row + i / 4, filter + i % 4)
    int16 sums = (int16)(LIST(16, START));
    NO_UNROLL for (int term = 0; term < DEPTH; term += 4 * STEP_WORDS) {
#define COLUMN(i) line_vector(b, filter + i, FILTERS, term)
#define ROW(i) line_vector(a, row + i, ROWS, term)
        const uint16 w = (uint16)(LIST(4, COLUMN));
        sums = (int16)(add_row(sums.s0123, ROW(0), w), add_row(sums.s4567, ROW(1), w), add_row(sums.s89ab, ROW(2), w),
                       add_row(sums.scdef, ROW(3), w));
    }

    c = OR_SHARED(addend, c, dst) + c_offset + OFFSET(ADDEND, product) + (offset_t)row * ADDEND_ROW_STEP;
    dst += dst_offset + OFFSET(DST, product) + (offset_t)row * DST_ROW_STEP;
    NO_UNROLL for (int i = 0; i < min(ROWS - row, 4); ++i, sums = sums.s456789abcdef0123) {
        float four[4];
#define SCALE(j) four[j] = scaled(sums.s##j, SUM_SCALE)
        LIST(4, SCALE);
        FOR_EACH_PASS (pass)
            finish_row(pass, dst + i * (offset_t)DST_ROW_STEP, c + i * (offset_t)ADDEND_ROW_STEP, filter, four, 4);
    }
}
