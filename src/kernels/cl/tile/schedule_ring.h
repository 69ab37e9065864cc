// Hopper's schedule: a work-group stays on its SM and takes job after job, and its warpgroups have roles.
//
// Loaders fill a ring of stages, and run ahead into the next job while teams store the last. Teams wait only for
// stages, never for each other, so one can multiply while another stores.
#pragma once

#pragma parameter bool ONE_JOB  // Whether each work-group has only one

#include "ptx/operands.h"
#include "tile/backlog.h"
#include "tile/results.h"
#include "tile/ring_loaders.h"

// Each warp tells the loaders that it has read a stage.
INLINE void release(local Ring *ring, uint stage, uint id) {
    if (!ASYNC_ATOM) sync_warp();
    if (id % 32 == 0) mbarrier_arrive(&ring->emptied[stage]);
}

// Where steps are short and there is a stage to spare, one step's products start before the last one's have ended.
#define SHORT_STEPS (TAP_COUNT * VECTORS * BLOCKS <= 48 && STEPS >= 2 * SPLITS)
#define SPARE_STAGE (STAGES > (TEAMS > 1 && !ONE_JOB ? 3 : 2))  // Several teams fill each other's gaps anyway
#define OVERLAPS_STEPS (ASYNC_ATOM && SHORT_STEPS && SPARE_STAGE && MARCH_TAPS == 1)

// Two teams that have only one job would both store at its end, with nothing left to multiply. So the second holds back
// its last LEAD steps until the first has started all of its own.
#define LEAD (ONE_JOB && TEAMS == 2 && SPLITS == 1 && STEPS > 3 ? MIN(STAGES - 1, 3) : 0)
#define LEAD_BARRIER 2

INLINE void multiply_steps(accumulator *sums, local Ring *ring, local CrewNotes *notes, Backlog *backlog,
                           const Launch *launch, Cursor *cursor, uint id, Seat seat, Job job) {
#if OVERLAPS_STEPS
    uint last_stage = 0;
    pin_sums(sums);
    NO_UNROLL for (int step = job.first_step; step < job.end_step - 1; ++step, advance(cursor)) {
        if (LEAD && id >= TEAM_SIZE && step == job.end_step - LEAD) barrier_among(LEAD_BARRIER, WORKERS);
        wait_for_stage(ring, launch, *cursor, job, step);
        start_products(sums, seat, ring->inputs[cursor->stage], weights_for(ring, *cursor, job, step));
        commit_products();
        store_some(backlog, notes, launch, id, seat);
        wait_for_products(1);
        if (step > job.first_step) release(ring, last_stage, id);
        last_stage = cursor->stage;
    }
    // The last step stands apart, so that a wgmma and the wait for it share a block. It is a precaution: ptxas
    // is known to lose track of a wgmma's registers across the edge of a loop. See attention/tensor.cl.
    wait_for_stage(ring, launch, *cursor, job, job.end_step - 1);
    start_products(sums, seat, ring->inputs[cursor->stage], weights_for(ring, *cursor, job, job.end_step - 1));
    commit_products();
    if (LEAD && id < TEAM_SIZE) arrive_among(LEAD_BARRIER, WORKERS);
    store_some(backlog, notes, launch, id, seat);
    wait_for_products(0);
    pin_sums(sums);
    release(ring, last_stage, id);
    release(ring, cursor->stage, id);
    advance(cursor);
#else
    NO_UNROLL for (int step = job.first_step; step < job.end_step; ++step, advance(cursor)) {
        wait_for_stage(ring, launch, *cursor, job, step);
        pin_sums(sums);
        start_products(sums, seat, ring->inputs[cursor->stage], weights_for(ring, *cursor, job, step));
        commit_products();
        store_some(backlog, notes, launch, id, seat);
        wait_for_products(0);
        pin_sums(sums);
        release(ring, cursor->stage, id);
    }
#endif
}

INLINE void multiply_jobs(local Ring *ring, local CrewNotes *notes, const Launch *launch, uint id, Seat seat) {
    Cursor cursor = {0};
    accumulator sums[SUMS] = {0};
    Backlog backlog = {.round = NO_BACKLOG};
    FOR_EACH_JOB (index) {
        const Job job = job_at(launch, index);
        start_sums(sums, launch, seat, job);
        sync_crew(id);
        // The tiles before a work-group's own have no results. The twin's barriers must not be under that condition.
        const bool has_results = MARCH_TAPS == 1 || job.tile >= first_own_tile();
        note_outputs(notes, launch, id, seat, job, PTX || has_results);
        // The scales stay while the filters do.
        if (cursor.steps == 0 || (!RESIDENT && COLUMNS > SPLITS)) note_scales(notes, launch, id, seat, job);
        sync_crew(id);
        prefetch_tile(notes, launch, id, seat, job);
        multiply_steps(sums, ring, notes, &backlog, launch, &cursor, id, seat, job);
        if (SLICES > 1) add_slices(sums, ring->slice_sums, id);
        if (!PTX || has_results) finish_job(sums, notes, launch, id, seat, job);
        backlog.job = job, backlog.round = 0;
    }
    store_all(&backlog, notes, launch, id, seat);
}

STATIC_ASSERT(CREW == 32 || FIRST_CREW_BARRIER + TEAMS <= 16, each_crew_has_a_barrier);
STATIC_ASSERT(sizeof(Ring) + TEAMS * sizeof(CrewNotes) <= LOCAL_BYTES, the_host_counted_all_local_memory);

kernel WORK_GROUP(WORKERS + (PTX ? LOADERS : 0)) void multiply_tiles(LAUNCH_PARAMETERS) {
    SWIZZLED_LOCAL(Ring, ring);
    local CrewNotes notes[TEAMS];
    const Launch launch = LAUNCH;
    needs_as_link(REGISTERS, FIRST_CREW_BARRIER + (CREW == 32 ? 0 : TEAMS));
    const uint id = get_local_id(0), team = same_for_warp(id / TEAM_SIZE);
    // Lanes that initialise a barrier each take turns, and are slower than one that does them all.
    if (id == 0) {
        UNROLL for (int stage = 0; stage < STAGES; ++stage) {
            mbarrier_init(&ring->filled[stage], ACTIVE_LOADERS);
            mbarrier_init(&ring->emptied[stage], WORKERS / 32);
        }
        fence_async_proxy();
    }
#if TENSOR_MAPS
    if (id == WORKERS) update_maps(&launch);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
#if PTX
    if (team >= SLICES * TEAMS) return load_jobs(ring, &launch, id - WORKERS);
#endif
    multiply_jobs(ring, &notes[team % TEAMS], &launch, id, seat_in(team, id % TEAM_SIZE));
}
