// The products of lanes.h, which an instruction's header includes last.
#pragma once

#include "tile/atoms/lanes.h"

INLINE void begin_products(void) {}

INLINE void multiply_pair(accumulator *sums, Seat seat, vector_address inputs, Operand filters) {
#if ATOM_TWIN
    for (int i = 0; i < SUMS; ++i) {
        const Operand a = from_row(filters, i % ITEM_FILTERS / LANE_SUMS * ATOM_FILTERS);
        const Operand b = block_operand(inputs, seat.first_block + i / ITEM_FILTERS);
        NO_UNROLL for (int term = 0; term < 16; ++term)
            sums[i] = add_product(sums[i], filter_term(a, sum_row(seat.lane, i % LANE_SUMS), term),
                                  slot_term(b, seat.lane % BLOCK, term));
    }
#else
    Slots slots[BLOCKS];
    UNROLL for (int b = 0; b < BLOCKS; ++b)
        slots[b] = load_slots(block_operand(inputs, seat.first_block + b), seat.lane);
    UNROLL for (int f = 0; f < TEAM_FILTERS / ATOM_FILTERS; ++f) {
        const Filters weights = load_filters(from_row(filters, f * ATOM_FILTERS), seat.lane);
        UNROLL for (int b = 0; b < BLOCKS; ++b) {
            accumulator *own = sums + sum_index(b, f * LANE_SUMS);
            PASTE(vstore, LANE_SUMS)(instruction(weights, slots[b], PASTE(vload, LANE_SUMS)(0, own)), 0, own);
#if defined(__GFX11__) || defined(__GFX12__)
            // In a tile of one step, clang would put off every product until the stores, and spill all the operands.
            __asm__ volatile("" : "+v"(own[0]));
#endif
        }
    }
#endif
}
