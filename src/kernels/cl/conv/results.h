// The two ends of a tile: sums start as the bias, and leave through the epilogue. Include a main loop first.
//
// A *crew* is CREW multipliers that can wait for each other with sync_crew, which the schedule defines.
#pragma once

#include "ptx/device_scope.h"

#define CREW_SLOTS (CREW == MULTIPLIERS ? TILE_SLOTS : TEAM_SLOTS)

typedef struct {
    offset_t outputs[CREW_SLOTS];  // Each slot's output_offset, so that no work-item works out more than a few
    uint is_last;
} ALIGNED(16) CrewNotes;

// The first of the crew's slots in the tile.
INLINE int crew_start(Seat seat) { return CREW == MULTIPLIERS ? 0 : seat.first_block * BLOCK; }

INLINE int first_filter_of(Job job, Seat seat) { return job.filter_tile * TILE_FILTERS + seat.first_filter; }

// The crew must sync between this and store_tile.
INLINE void note_outputs(local CrewNotes *notes, const Launch *launch, uint id, Seat seat, Job job) {
    UNROLL for (int first = 0; first < CREW_SLOTS; first += CREW) {
        const uint slot = first + id % CREW;
        if (slot < CREW_SLOTS) notes->outputs[slot] = slot_output(launch, job.tile, crew_start(seat) + slot);
    }
}

INLINE void start_sums(float *sums, const Launch *launch, Seat seat, Job job) {
    UNROLL for (int f = 0; f < ITEM_FILTERS; ++f) {
        const float bias = initial_sum(launch, job.group, first_filter_of(job, seat) + team_filter(seat.lane, f));
        UNROLL for (int s = 0; s < ITEM_SLOTS; ++s)
            sums[sum_index(s, f)] = job.split == 0 ? bias : 0;
    }
}

INLINE void store_tile(float *sums, local const CrewNotes *notes, const Launch *launch, Seat seat, Job job) {
    const int first_channel = job.group * FILTERS + first_filter_of(job, seat);
    const int end = FILTERS % TILE_FILTERS ? (job.group + 1) * FILTERS : INT_MAX;
    // An index, since Intel's CPU compiler loses this offset from a pointer.
    const int first_slot = seat.first_block * BLOCK - crew_start(seat);
    FOR_EACH_PASS (pass) {
        offset_t offsets[ITEM_SLOTS];
        UNROLL for (int s = 0; s < ITEM_SLOTS; ++s) {
            // Reading a few ahead hides local memory's latency, which a store in between would expose.
            UNROLL for (int i = 0; i < 8; ++i)
                if (s % 8 == 0 && s + i < ITEM_SLOTS)
                    offsets[s + i] = notes->outputs[first_slot + team_slot(seat.lane, s + i)];
            UNROLL for (int f = 0; f < ITEM_FILTERS; f += RUN) {
                const Outputs place = {offsets[s], first_channel + team_filter(seat.lane, f), end, RUN};
                float run[RUN];
                UNROLL for (int i = 0; i < RUN; ++i)
                    run[i] = sums[sum_index(s, f + i)];
                finish_sums(launch, pass, place, run);
                UNROLL for (int i = 0; i < RUN; ++i)
                    sums[sum_index(s, f + i)] = run[i];
            }
        }
    }
}

#if SUMS % 4 != 0
#error "Partial sums move four at a time"
#endif

// Partial sums are [job][SUMS / 4][MULTIPLIERS], just as the registers hold them.
INLINE global float4 *partials_of(const Launch *launch, uint id, offset_t job_index) {
    return launch->partials + (size_t)job_index * (SUMS / 4) * MULTIPLIERS + id;
}

INLINE void save_partials(const float *sums, const Launch *launch, uint id, Job job) {
    global float4 *to = partials_of(launch, id, job.index);
    UNROLL for (int i = 0; i < SUMS; i += 4)
        to[i / 4 * MULTIPLIERS] = (float4)(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
}

// Adds the parts in their order, whichever finished last, so that results repeat bit for bit.
INLINE void add_partials(float *sums, const Launch *launch, uint id, Job job) {
    UNROLL for (int i = 0; i < SUMS; ++i)
        sums[i] = 0;
    NO_UNROLL for (int first = 0; first < SPLITS; first += SPLITS_AT_ONCE) {
        UNROLL for (int split = 0; split < SPLITS_AT_ONCE; ++split) {
            global const float4 *from = partials_of(launch, id, job.index - job.split + first + split);
            UNROLL for (int i = 0; i < SUMS; i += 4) {
                const float4 part = load_from_other_group(from + i / 4 * MULTIPLIERS);
                sums[i] += part.x, sums[i + 1] += part.y, sums[i + 2] += part.z, sums[i + 3] += part.w;
            }
        }
    }
}

// Ends a job. Of the crews that share a split reduction, the last to arrive adds it up, so none ever waits for another.
// Without ONE_LAUNCH that is left to the kernel finish_splits.
INLINE void finish_job(float *sums, local CrewNotes *notes, const Launch *launch, uint id, Seat seat, Job job) {
    // A sum that goes straight into a wide store is tied to a register in its weight's bank, which slows every fma.
    UNROLL for (int i = 0; i < (LOOP == LOOP_FMA ? SUMS : 0); ++i)
        sums[i] += 0.0f;
#if SPLITS > 1
    save_partials(sums, launch, id, job);
#if ONE_LAUNCH
    sync_crew(id);
    if (id % CREW == 0)
        notes->is_last = arrive_last(
            KEPT(uint, launch->weights, ARRIVALS_AT) + job.index / SPLITS * (MULTIPLIERS / CREW) + id / CREW, SPLITS);
    sync_crew(id);
    if (notes->is_last) {
        add_partials(sums, launch, id, job);
        store_tile(sums, notes, launch, seat, job);
    }
#endif
#else
    store_tile(sums, notes, launch, seat, job);
#endif
}

#if SPLITS > 1 && !ONE_LAUNCH
kernel WORK_GROUP(MULTIPLIERS) void finish_splits(LAUNCH_PARAMETERS) {
    local CrewNotes notes;
    const Launch launch = LAUNCH;
    const uint id = get_local_id(0);
    const Seat seat = seat_in(id / TEAM_SIZE, id % TEAM_SIZE);
    const Job job = job_at(&launch, get_group_id(0) * SPLITS);
    float sums[SUMS];
    note_outputs(&notes, &launch, id, seat, job);
    add_partials(sums, &launch, id, job);
    barrier(CLK_LOCAL_MEM_FENCE);
    store_tile(sums, &notes, &launch, seat, job);
}
#endif
