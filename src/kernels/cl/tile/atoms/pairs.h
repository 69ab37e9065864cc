// The loop of the atoms whose instructions reduce over a *pair* of vectors.
#pragma once

#pragma parameter xyz UNROLLED  // The taps that run straight through

#include "ptx/operands.h"
#include "tile/stage.h"

// From the atom: what comes before a straight run of instructions, and the product of one pair for a whole team.
// `inputs` is at the tap's position for the first block of the tile.
INLINE void begin_products(void);
INLINE void multiply_pair(accumulator *sums, Seat seat, vector_address inputs, Operand filters);

INLINE Operand block_operand(vector_address inputs, int block) {
    const Operand slots = {inputs + input_vector(block_position(block), 0), input_vector(0, 1), ROW_STEP,
                           OCTET_STEP * ROW_STEP};
    return slots;
}

// All the tile's filters, for one tap and the pair that starts at `vector`.
INLINE Operand weight_operand(vector_address weights, int tap, int vector) {
#if WEIGHT_LAYOUT == WEIGHTS_BY_TERM
    const Operand filters = {weights + vector * VECTOR * ROW_STEP, STEP_TERMS * ROW_STEP, ROW_STEP, 8 * ROW_STEP, true};
#elif WEIGHT_LAYOUT == WEIGHTS_BY_FILTER
    const Operand filters = {weights + vector / ROW_VECTORS * WEIGHT_ROWS * ROW_STEP + vector % ROW_VECTORS, 1,
                             ROW_STEP, 8 * ROW_STEP};
#else
    const Operand filters = {weights + (tap * VECTORS + vector) * WEIGHT_ROWS, WEIGHT_ROWS, 1, 8};
#endif
    return filters;
}

// The UNROLLED_X by UNROLLED_Y taps from `first` on.
INLINE void multiply_run(accumulator *sums, Seat seat, vector_address inputs, vector_address weights, int4 first) {
    inputs += input_vector(tap_position(first), 0);
    weights += ravel(first, TAP_GRID) * VECTORS * WEIGHT_ROWS + row_offset(weight_operand(0, 0, 0), seat.first_filter);
    begin_products();
    UNROLL for (int tap = 0; tap < UNROLLED_X * UNROLLED_Y; ++tap) {
        UNROLL for (int vector = 0; vector < VECTORS; vector += 2)
            multiply_pair(sums, seat, inputs + input_vector(tap_position(unravel(tap, TAP_GRID)), vector),
                          weight_operand(weights, tap, vector));
    }
}

INLINE void start_products(accumulator *sums, Seat seat, local const uint4 *inputs, local const uint4 *weights) {
    NO_UNROLL for (int z = 0; z < STEP_TAPS_Z; ++z) {
        NO_UNROLL for (int y = 0; y < STEP_TAPS_Y; y += UNROLLED_Y) {
            NO_UNROLL for (int x = 0; x < STEP_TAPS_X; x += UNROLLED_X)
                multiply_run(sums, seat, address_of_vector(inputs), address_of_vector(weights), (int4)(x, y, z, 0));
        }
    }
}
