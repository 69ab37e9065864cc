// What the two sides of schedule_ring.h share: the ring of stages, and the order of a work-group's jobs.
//
// Both sides go round the stages in the same order, one for each step, from job to job without a break. Each stage has
// two barriers, by which they hand it back and forth:
//
//     loaders   wait for `emptied`   load the step   arrive at `filled`
//     teams     wait for `filled`    multiply it     arrive at `emptied`
//
// A barrier completes once on each *lap* of the ring, and a wait names the lap by its parity. Loaders wait for the lap
// before theirs, which on the first lets them straight through.
#pragma once

#pragma parameter bool RESIDENT  // Whether all of a work-group's jobs have the same weights, which then stay
#pragma parameter int SHARE      // The tiles of a march that one work-group completes

#include "ptx/mbarrier.h"
#include "tile/partials.h"

typedef struct {
    uint4 inputs[STAGES][INPUT_VECTORS];
    uint4 weights[RESIDENT ? CEIL_DIV(STEPS, SPLITS) : STAGES][WEIGHT_VECTORS];
    float4 slice_sums[MAX(SLICE_SUMS, 1)];
    mbarrier filled[STAGES], emptied[STAGES];
} Ring;

typedef struct {
    uint stage, lap;
    offset_t steps;  // Those done so far
} Cursor;

INLINE void advance(Cursor *cursor) {
    ++cursor->steps;
    if (++cursor->stage == STAGES) cursor->stage = 0, cursor->lap ^= 1;
}

INLINE local uint4 *weights_for(local Ring *ring, Cursor cursor, Job job, int step) {
    return ring->weights[RESIDENT ? step - job.first_step : cursor.stage];
}

#if MARCH_TAPS > 1
// A work-group completes SHARE consecutive tiles of a march, all for the same filters. Its first inherits sums from the
// MARCH_TAPS - 1 tiles before, so it multiplies those too, and drops their results.
INLINE offset_t first_own_tile(void) { return (offset_t)(get_group_id(0) / COLUMNS) * SHARE; }

INLINE offset_t first_job(void) {
    const offset_t tile = first_own_tile();
    return (tile - min((int)(tile % MARCH_LENGTH), MARCH_TAPS - 1)) * COLUMNS + get_group_id(0) % COLUMNS;
}

#define FOR_EACH_JOB(index)                                                                                      \
    NO_UNROLL for (offset_t index = first_job(); index < min(first_own_tile() + SHARE, launch->tiles) * COLUMNS; \
                   index += COLUMNS)
#else
INLINE offset_t first_own_tile(void) { return 0; }

#define FOR_EACH_JOB(index) \
    NO_UNROLL for (offset_t index = get_group_id(0); index < launch->tiles * COLUMNS; index += get_num_groups(0))
#endif
