// The side of schedule_ring.h that fills the ring: one work-item with the copy engine, or LOADERS by themselves.
#pragma once

#include "ptx/megakernel.h"
#include "tile/ring.h"

// From the client: starts the copy engine on a step's weights, and returns false if that is left to another function.
INLINE bool copy_weights(const Launch *launch, uint id, Job job, int step, local uint4 *weights,
                         local mbarrier *filled);
#if TENSOR_MAPS
// From the client: brings its tensor maps up to date, and starts the copy engine on a step's inputs.
INLINE void update_maps(const Launch *launch);
INLINE void copy_inputs(const Launch *launch, Job job, int step, local uint4 *inputs, local mbarrier *filled);
#endif

// Those that do any work.
#define ACTIVE_LOADERS (TENSOR_MAPS ? 1 : LOADERS)

// One loader's part of a step. The weights of the work-group's first `early_steps` are on their way already.
INLINE void fill_stage(local Ring *ring, Loader *loader, const Launch *launch, uint id, Cursor cursor, Job job,
                       int step, int early_steps) {
    local uint4 *inputs = ring->inputs[cursor.stage], *weights = weights_for(ring, cursor, job, step);
    local mbarrier *filled = &ring->filled[cursor.stage];
    if (!TENSOR_MAPS && !ASYNC_COPIES) start_loading(loader, launch, id, step, inputs);
    mbarrier_wait(&ring->emptied[cursor.stage], cursor.lap ^ 1);
    // Work-items' reads of the stage may still be under way, and the copy engine would overtake them.
    if (TENSOR_MAPS && !ASYNC_ATOM) fence_async_proxy();
    const bool has_weights = cursor.steps < early_steps || (RESIDENT && cursor.steps >= job.end_step - job.first_step);
    if (!has_weights && !copy_weights(launch, id, job, step, weights, filled))
        load_weights(launch, id, job, step, weights);
#if TENSOR_MAPS
    copy_inputs(launch, job, step, inputs, filled);
    mbarrier_arrive(filled);
#elif ASYNC_COPIES
    start_loading(loader, launch, id, step, inputs);
    mbarrier_arrive_after_copies(filled);
#else
    finish_loading(loader, id, inputs, weights);
    fence_async_proxy();
    mbarrier_arrive(filled);
#endif
}

#if PTX
// In a megakernel, the loader fetches its first steps' weights while the inputs are still being computed, and returns
// how many steps those are. The teams need not wait themselves: they touch no tensor before their first stage is
// filled.
INLINE int load_early(local Ring *ring, const Launch *launch) {
#if TENSOR_MAPS && MARCH_TAPS == 1 && EARLY_ARGUMENTS
    const Job job = job_at(launch, get_group_id(0));
    const int steps =
        min((int)CEIL_DIV(early_bytes(), 16 * WEIGHT_VECTORS), min(STAGES, job.end_step - job.first_step));
    NO_UNROLL for (int i = 0; i < steps; ++i)
        copy_weights(launch, 0, job, job.first_step + i, ring->weights[i], &ring->filled[i]);
    await_inputs(EARLY_ARGUMENTS);
    return steps;
#else
    return 0;
#endif
}

// In a megakernel, another kernel gets the ring's memory. A stage's barriers are free once the teams have emptied it.
INLINE void close_ring(local Ring *ring, Cursor cursor) {
    NO_UNROLL for (int i = 0; i < STAGES; ++i, advance(&cursor)) {
        mbarrier_wait(&ring->emptied[cursor.stage], cursor.lap ^ 1);
        mbarrier_invalidate(&ring->filled[cursor.stage]);
        mbarrier_invalidate(&ring->emptied[cursor.stage]);
    }
}

INLINE void load_jobs(local Ring *ring, const Launch *launch, uint id) {
    if (TENSOR_MAPS && id > 0) return;
    const int early_steps = load_early(ring, launch);
    Cursor cursor = {0};
    FOR_EACH_JOB (index) {
        const Job job = job_at(launch, index);
        Loader loader;
        if (!TENSOR_MAPS) aim_loader(&loader, launch, id, job);
        NO_UNROLL for (int step = job.first_step; step < job.end_step; ++step, advance(&cursor))
            fill_stage(ring, &loader, launch, TENSOR_MAPS ? 0 : id, cursor, job, step, early_steps);
    }
    if (!TENSOR_MAPS) {
        commit_copies();
        wait_for_copies(0);
    }
    if (id == 0) close_ring(ring, cursor);
}

INLINE void wait_for_stage(local Ring *ring, const Launch *launch, Cursor cursor, Job job, int step) {
    mbarrier_wait(&ring->filled[cursor.stage], cursor.lap);
    if (ASYNC_ATOM && ASYNC_COPIES && !TENSOR_MAPS) fence_async_proxy();
}
#else
// The twin has no loaders. Instead of waiting for them, the teams play their parts.
ALWAYS_INLINE void wait_for_stage(local Ring *ring, const Launch *launch, Cursor cursor, Job job, int step) {
    barrier(CLK_LOCAL_MEM_FENCE);
    NO_UNROLL for (uint id = get_local_id(0); id < ACTIVE_LOADERS; id += WORKERS) {
        Loader loader;
        if (!TENSOR_MAPS) aim_loader(&loader, launch, id, job);
        fill_stage(ring, &loader, launch, id, cursor, job, step, 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}
#endif
