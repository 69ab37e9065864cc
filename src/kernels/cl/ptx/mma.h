// mma.sync: a warp multiplies 16 rows of A by 16 rows of B, both over two vectors.
//
// Lane l holds the sums of A's row l / 4 + 8 * (i / 2 % 2) with B's row l % 4 * 2 + i % 2 + 8 * (i / 4), for i < 8.
#pragma once

#include "ptx/operands.h"

#if PTX
typedef uint4 Fragment;

INLINE void set_fragment(Fragment *to, Fragment from) { *to = from; }

// The operand's first 16 rows, spread over the warp.
INLINE Fragment load_fragment(Operand rows) {
    const uint lane = get_local_id(0) % 32;
    const uint octet = lane / 8 % 2, half_terms = lane / 16;
    const uint address = 16 * (rows.start + lane % 8 * rows.row_step +
                               (rows.transposed ? octet + half_terms * rows.octet_step
                                                : octet * rows.octet_step + half_terms * rows.vector_step));
    uint x, y, z, w;
#define LOAD_MATRICES(mode)                                                                 \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" mode ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w)                                       \
                 : "r"(address))
    if (rows.transposed)
        LOAD_MATRICES(".trans");
    else
        LOAD_MATRICES("");
    return (Fragment)(x, y, z, w);
}

#if OPERAND_BYTES == 1
#define MMA "mma.sync.aligned.m16n8k32.row.col.s32." QUOTE(A_BYTES) "." QUOTE(B_BYTES) ".s32"
#elif OPERAND_BYTES == 2
#define MMA "mma.sync.aligned.m16n8k16.row.col.f32." QUOTE(ELEMENT) "." QUOTE(ELEMENT) ".f32"
#else
#define MMA "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32"
#endif

INLINE void mma_octet(accumulator *sums, Fragment a, uint b_low, uint b_high) {
    asm(MMA " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : SUM_REGISTER(sums[0]), SUM_REGISTER(sums[1]), SUM_REGISTER(sums[2]), SUM_REGISTER(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b_low), "r"(b_high));
}

INLINE void mma(accumulator *sums, Fragment a, Fragment b) {
    mma_octet(sums, a, b.x, b.z);
    mma_octet(sums + 4, a, b.y, b.w);
}
#else
#include "ptx/twin.h"

typedef Operand Fragment;

// Member by member; see prelude.h.
INLINE void set_fragment(Fragment *to, Fragment from) {
    to->start = from.start, to->vector_step = from.vector_step, to->row_step = from.row_step;
    to->octet_step = from.octet_step, to->transposed = from.transposed;
}

INLINE Fragment load_fragment(Operand rows) { return rows; }

INLINE void mma(accumulator *sums, Fragment a, Fragment b) {
    const int lane = get_local_id(0) % 32;
    NO_UNROLL for (int i = 0; i < 8; ++i)
        sums[i] += dot_rows(a, lane / 4 + i / 2 % 2 * 8, b, lane % 4 * 2 + i % 2 + i / 4 * 8);
}
#endif
