// Hopper's schedule: a work-group stays on its SM and takes job after job, and its warpgroups have roles.
//
// Loaders fill a ring of stages, and run ahead into the next job while teams store the last. Teams wait only for
// stages, never for each other, so one can multiply while another stores. With RESIDENT, all of a work-group's jobs use
// the same weights, which are loaded once.
#pragma once

#include "ptx/mbarrier.h"

#define CREW TEAM_SIZE
#define sync_crew(id) barrier_among(1 + (id) / CREW, CREW)

#include "conv/loader.h"
#include "conv/results.h"
#if TENSOR_MAPS
#include "conv/loader_boxes.h"
#endif

typedef struct {
    uint4 inputs[STAGES][INPUT_CELLS];
    uint4 filters[RESIDENT ? CEIL_DIV(STEPS, SPLITS) : STAGES][WEIGHT_CELLS];
    mbarrier filled[STAGES], emptied[STAGES];
} Ring;

typedef struct {
    uint stage, lap;
} Cursor;

INLINE void advance(Cursor *cursor) {
    if (++cursor->stage == STAGES) cursor->stage = 0, cursor->lap ^= 1;
}

INLINE local uint4 *filters_for(local Ring *ring, Cursor cursor, Job job, int step) {
    return ring->filters[RESIDENT ? step - job.first_step : cursor.stage];
}

#define FOR_EACH_JOB(index) \
    NO_UNROLL for (offset_t index = get_group_id(0); index < launch->tiles * COLUMNS; index += get_num_groups(0))

// Starts to load a step's weights, unless they are there already.
INLINE void load_filters(local Ring *ring, const Launch *launch, uint id, Cursor cursor, Job job, int step) {
    if (RESIDENT && job.index != get_group_id(0)) return;
    local uint4 *filters = filters_for(ring, cursor, job, step);
    global const uint4 *packed = (global const uint4 *)launch->weights + first_weight_cell(job, step);
    if (WEIGHTS == WEIGHTS_RAW)
        load_weights(launch, id, job, step, filters);
    else if (id == 0)
        copy_bulk(filters, packed, WEIGHT_CELLS * 16, &ring->filled[cursor.stage]);
}

#if TENSOR_MAPS
#define ARRIVING_LOADERS 1

INLINE void load_jobs(local Ring *ring, const Launch *launch, uint id) {
    if (id > 0) return;
    global const TensorMap *map = input_map(launch);
    Cursor cursor = {0, 0};
    FOR_EACH_JOB (index) {
        const Job job = job_at(launch, index);
        NO_UNROLL for (int step = job.first_step; step < job.end_step; ++step, advance(&cursor)) {
            mbarrier_wait(&ring->emptied[cursor.stage], cursor.lap ^ 1);
            load_boxes(map, job, step, ring->inputs[cursor.stage], &ring->filled[cursor.stage]);
            load_filters(ring, launch, 0, cursor, job, step);
            mbarrier_arrive(&ring->filled[cursor.stage]);
        }
    }
}
#else
#define ARRIVING_LOADERS LOADERS

INLINE void load_jobs(local Ring *ring, const Launch *launch, uint id) {
    Cursor cursor = {0, 0};
    FOR_EACH_JOB (index) {
        const Job job = job_at(launch, index);
        Loader loader;
        aim_loader(&loader, launch, id, job);
        NO_UNROLL for (int step = job.first_step; step < job.end_step; ++step, advance(&cursor)) {
            local uint4 *inputs = ring->inputs[cursor.stage];
            if (!ASYNC) start_loading(&loader, launch, id, step, inputs);
            mbarrier_wait(&ring->emptied[cursor.stage], cursor.lap ^ 1);
            load_filters(ring, launch, id, cursor, job, step);
            if (ASYNC) {
                start_loading(&loader, launch, id, step, inputs);
                mbarrier_arrive_after_copies(&ring->filled[cursor.stage]);
            } else {
                finish_loading(&loader, id, inputs);
                fence_async_proxy();
                mbarrier_arrive(&ring->filled[cursor.stage]);
            }
        }
    }
    commit_copies();
    wait_for_copies(0);
}
#endif

INLINE void multiply_jobs(local Ring *ring, local CrewNotes *notes, const Launch *launch, uint id, Seat seat) {
    Cursor cursor = {0, 0};
    FOR_EACH_JOB (index) {
        const Job job = job_at(launch, index);
        float sums[SUMS];
        start_sums(sums, launch, seat, job);
        sync_crew(id);
        note_outputs(notes, launch, id, seat, job);
        sync_crew(id);
        NO_UNROLL for (int step = job.first_step; step < job.end_step; ++step, advance(&cursor)) {
            mbarrier_wait(&ring->filled[cursor.stage], cursor.lap);
            if (ASYNC && !TENSOR_MAPS) fence_async_proxy();
            multiply(sums, seat, ring->inputs[cursor.stage], filters_for(ring, cursor, job, step));
            if (id % 32 == 0) mbarrier_arrive(&ring->emptied[cursor.stage]);
        }
        finish_job(sums, notes, launch, id, seat, job);
    }
}

kernel WORK_GROUP(MULTIPLIERS + LOADERS) void convolve(LAUNCH_PARAMETERS) {
    local Ring ring ALIGNED(1024);
    local CrewNotes notes[TEAMS];
    const Launch launch = LAUNCH;
    const uint id = get_local_id(0), team = same_for_warp(id / TEAM_SIZE);
    if (id < STAGES) {
        mbarrier_init(&ring.filled[id], ARRIVING_LOADERS);
        mbarrier_init(&ring.emptied[id], MULTIPLIERS / 32);
        fence_async_proxy();
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (team < TEAMS)
        multiply_jobs(&ring, &notes[team], &launch, id, seat_in(team, id % TEAM_SIZE));
    else
        load_jobs(&ring, &launch, id - MULTIPLIERS);
}
