// wgmma: a warpgroup of 128 work-items multiplies 64 rows of A by WGMMA_N rows of B, both over two vectors, straight
// from local memory and in the background.
//
// Lane l of warp w holds the sums of A's row 16 * w + l / 4 + 8 * (i / 2 % 2) with B's row
// l % 4 * 2 + i % 2 + 8 * (i / 4), for i < WGMMA_N / 2.
//
// The instructions stand behind a comment mark, which the host removes when it reloads the program for sm_90a.
#pragma once

#pragma parameter int WGMMA_N

#include "ptx/operands.h"
#include "ptx/wgmma_operands.h"

#if PTX
#if OPERAND_BYTES == 1
#define WGMMA_TYPES "k32.s32." QUOTE(A_BYTES) "." QUOTE(B_BYTES) " "
#define WGMMA_MODES(transposed)
#elif OPERAND_BYTES == 2
#define WGMMA_TYPES "k16.f32." QUOTE(ELEMENT) "." QUOTE(ELEMENT) " "
#define WGMMA_MODES(transposed) ", 1, 1, 0, " #transposed
#else
#define WGMMA_TYPES "k8.f32.tf32.tf32 "
#define WGMMA_MODES(transposed) ", 1, 1"
#endif

// Rows are one vector apart, or else swizzled.
INLINE ulong wgmma_descriptor(Operand rows) {
    const uint swizzle = rows.row_step == 8 ? 1 : rows.row_step == 4 ? 2 : rows.row_step == 2 ? 3 : 0;
    return upsample(swizzle << 30 | rows.octet_step, rows.start + (rows.vector_step << 16));
}

#define WGMMA_OF(n) "//sm_90a wgmma.mma_async.sync.aligned.m64n" QUOTE(n) WGMMA_TYPES SUM_NAMES(n)
#define WGMMA(adds, transposed)                                                       \
    asm volatile(WGMMA_OF(WGMMA_N) ", %[a], %[b], " #adds WGMMA_MODES(transposed) ";" \
                 : SUM_OPERANDS(WGMMA_N)                                              \
                 : [a] "l"(wgmma_descriptor(a)), [b] "l"(wgmma_descriptor(b)))

// Only B may be transposed.
INLINE void wgmma(accumulator *sums, Operand a, Operand b) {
    if (b.transposed)
        WGMMA(1, 1);
    else
        WGMMA(1, 0);
}

// Overwrites the sums. B is not transposed.
INLINE void wgmma_afresh(accumulator *sums, Operand a, Operand b) { WGMMA(0, 0); }

// Adds the product of A in registers, each warp's 16 rows as mma.h spreads them, and 64 rows of a transposed B.
INLINE void wgmma_fragment(accumulator *sums, uint4 a, Operand b) {
    asm volatile(WGMMA_OF(64) ", {%[x], %[y], %[z], %[w]}, %[b], 1, 1, 1, 1;"
                 : SUM_OPERANDS(64)
                 : [x] "r"(a.x), [y] "r"(a.y), [z] "r"(a.z), [w] "r"(a.w), [b] "l"(wgmma_descriptor(b)));
}

// These keep the compiler from moving its own uses of the sums across this point.
INLINE void wgmma_pin(accumulator *sums) { asm volatile("" : SUM_OPERANDS(WGMMA_N)::"memory"); }
INLINE void wgmma_pin_fragment(accumulator *sums) { asm volatile("" : SUM_OPERANDS(64)::"memory"); }

// Comes before a batch of wgmma calls.
#define wgmma_begin() asm volatile("//sm_90a wgmma.fence.sync.aligned;" ::: "memory")
// Closes the batch.
#define wgmma_commit() asm volatile("//sm_90a wgmma.commit_group.sync.aligned;" ::: "memory")
// Waits until at most `pending` batches, a literal, are under way.
#define wgmma_wait(pending) asm volatile("//sm_90a wgmma.wait_group.sync.aligned " #pending ";" ::: "memory")
#else
INLINE void wgmma(accumulator *sums, Operand a, Operand b) {
    const int lane = get_local_id(0) % 32, warp = get_local_id(0) / 32 % 4;
    NO_UNROLL for (int i = 0; i < WGMMA_N / 2; ++i)
        sums[i] += dot_rows(a, 16 * warp + lane / 4 + i / 2 % 2 * 8, b, lane % 4 * 2 + i % 2 + i / 4 * 8);
}

#define wgmma_pin(sums)
#define wgmma_begin()
#define wgmma_commit()
#define wgmma_wait(pending)
#endif
