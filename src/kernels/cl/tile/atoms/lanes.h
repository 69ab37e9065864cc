// What the atoms on Intel's and AMD's matrix units share. A team is a sub-group, and an instruction multiplies
// ATOM_FILTERS filters by a block of slots, over 16 terms. Both operands are in registers. A lane gets LANE_SUMS sums,
// all of slot `lane % BLOCK`. Bytes lie just as 16-bit floats do, so these headers take two of them as one term.
//
// The instruction's own header defines those two constants, the types Filters and Slots, and:
//
//   load_filters, load_slots   a lane's part of each operand
//   sum_row                    the row of the first operand that a lane's i-th sum belongs to
//   instruction                unless ATOM_TWIN
//   filter_term, slot_term     if ATOM_TWIN: one term of an operand, from the lane that the vendor says holds it
#pragma once

#pragma parameter bool FLIPS_INPUTS  // Whether it takes unsigned bytes as signed ones that are 128 less
#pragma parameter bool ATOM_TWIN     // Whether portable code stands in for the instruction

#include "tile/atoms/pairs.h"

#define ITEM_SLOTS BLOCKS
#define ITEM_FILTERS (TEAM_FILTERS / ATOM_FILTERS * LANE_SUMS)

INLINE int sum_index(int s, int f) { return s * ITEM_FILTERS + f; }
INLINE int team_slot(uint lane, int s) { return s * BLOCK + lane % BLOCK; }
INLINE int team_filter(uint lane, int f) {
    return f / LANE_SUMS * ATOM_FILTERS + lane / BLOCK * LANE_SUMS + f % LANE_SUMS;
}
INLINE float packed_value(float weight) { return weight; }

// The first or the second vector of a row.
INLINE uint4 row_vector(Operand rows, uint row, uint vector) {
    return rows.start[row / 8 * rows.octet_step + row % 8 * rows.row_step + vector * rows.vector_step];
}

#if ATOM_TWIN
#include "ptx/twin.h"

// The i-th of eight terms.
INLINE ushort element_in(uint4 vector, uint i) { return run_word(vector, i / 2) >> i % 2 * 16; }

INLINE accumulator add_product(accumulator sum, ushort filter, ushort slot) {
#if QUANTIZED
    return dot4(filter, true, slot, SIGNED_ELEMENTS || FLIPS_INPUTS, sum);
#else
    return sum + unpack_pair(filter).x * unpack_pair(slot).x;
#endif
}
#endif
