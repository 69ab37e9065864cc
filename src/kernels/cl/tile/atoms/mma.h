// The atom of mma.sync. A team is a warp, and a block is 16 slots.
#pragma once

#include "ptx/mma.h"
#include "tile/atoms/nvidia.h"

INLINE void begin_products(void) {}

INLINE void multiply_pair(accumulator *sums, Seat seat, vector_address inputs, Operand filters) {
    Fragment slots[BLOCKS];
    UNROLL for (int b = 0; b < BLOCKS; ++b)
        set_fragment(slots + b, load_fragment(block_operand(inputs, seat.first_block + b)));
    UNROLL for (int f = 0; f < TEAM_FILTERS; f += 16) {
        const Fragment weights = load_fragment(from_row(filters, f));
        UNROLL for (int b = 0; b < BLOCKS; ++b)
            mma(sums + b * BLOCK_SUMS + f / 2, slots[b], weights);
    }
}
