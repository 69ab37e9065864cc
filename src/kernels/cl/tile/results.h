// The two ends of a tile: sums start as the bias, and leave through the epilogue.
#pragma once

#pragma parameter bool ONE_LAUNCH  // Whether the work-groups of a split reduction add it up themselves

#include "tile/crew.h"
#include "tile/partials.h"

// From the client. Filters count within a group, may lie beyond its last, and come in runs of RUN.
#if QUANTIZED
// What a run of one of the tile's slots starts as:
INLINE void initial_slot_sums(int *sums, const Launch *launch, Job job, int slot, int filter);
#else
// The biases of a run:
INLINE void initial_sums(float *sums, const Launch *launch, int group, int filter, int count);
// A last look at a work-item's sums, which it may change:
INLINE void mend_sums(float *sums, local const CrewNotes *notes, const Launch *launch, Seat seat, Job job);
#endif
// One pass of the epilogue over a run of one of the tile's slots:
INLINE void finish_run(const Launch *launch, Job job, int pass, int slot, offset_t slot_offset, int filter, float *run);
// A hint that the epilogue will read the residual there, whose elements have the type `addend`:
INLINE void prefetch_residual(const Launch *launch, Job job, offset_t slot_offset, int filter);
// Zeros, one for each crew of each split reduction:
INLINE global uint *arrival_counters(const Launch *launch);

INLINE int first_filter_of(Job job, Seat seat) { return job.filter_tile * TILE_FILTERS + seat.first_filter; }

// A work-item's s-th slot among its crew's. Index the notes with it: Intel's CPU compiler loses a pointer's offset.
INLINE int crew_slot(Seat seat, int s) { return seat.first_block * BLOCK - crew_start(seat) + team_slot(seat.lane, s); }

// Sets the sums to the bias. In a march there are MARCH_TAPS sets, one for each plane of outputs under way (see
// conv/halo.h). The job before stored the first set, so the others move up by one, and only the last starts afresh.
INLINE void start_sums(accumulator *sums, const Launch *launch, Seat seat, Job job) {
    const int begun = (MARCH_TAPS - 1) * ITEM_FILTERS;
    UNROLL for (int f = 0; f < begun; ++f) {
        UNROLL for (int s = 0; s < ITEM_SLOTS; ++s)
            sums[sum_index(s, f)] = sums[sum_index(s, f + ITEM_FILTERS)];
    }
    UNROLL for (int f = 0; f < ITEM_FILTERS; f += RUN) {
        const int filter = first_filter_of(job, seat) + team_filter(seat.lane, f);
        accumulator biases[LONGEST_RUN];
#if !QUANTIZED
        initial_sums(biases, launch, job.group, filter, RUN);
#endif
        UNROLL for (int s = 0; s < ITEM_SLOTS; ++s) {
#if QUANTIZED
            initial_slot_sums(biases, launch, job, seat.first_block * BLOCK + team_slot(seat.lane, s), filter);
#endif
            UNROLL for (int i = 0; i < RUN; ++i)
                sums[sum_index(s, begun + f + i)] = job.split == 0 && seat.slice == 0 ? biases[i] : 0;
        }
    }
}

// NVIDIA's compiler would put off adding each residual until its sum is stored, and so hold both in registers.
INLINE float computed_here(float value) {
#if PTX
    asm volatile("" : "+f"(value));
#endif
    return value;
}

#if QUANTIZED
// Turns the sums that are about to be stored into floats, each with its filter's scale.
INLINE void scale_sums(float *results, const int *sums, local const CrewNotes *notes, Seat seat) {
    UNROLL for (int f = 0; f < ITEM_FILTERS; f += RUN) {
        const uint filter = seat.first_filter - crew_filter(seat) + team_filter(seat.lane, f);
        float scales[RUN];
#if RUN == 2
        SPREAD_2(scales, 0, (*(local const float2 *)&notes->scales[SCALE_PLACE(filter)]));
#else
        UNROLL for (int i = 0; i < RUN; i += 4) {
            const float4 four = *(local const float4 *)&notes->scales[SCALE_PLACE(filter) + i];
            SPREAD_4(scales, i, four);
        }
#endif
        UNROLL for (int i = 0; i < ITEM_SLOTS * RUN; ++i)
            results[sum_index(i / RUN, f + i % RUN)] = scaled(sums[sum_index(i / RUN, f + i % RUN)], scales[i % RUN]);
    }
}
#endif

// One pass of the epilogue over a work-item's s-th slot.
LARGE_INLINE void finish_slot(float *sums, offset_t *offsets, local CrewNotes *notes, const Launch *launch, Seat seat,
                              Job job, int pass, int s) {
    // Reading a few ahead hides local memory's latency, which a store in between would expose.
    UNROLL for (int i = 0; i < 8; ++i)
        if (s % 8 == 0 && s + i < ITEM_SLOTS) offsets[s + i] = notes->outputs[crew_slot(seat, s + i)];
    UNROLL for (int f = 0; f < ITEM_FILTERS; f += RUN) {
        float run[RUN];
        UNROLL for (int i = 0; i < RUN; ++i)
            run[i] = sums[sum_index(s, f + i)];
        finish_run(launch, job, pass, crew_start(seat) + crew_slot(seat, s), offsets[s],
                   first_filter_of(job, seat) + team_filter(seat.lane, f), run);
        UNROLL for (int i = 0; i < RUN; ++i)
            sums[sum_index(s, f + i)] = HAS_RESIDUAL && pass != STORING_PASS ? computed_here(run[i]) : run[i];
    }
}

