// Readies two operands of bytes for their product; packed.h has the result. A *line* is a row of `a` or a column of
// `b`. A work-group takes LINES of one operand, and LANES work-items share each.
#pragma parameter int LINES, LANES
#pragma parameter int TERMS  // Those of a line as it is given
#pragma parameter int A_LINES, A_LINE_STEP, A_TERM_STEP, A_ZERO, A_PIECE, A_PITCH, A_GROUPS, A_AT
#pragma parameter int B_LINES, B_LINE_STEP, B_TERM_STEP, B_ZERO, B_PIECE, B_PITCH, B_AT
#pragma parameter bool A_SIGNED, B_SIGNED
#pragma parameter axes A_BATCH, B_BATCH, A_STEP, B_STEP  // Without the matrices that repeat

#include "coordinates.h"
#include "dot.h"
#include "run.h"

#define LINE_VECTORS CEIL_DIV(TERMS, 16)
// A zero point, once the operand is signed.
#define SIGNED_ZERO(M) (M##_ZERO - (M##_SIGNED ? 0 : 128))

// Four terms as signed bytes. Only the first `present` exist, and the others are zeros.
INLINE uint signed_word(global const element *from, offset_t step, int piece, bool is_signed, int present) {
    const uint flip = is_signed ? 0 : 0x80808080;
    if (piece >= 4) return present > 0 ? fetch_run(from, 4, true).x ^ flip : 0;
#define TERM(i) (uchar)(i < present ? from[i * step] ^ flip : 0)
    return as_uint((uchar4)(LIST(4, TERM)));
}

// Copies a lane's vectors of a line, and returns the sum of their terms.
INLINE int pack_line(global uint4 *restrict to, global const element *restrict from, offset_t step, int piece,
                     bool is_signed, int lane) {
    int sum = 0;
#if !MOBILE
#pragma unroll 4
#endif
    for (int vector = lane; vector < LINE_VECTORS; vector += LANES) {
#define WORD(i) signed_word(from + (16 * vector + 4 * i) * step, step, piece, is_signed, TERMS - 16 * vector - 4 * i)
        const uint4 words = piece == 16 ? fetch_run(from + 16 * vector, 16, true) ^ (is_signed ? 0 : 0x80808080)
                                        : (uint4)(LIST(4, WORD));
#define ADD(i) sum = dot4(run_word(words, i), true, 0x01010101, true, sum)
        LIST(4, ADD);
        to[vector] = words;
    }
    return sum;
}

// Neighbouring work-items read neighbouring bytes.
#define PACK(M, operand, group)                                                                                     \
    do {                                                                                                            \
        const int matrix = (group) / CEIL_DIV(M##_LINES, LINES);                                                    \
        place = M##_TERM_STEP == 1 ? id / LANES : id % LINES, lane = M##_TERM_STEP == 1 ? id % LANES : id / LINES;  \
        const int line = (group) % CEIL_DIV(M##_LINES, LINES) * LINES + place;                                      \
        if (line >= M##_LINES) break;                                                                               \
        global uint4 *to = packed + (M##_AT + (size_t)matrix * M##_PITCH) / 16;                                     \
        operand += operand##_offset + OFFSET(M, unravel(matrix, XYZN(M##_BATCH))) + (offset_t)line * M##_LINE_STEP; \
        sum = pack_line(to + (size_t)line * LINE_VECTORS, operand, M##_TERM_STEP, M##_PIECE, M##_SIGNED, lane);     \
        start = (global uint *)(to + (size_t)M##_LINES * LINE_VECTORS) + line;                                      \
    } while (false)

kernel WORK_GROUP(LINES *LANES) void pack_operands(TENSOR(const element, a), TENSOR(const element, b),
                                                   global uint4 *packed) {
    local uint sums[LANES][LINES];
    const uint id = get_local_id(0);
    const bool is_a = get_group_id(0) < A_GROUPS;
    global uint *start = 0;
    uint place, lane, sum = 0;
    if (is_a)
        PACK(A, a, (index_t)get_group_id(0));
    else
        PACK(B, b, (index_t)get_group_id(0) - A_GROUPS);
    sums[lane][place] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane > 0 || !start) return;
    for (int other = 1; other < LANES; ++other) sum += sums[other][place];
    *start = is_a ? SIGNED_ZERO(B) * ((uint)TERMS * SIGNED_ZERO(A) - sum) : -SIGNED_ZERO(A) * sum;
}
