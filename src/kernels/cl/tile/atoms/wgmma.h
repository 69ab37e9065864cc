// The atom of wgmma. A team is a warpgroup, and each block is one instruction.
#pragma once

#include "ptx/wgmma.h"
#include "tile/atoms/nvidia.h"

INLINE void begin_products(void) { wgmma_begin(); }
#define commit_products wgmma_commit
#define wait_for_products wgmma_wait

INLINE void multiply_pair(accumulator *sums, Seat seat, vector_address inputs, Operand filters) {
    UNROLL for (int b = 0; b < BLOCKS; ++b) {
        const Operand slots = block_operand(inputs, seat.first_block + b);
#if FILTERS_FIRST
        wgmma(sums + b * BLOCK_SUMS, filters, slots);
#else
        wgmma(sums + b * BLOCK_SUMS, slots, filters);
#endif
    }
}

INLINE void pin_sums(accumulator *sums) {
    UNROLL for (int b = 0; b < BLOCKS; ++b)
        wgmma_pin(sums + b * BLOCK_SUMS);
}