// Staging takes a barrier; see prelude.h.
#if STAGED_RUN
#define STORE_INLINE ALWAYS_INLINE
#else
#define STORE_INLINE INLINE
#endif

STORE_INLINE void store_tile(accumulator *totals, local CrewNotes *notes, const Launch *launch, uint id, Seat seat,
                             Job job) {
#if QUANTIZED
    float sums[SUMS];
    scale_sums(sums, totals, notes, seat);
#else
    float *sums = totals;
    mend_sums(sums, notes, launch, seat, job);
#endif
    FOR_EACH_PASS (pass) {
        if (STAGED_RUN && pass == STORING_PASS) break;
        offset_t offsets[ITEM_SLOTS];
#define FINISH_SLOT(s) finish_slot(sums, offsets, notes, launch, seat, job, pass, s)
        UNROLLED(ITEM_SLOTS, FINISH_SLOT);
    }
#if STAGED_RUN
#if DEFERS_STORES
    sync_crew(id);  // The last job's results have left.
    UNROLL for (int first = 0; first < CREW_SLOTS; first += CREW)
        if (first + id % CREW < CREW_SLOTS)
            notes->staged_outputs[first + id % CREW] = notes->outputs[first + id % CREW];
#endif
    const int first_filter = seat.first_filter - crew_filter(seat);
    // A work-item's filters come in pairs, and with some atoms its slots too.
    const int2 pair = (int2)(LINES_OF_SLOTS && team_slot(0, 1) == 1, !LINES_OF_SLOTS);
    UNROLL for (int s = 0; s < ITEM_SLOTS; s += 1 + pair.x) {
        UNROLL for (int f = 0; f < ITEM_FILTERS; f += 1 + pair.y)
            stage_results(staged_at(notes, crew_slot(seat, s), first_filter + team_filter(seat.lane, f)),
                          (float2)(sums[sum_index(s, f)], sums[sum_index(s + pair.x, f + pair.y)]),
                          1 + pair.x + pair.y);
    }
    if (!DEFERS_STORES) store_staged(notes, notes->outputs, launch, id, seat, job);
#endif
}

// A team that fetched its residual only as a job ends could not keep enough loads in flight to hide memory. So the crew
// asks for it at the start, 64 bytes at a time.
INLINE void prefetch_tile(local const CrewNotes *notes, const Launch *launch, uint id, Seat seat, Job job) {
    if (!QUANTIZED || !HAS_RESIDUAL || LINES_OF_SLOTS || SPLITS > 1) return;
#define PIECE_FILTERS (64 / (int)sizeof(addend))
#define SLOT_PIECES CEIL_DIV(CREW_FILTERS, PIECE_FILTERS)
    UNROLL for (int first = 0; first < CREW_SLOTS * SLOT_PIECES; first += CREW) {
        const uint piece = first + id % CREW;
        const int filter = job.filter_tile * TILE_FILTERS + crew_filter(seat) + piece % SLOT_PIECES * PIECE_FILTERS;
        const offset_t offset = piece < CREW_SLOTS * SLOT_PIECES ? notes->outputs[piece / SLOT_PIECES] : NOWHERE;
        if (offset != NOWHERE && is_filter(filter)) prefetch_residual(launch, job, offset, filter);
    }
}

// Ends a job. Of the crews that share a split reduction, the last to arrive adds it up, so none ever waits for another.
// Without ONE_LAUNCH that is left to the kernel finish_splits.
INLINE void finish_job(accumulator *sums, local CrewNotes *notes, const Launch *launch, uint id, Seat seat, Job job) {
    // A sum that goes straight into a wide store is tied to a register in its weight's bank, which slows every fma.
    UNROLL for (int i = 0; i < (MATRIX_UNIT ? 0 : SUMS); ++i)
        sums[i] += 0;
#if SPLITS > 1
    if (seat.slice == 0) save_partials(sums, launch, id, job);
#if ONE_LAUNCH
    sync_crew(id);
    if (seat.slice == 0 && id % CREW == 0)
        notes->is_last =
            arrive_last(arrival_counters(launch) + job.index / SPLITS * (MULTIPLIERS / CREW) + id / CREW, SPLITS);
    sync_crew(id);
    if (seat.slice == 0 && notes->is_last) {
        add_partials(sums, launch, id, job);
        store_tile(sums, notes, launch, id, seat, job);
    }
#endif
#else
    if (seat.slice == 0) store_tile(sums, notes, launch, id, seat, job);
#endif
}

#if SPLITS > 1 && !ONE_LAUNCH
kernel WORK_GROUP(WORKERS) void finish_splits(LAUNCH_PARAMETERS) {
    local CrewNotes crews[MULTIPLIERS / CREW];
    const Launch launch = LAUNCH;
    const uint id = get_local_id(0);
    local CrewNotes *notes = crews + id % MULTIPLIERS / CREW;
    const Seat seat = seat_in(id / TEAM_SIZE, id % TEAM_SIZE);
    const Job job = job_at(&launch, get_group_id(0) * SPLITS);
    accumulator sums[SUMS];
    note_outputs(notes, &launch, id, seat, job, true);
    note_scales(notes, &launch, id, seat, job);
    if (seat.slice == 0) add_partials(sums, &launch, id, job);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (seat.slice == 0) store_tile(sums, notes, &launch, id, seat, job);
}
#endif
