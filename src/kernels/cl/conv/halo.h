// How a tile's inputs lie in local memory, and which outputs they make.
//
// Inputs lie at *positions*. A box of outputs needs a slightly larger box of inputs, the halo, loaded once; a tap is
// then only an offset from an output's position. With a stride, taps that fall on different inputs get a box each, a
// *phase*, so that neighbouring outputs always read neighbouring positions.
//
// The main loops compute *slots*, in blocks of BLOCK. Eight slots are eight neighbouring positions, and the next eight
// lie OCTET_STEP further. Either a block is a column eight outputs wide (COLUMN_BLOCKS), or blocks run straight through
// the box, and the slots that fall on its margins are computed and dropped.
//
// Without a halo, a tile is a run of pixels, and slots are positions.
#pragma once

#include "conv/addressing.h"
#include "conv/epilogue.h"

#define HALO_KERNEL (XYZ(KERNEL, 1) / XYZ(FOLDED, 1))
#define HALO_TAPS (TAPS / (FOLDED_X * FOLDED_Y * FOLDED_Z))

#if ADDRESSING == ADDRESS_HALO
#define PHASE_POSITIONS (HALO_X * HALO_Y * HALO_Z * HALO_N)

INLINE int tap_position(int4 tap) {
    const int4 phases = XYZ(PHASES, 1);
    return ravel(tap % phases, phases) * PHASE_PITCH + ravel(tap / phases * XYZ(SHIFT, 0), XYZN(HALO));
}

INLINE int block_position(int block) {
    if (!COLUMN_BLOCKS) return block * BLOCK;
    const int4 size = (int4)(8, BLOCK / 8, 1, 1);
    return ravel(unravel(block, CEIL_DIV(XYZN(BOX), size)) * size, XYZN(HALO));
}

INLINE Origin position_origin(const Launch *launch, offset_t tile, int group, uint position) {
    const int4 phase = unravel(position / PHASE_PITCH, XYZ(PHASES, 1));
    const int4 output = BOX_CORNER(tile) + unravel(position % PHASE_PITCH, XYZN(HALO));
    const int4 input = first_input(output) + phase * XYZ(DILATION, 0);
    const bool real = (FOLD_X ? output.x < DST_X : within(input.x, SRC_X)) &
                      (FOLD_Y ? output.y < DST_Y : within(input.y, SRC_Y)) &
                      (FOLD_Z ? output.z < DST_Z : within(input.z, SRC_Z)) & (output.w < DST_N) &
                      (position % PHASE_PITCH < PHASE_POSITIONS);
    return origin_at(input, group, real);
}

INLINE offset_t slot_output(const Launch *launch, offset_t tile, uint slot) {
    const int4 at = unravel(block_position(slot / BLOCK) + slot % BLOCK / 8 * OCTET_STEP + slot % 8, XYZN(HALO));
    return inside(at, XYZN(BOX)) ? output_offset(launch, BOX_CORNER(tile) + at) : NOWHERE;
}
#else
INLINE int tap_position(int4 tap) { return 0; }

INLINE int block_position(int block) { return block * BLOCK; }

INLINE Origin position_origin(const Launch *launch, offset_t tile, int group, uint position) {
    return nth_origin(tile * POSITIONS + position, group, launch->first_row);
}

INLINE offset_t slot_output(const Launch *launch, offset_t tile, uint slot) {
    return nth_output_offset(launch, tile * POSITIONS + slot);
}
#endif
