// mma.sync of 16 rows by 8, on operands that the lanes already hold in registers.
//
// Lane l has word l % 4 of each vector: of A's rows l / 4 and l / 4 + 8, and of B's row l / 4. Its sums are as in
// mma.h.
#pragma once

#include "ptx/mma.h"

#if PTX
INLINE void mma_of_registers(float *sums, uint4 a, uint b_low, uint b_high, local uint4 *lanes) {
    mma_octet(sums, a, b_low, b_high);
}
#else
// The twin hands the registers round through `lanes`, so the whole work-group must call it together.
#define TWIN_VECTORS (THREADS / 32 * 48)

ALWAYS_INLINE void mma_of_registers(float *sums, uint4 a, uint b_low, uint b_high, local uint4 *lanes) {
    const int lane = get_local_id(0) % 32;
    lanes += get_local_id(0) / 32 * 48;
    local uint *words = (local uint *)lanes + lane;
    barrier(CLK_LOCAL_MEM_FENCE);
    words[0] = a.x, words[32] = a.y, words[64] = a.z, words[96] = a.w, words[128] = b_low, words[160] = b_high;
    barrier(CLK_LOCAL_MEM_FENCE);
    const Operand rows_of_a = {lanes, 16, 1, 8}, rows_of_b = {lanes + 32, 8, 1, 0};
    UNROLL for (int i = 0; i < 4; ++i)
        sums[i] += dot_rows(rows_of_a, lane / 4 + i / 2 * 8, rows_of_b, lane % 4 * 2 + i % 2);
}
#endif
