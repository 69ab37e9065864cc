// One step of a tile's reduction in local memory, and the teams that multiply it.
//
// Both operands are made of 16-byte cells of CELL terms. A step covers CELLS of them. Its weights are
// [HALO_TAPS][CELLS][TILE_FILTERS]. Its inputs are [PANELS][PITCH positions][ROW_CELLS], so that what is contiguous in
// global memory stays so, which copies need for speed. Eight rows fall in different banks because rows are swizzled
// (wgmma.h) or padded to an odd ROW_STEP.
//
// A team is a warp or a warpgroup. It computes BLOCKS blocks of slots for TEAM_FILTERS filters.
#pragma once

#include "conv/halo.h"

#define CELL (16 / OPERAND_BYTES)
#define STEPS CEIL_DIV(DEPTH, CELLS *CELL)
#define PANELS (CELLS / ROW_CELLS)
#define INPUT_CELLS (PANELS * PITCH * ROW_STEP)
#define WEIGHT_CELLS (HALO_TAPS * CELLS * TILE_FILTERS)

#define TEAM_SLOTS (BLOCKS * BLOCK)
#define TILE_SLOTS (PIXEL_TEAMS * TEAM_SLOTS)
#define TILE_FILTERS (FILTER_TEAMS * TEAM_FILTERS)
#define FILTER_TILES CEIL_DIV(FILTERS, TILE_FILTERS)
#define TEAMS (PIXEL_TEAMS * FILTER_TEAMS)
#define MULTIPLIERS (TEAMS * TEAM_SIZE)
#define SUMS (TEAM_SLOTS * TEAM_FILTERS / TEAM_SIZE)

// Where a cell of the inputs lies, before any swizzle. It is linear in the position.
INLINE int input_cell(int position, uint cell) {
    return (cell / ROW_CELLS * PITCH + position) * ROW_STEP + cell % ROW_CELLS;
}

// A multiplying work-item's place.
typedef struct {
    uint lane;  // Within the team
    int first_block, first_filter;
} Seat;

INLINE Seat seat_in(uint team, uint lane) {
    const Seat seat = {lane, team / FILTER_TEAMS * BLOCKS, team % FILTER_TEAMS * TEAM_FILTERS};
    return seat;
}

// One tile, for one run of filters, over one of SPLITS parts of the reduction.
typedef struct {
    offset_t index, tile;
    int group, filter_tile, split, first_step, end_step;
} Job;

INLINE Job job_at(const Launch *launch, index_t index) {
    const uint column = index % COLUMNS, split = column % SPLITS;
    const Job job = {
        index, launch->first_tile + index / COLUMNS, column / SPLITS / FILTER_TILES,    column / SPLITS % FILTER_TILES,
        split, (long)split * STEPS / SPLITS,         (long)(split + 1) * STEPS / SPLITS};
    return job;
}

// Of four lanes that share a slot, each takes RUN neighbouring filters in turn. This is the f-th filter of one.
INLINE int interleaved_filter(uint quad_lane, int f) { return f / RUN * 4 * RUN + quad_lane * RUN + f % RUN; }
