// How a tile's inputs lie in local memory, and which outputs they make.
//
// Inputs lie at *positions*. A box of outputs needs a slightly larger box of inputs, the halo, loaded once; a tap is
// then only an offset from an output's position. With a stride, taps that fall on different inputs get a box each, a
// *phase*, so that neighbouring outputs always read neighbouring positions. For three outputs of a row, with three taps
// and a stride of two:
//
//     phase 0   inputs 0 2 4 6     tap 0 reads 0 2 4, and tap 2 reads 2 4 6
//     phase 1   inputs 1 3 5 7     tap 1 reads 1 3 5
//
// The atoms compute *slots*, in blocks of BLOCK. Eight slots are eight neighbouring positions, and the next eight
// lie OCTET_STEP further. Either a block is a column eight outputs wide (COLUMN_BLOCKS), or blocks run straight through
// the box, and the slots that fall on its margins are computed and dropped.
//
// Without a halo, a tile is a run of pixels, and slots are positions.
//
// With few filters the product is too narrow for a matrix instruction. Then the taps along z, or else y, join the
// *filters*: a tile loads one plane of inputs, and multiplies it by the weights of all MARCH_TAPS taps at once. Each
// tap adds to a different plane of outputs, so a team holds that many sets of sums. A work-group takes the planes of
// inputs in order, which is a *march*. With three taps and no padding:
//
//                 tap 2 adds to   tap 1 adds to   tap 0 starts
//     input 0     -               -               output 0
//     input 1     -               output 0        output 1
//     input 2     output 0        output 1        output 2
//     input 3     output 1        output 2        output 3
//
// After each tile, the set in the first column is complete and is stored. The others stay in registers for the next
// tile, and move one column to the left.
#pragma once

#pragma parameter xyz MARCH         // The taps that join the filters
#pragma parameter int WEIGHT_PARTS  // The steps that multiply the same inputs; see weight_part
#pragma parameter int SPAN          // The terms that a row of the kernel is rounded up to for loader_spans.h; else 0
#pragma parameter int POSITIONS     // Those that are loaded

#include "conv/addressing.h"
#include "conv/epilogue.h"
#include "tile/atom.h"

#define MARCH_AXIS ((int4)(0, MARCH_Y > 1, MARCH_Z > 1, 0))

// Where in the reduction a step starts.
INLINE uint first_term_of(uint step) { return (STEPS > WEIGHT_PARTS ? step / WEIGHT_PARTS : 0) * STEP_TERMS; }

// A marching tile's plane may be all padding.
INLINE bool is_blank(index_t tile) {
    const int plane = tile % MARCH_LENGTH;
    return MARCH_Z > 1 ? !within(plane - PAD_Z, SRC_Z) : MARCH_Y > 1 && !within(plane - PAD_Y, SRC_Y);
}

#if ADDRESSING == ADDRESS_HALO
#pragma parameter axes BOX, HALO     // The sizes of a tile's outputs, and of one phase of its inputs
#pragma parameter xyz PHASES, SHIFT  // Taps PHASES apart share a phase, in which they lie SHIFT positions apart
#pragma parameter int PHASE_PITCH

#define PHASE_POSITIONS (HALO_X * HALO_Y * HALO_Z * HALO_N)

// The output whose first tap reads the tile's first position.
INLINE int4 tile_corner(index_t tile) {
    if (MARCH_TAPS == 1) return BOX_CORNER(tile);
    const int4 marches = CEIL_DIV(XYZN(DST), XYZN(BOX)) * (1 - MARCH_AXIS) + MARCH_AXIS;
    return unravel(tile / MARCH_LENGTH, marches) * XYZN(BOX) + (int)(tile % MARCH_LENGTH) * MARCH_AXIS;
}

INLINE int tap_position(int4 tap) {
    const int4 phases = XYZ(PHASES, 1);
    return ravel(tap % phases, phases) * PHASE_PITCH + ravel(tap / phases * XYZ(SHIFT, 0), XYZN(HALO));
}

INLINE int block_position(int block) {
    if (!COLUMN_BLOCKS) return block * BLOCK;
    const int4 size = (int4)(8, BLOCK / 8, 1, 1);
    return ravel(unravel(block, CEIL_DIV(XYZN(BOX), size)) * size, XYZN(HALO));
}

// The origin of the input that lies `dx` to the right of a position's.
INLINE Origin position_origin(const Launch *launch, offset_t tile, int group, uint position, int dx) {
    const int4 phase = unravel(position / PHASE_PITCH, XYZ(PHASES, 1));
    const int4 output = tile_corner(tile) + unravel(position % PHASE_PITCH, XYZN(HALO));
    const int4 input = first_input(output) + phase * XYZ(DILATION, 0) + (int4)(dx, 0, 0, 0);
    const bool real = (FOLD_X ? output.x < DST_X : within(input.x, SRC_X)) &
                      (FOLD_Y ? output.y < DST_Y : within(input.y, SRC_Y)) &
                      (FOLD_Z ? output.z < DST_Z : within(input.z, SRC_Z)) & (output.w < DST_N) &
                      (position % PHASE_PITCH < PHASE_POSITIONS);
    return origin_at(input, group, real);
}

INLINE int4 slot_place(uint slot) {
    return unravel(block_position(slot / BLOCK) + slot % BLOCK / 8 * OCTET_STEP + slot % 8, XYZN(HALO));
}

INLINE int4 slot_pixel(offset_t tile, uint slot) {
    return tile_corner(tile) + slot_place(slot) - (MARCH_TAPS - 1) * MARCH_AXIS;
}

INLINE offset_t slot_output(const Launch *launch, offset_t tile, uint slot) {
    return inside(slot_place(slot), XYZN(BOX)) ? output_offset(launch, slot_pixel(tile, slot)) : NOWHERE;
}
#else
INLINE int tap_position(int4 tap) { return 0; }

INLINE int block_position(int block) { return block * BLOCK; }

INLINE Origin position_origin(const Launch *launch, offset_t tile, int group, uint position, int dx) {
    return nth_origin(tile * POSITIONS + position + dx, group, launch->first_row);
}

INLINE int4 slot_pixel(offset_t tile, uint slot) { return unravel(tile * POSITIONS + slot, XYZN(DST)); }

INLINE offset_t slot_output(const Launch *launch, offset_t tile, uint slot) {
    return nth_output_offset(launch, tile * POSITIONS + slot);
}
#endif
