// The tile core multiplies *inputs* by *weights*. The product's rows are *slots* and its columns *filters*. A
// work-group computes a tile of it, and takes the reduction in *steps*, each of which passes through a *stage* of local
// memory. This file has the layout of a stage, and the teams that multiply it. kernel.h says what a client adds.
//
// Both operands are made of 16-byte vectors of VECTOR terms, and a step covers VECTORS of them. Its inputs are
// [PANELS][PITCH positions][ROW_VECTORS], so that what is contiguous in global memory stays so, which copies need for
// speed. Eight rows fall in different banks because rows are swizzled (operands.h) or padded to an odd ROW_STEP.
// A step may have several *taps*: matrices of weights, each of which multiplies the same inputs at other positions.
//
// A *team* is the work-items that issue one matrix instruction, such as a warp or a warpgroup. It computes BLOCKS
// blocks of BLOCK slots for TEAM_FILTERS filters. With two SLOT_TEAMS, two FILTER_TEAMS and two BLOCKS, a tile is
//
//                    TEAM_FILTERS   TEAM_FILTERS
//     blocks 0, 1  |    team 0    |    team 1    |
//     blocks 2, 3  |    team 2    |    team 3    |
//
// The work-items of those teams are the MULTIPLIERS. Where they are too few to keep a core busy, there are several
// *slices* of them. Each slice has sums for the whole tile, but multiplies only its share of each step's vectors, and
// partials.h adds the slices up. The multipliers of all slices are the WORKERS.
#pragma once

// TileConfig works out all of these.
#pragma parameter int VECTORS, ROW_VECTORS, ROW_STEP, PANELS, PITCH
#pragma parameter bool SWIZZLED
#pragma parameter xyz STEP_TAPS
#pragma parameter int WEIGHT_LAYOUT                  // One of those below
#pragma parameter int INPUT_VECTORS, WEIGHT_VECTORS  // The size of a stage
#pragma parameter int STEPS, SPLITS                  // Those of the reduction, and the work-groups that share them
#pragma parameter int TEAM_SIZE, SLOT_TEAMS, FILTER_TEAMS, SLICES
#pragma parameter int BLOCK, BLOCKS, TEAM_FILTERS
#pragma parameter int OCTET_STEP      // The positions from a slot to the eighth after it in its block
#pragma parameter bool COLUMN_BLOCKS  // Whether those octets are rows of an image, and blocks stand side by side
#pragma parameter int TILE_SLOTS, TILE_FILTERS, FILTER_TILES
#pragma parameter int SUMS             // The accumulators of one work-item
#pragma parameter int RUN              // The neighbouring filters among them
#pragma parameter int MARCH_TAPS       // The sets of sums that a team holds: 1 but in a march; see conv/halo.h
#pragma parameter int MARCH_LENGTH     // The tiles of one march
#pragma parameter int LOADERS, STAGES  // The work-items that load a step, and the steps that local memory holds
#pragma parameter bool TENSOR_MAPS     // Whether Hopper's copy engine loads the inputs
#pragma parameter bool ASYNC_COPIES    // Whether loads go straight to local memory

#include "coordinates.h"
#include "tile/vector.h"

#define WEIGHTS_AS_ATOM 0    // In the order that suits the matrix instruction; see packed_place
#define WEIGHTS_BY_FILTER 1  // As the inputs lie, with a row for each filter
#define WEIGHTS_BY_TERM 2    // Transposed: a row for each term, in panels of 64 filters

#define STEP_TERMS (VECTORS * VECTOR)
#define TAP_GRID XYZ(STEP_TAPS, 1)
#define TAP_COUNT (STEP_TAPS_X * STEP_TAPS_Y * STEP_TAPS_Z)
#define WEIGHT_ROWS (MARCH_TAPS * TILE_FILTERS)

#define TEAM_SLOTS (BLOCKS * BLOCK)
#define TEAMS (SLOT_TEAMS * FILTER_TEAMS)
#define MULTIPLIERS (TEAMS * TEAM_SIZE)
#define WORKERS (SLICES * MULTIPLIERS)

STATIC_ASSERT(PANELS *ROW_VECTORS == VECTORS && PITCH % 8 == 0, a_step_is_whole_panels_of_whole_octets);
STATIC_ASSERT(SUMS *MULTIPLIERS == TILE_SLOTS * WEIGHT_ROWS, each_sum_of_a_tile_has_one_holder);
STATIC_ASSERT(WEIGHT_VECTORS >= TAP_COUNT * VECTORS * WEIGHT_ROWS, a_stage_holds_the_weights_of_a_step);

// From the client: the position of a block's first slot, and how far a tap moves it.
INLINE int block_position(int block);
INLINE int tap_position(int4 tap);
// From the client: whether all of a tile's inputs are zeros, so that it needs no steps.
INLINE bool is_blank(index_t tile);

// Where a vector of the inputs lies, before any swizzle. It is linear in the position.
INLINE int input_vector(int position, uint vector) {
    return (vector / ROW_VECTORS * PITCH + position) * ROW_STEP + vector % ROW_VECTORS;
}

// A multiplying work-item's place.
typedef struct {
    uint lane;  // Within the team
    int first_block, first_filter, slice;
} Seat;

INLINE Seat seat_in(uint team, uint lane) {
    const Seat seat = {lane, (SLICES > 1 ? team % TEAMS : team) / FILTER_TEAMS * BLOCKS,
                       team % FILTER_TEAMS * TEAM_FILTERS, SLICES > 1 ? team / TEAMS : 0};
    return seat;
}

// One tile, for one run of filters, over one of SPLITS parts of the reduction. Each *group* is a product of its own.
// Jobs are numbered [tile][group][filter tile][split], so one tile has COLUMNS neighbouring jobs.
typedef struct {
    offset_t index, tile;
    int group, filter_tile, split, first_step, end_step;
} Job;

INLINE int first_step_of(uint split) { return split * (STEPS / SPLITS) + split * (STEPS % SPLITS) / SPLITS; }

INLINE Job job_at(const Launch *launch, index_t index) {
    const uint column = index % COLUMNS, split = column % SPLITS;
    const offset_t tile = launch->first_tile + index / COLUMNS;
    const Job job = {index,
                     tile,
                     column / SPLITS / FILTER_TILES,
                     column / SPLITS % FILTER_TILES,
                     split,
                     first_step_of(split),
                     is_blank(tile) ? 0 : first_step_of(split + 1)};
    return job;
}

// Of four lanes that share a slot, each takes RUN neighbouring filters in turn. This is the f-th filter of one.
INLINE int interleaved_filter(uint quad_lane, int f) { return f / RUN * 4 * RUN + quad_lane * RUN + f % RUN; }
