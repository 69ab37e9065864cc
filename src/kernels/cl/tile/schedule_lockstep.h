// A work-group does one job. All its work-items load a later step, multiply the present one, and meet at a barrier.
#pragma once

#include "ptx/async_copy.h"
#include "tile/results.h"

#define LOCAL_VECTORS MAX(STAGES *(INPUT_VECTORS + WEIGHT_VECTORS), SLICE_SUMS)
STATIC_ASSERT(16 * LOCAL_VECTORS + sizeof(CrewNotes) <= LOCAL_BYTES, the_host_counted_all_local_memory);

kernel GROUP_OF_TEAMS(WORKERS) void multiply_tiles(LAUNCH_PARAMETERS) {
    local uint4 vectors[LOCAL_VECTORS];
    local uint4(*stage_inputs)[INPUT_VECTORS] = (local void *)vectors;
    local uint4(*stage_weights)[WEIGHT_VECTORS] = (local void *)(vectors + STAGES * INPUT_VECTORS);
    local CrewNotes notes;
    const Launch launch = LAUNCH;
    needs_as_link(REGISTERS, 1);
    const uint id = get_local_id(0);
    const Seat seat = seat_in(id / TEAM_SIZE, id % TEAM_SIZE);
    const Job job = job_at(&launch, get_group_id(0));
    const int steps = job.end_step - job.first_step;

    Loader loader;
    accumulator sums[SUMS];
    aim_loader(&loader, &launch, id, job);
    start_sums(sums, &launch, seat, job);
    note_outputs(&notes, &launch, id, seat, job, true);
    note_scales(&notes, &launch, id, seat, job);

    // Loading runs STAGES - 1 steps ahead. With one stage there is no overlap, but more work-groups fit.
    NO_UNROLL for (int loading = 0; loading < steps + STAGES - 1; ++loading) {
        const int multiplying = loading - (STAGES - 1);
        const uint to = (uint)loading % STAGES, from = (uint)(loading + 1) % STAGES;
        if (STAGES > 1) wait_for_copies(MAX(STAGES - 2, 0));
        barrier(CLK_LOCAL_MEM_FENCE);
        if (loading < steps) {
            start_loading(&loader, &launch, id, job.first_step + loading, stage_inputs[to]);
            load_weights(&launch, id, job, job.first_step + loading, stage_weights[to]);
        }
        commit_copies();
#if STAGES == 1
        finish_loading(&loader, id, stage_inputs[to], stage_weights[to]);
        wait_for_copies(0);
        barrier(CLK_LOCAL_MEM_FENCE);
#endif
        if (multiplying >= 0) multiply(sums, seat, stage_inputs[from], stage_weights[from]);
        if (STAGES > 1 && loading < steps) finish_loading(&loader, id, stage_inputs[to], stage_weights[to]);
    }
    if (SLICES > 1) add_slices(sums, (local float4 *)vectors, id);
    finish_job(sums, &notes, &launch, id, seat, job);
}
