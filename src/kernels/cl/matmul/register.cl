// Matrix products without local memory. A work-item computes 4 x 4 results, and takes the reduction a few terms at a
// time. Neighbouring work-items take neighbouring filters.
#include "matmul/problem.h"
#include "strided.h"

#define ROW_TILES CEIL_DIV(ROWS, 4)
#define FILTER_TILES CEIL_DIV(FILTERS, 4)
// The terms of one step. Narrow loads take more registers, so there are fewer, unless a wide one needs all four.
#define NEEDS_FOUR(piece, term_step) (piece == 4 && term_step == 1)
#define TERMS (MIN(A_PIECE, B_PIECE) > 1 || NEEDS_FOUR(A_PIECE, A_STEP_C) || NEEDS_FOUR(B_PIECE, B_ROW_STEP) ? 4 : 2)

// Four terms of four of an operand's lines, as [term][line]. A line is a row of `a` or a column of `b`. The
// accesses go along whichever of the two is contiguous. Of the lines only `lines` exist, and of the terms `terms`.
LARGE_INLINE float16 load_square(global const element *from, offset_t line_step, offset_t term_step, int piece,
                                 int lines, int terms) {
#define ALONG_TERMS(i) load_four(from + min(i, lines - 1) * line_step, 1, piece, terms)
#define ALONG_LINES(i) load_four(from + i * term_step, line_step, piece, i < terms ? lines : 0)
    if (term_step == 1) return ((float16)(LIST(4, ALONG_TERMS))).s048c159d26ae37bf;
    return (float16)(LIST(4, ALONG_LINES));
}

// The sums are [row][filter].
LARGE_INLINE float16 add_terms(float16 sums, global const element *a, global const element *b, int rows, int filters,
                               int terms) {
    const float16 x = load_square(a, A_ROW_STEP, A_STEP_C, A_PIECE, rows, terms);
    const float16 w = load_square(b, B_STEP_C, B_ROW_STEP, B_PIECE, filters, terms);
    sums += x.s0000111122223333 * w.s0123012301230123;
    if (terms > 1) sums += x.s4444555566667777 * w.s4567456745674567;
    if (terms > 2) sums += x.s88889999aaaabbbb * w.s89ab89ab89ab89ab;
    if (terms > 3) sums += x.sccccddddeeeeffff * w.scdefcdefcdefcdef;
    return sums;
}

LARGE_INLINE void finish_four(global output *to, global const addend *c, int filter, float4 sums) {
    float four[4];
    SPREAD(4, four, sums);
    FOR_EACH_PASS (pass) finish_row(pass, to, c, filter, four, 4);
}

kernel void multiply_items(MATRIX_PARAMETERS) {
    const index_t item = get_global_id(0), tile = item / FILTER_TILES;
    if (tile >= (index_t)ROW_TILES * BATCH_X * BATCH_Y * BATCH_Z * BATCH_N) return;
    const int4 product = unravel(tile / ROW_TILES, XYZN(BATCH));
    const int row = tile % ROW_TILES * 4, filter = item % FILTER_TILES * 4;
    const int rows = ROWS % 4 ? ROWS - row : 4, filters = FILTERS % 4 ? FILTERS - filter : 4;
    a = OR_SHARED(element, a, dst) + a_offset + OFFSET(A, product) + (offset_t)row * A_ROW_STEP;
    b = OR_SHARED(element, b, dst) + b_offset + OFFSET(B, product) + (offset_t)filter * B_STEP_C;

    float16 sums = 0;
    NO_UNROLL for (int step = 0; step < DEPTH / TERMS; ++step) {
        sums = add_terms(sums, a, b, rows, filters, TERMS);
        a += TERMS * (offset_t)A_STEP_C, b += TERMS * (offset_t)B_ROW_STEP;
    }
    if (DEPTH % TERMS) sums = add_terms(sums, a, b, rows, filters, DEPTH % TERMS);

    c = OR_SHARED(addend, c, dst) + c_offset + OFFSET(ADDEND, product) + (offset_t)row * ADDEND_ROW_STEP;
    dst += dst_offset + OFFSET(DST, product) + (offset_t)row * DST_ROW_STEP;
    NO_UNROLL for (int i = 0; i < MIN(rows, 4); ++i, sums = sums.s456789abcdef0123)
        finish_four(dst + i * (offset_t)DST_ROW_STEP, c + i * (offset_t)ADDEND_ROW_STEP, filter, sums.s0123);
}
