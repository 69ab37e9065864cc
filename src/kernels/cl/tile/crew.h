// A *crew* is the multipliers that can wait for each other with sync_crew: a team in a ring, else all. They share the
// work of finding their outputs' places, and keep what they find in CrewNotes.
//
// The sums that an atom gives a work-item may lie far apart in dst, which makes for narrow stores. So with STAGED_RUN,
// results are *staged*: the crew writes them to local memory in the order of dst, syncs, and copies them out in runs.
// That memory is part of the notes, and has nothing to do with the stages of the pipeline.
#pragma once

#pragma parameter int CREW  // Its work-items
#pragma parameter bool IN_RING
#pragma parameter int STAGED_RUN       // The results of one such store; 0 if they go straight from registers
#pragma parameter bool DEFERS_STORES   // See backlog.h
#pragma parameter bool LINES_OF_SLOTS  // Whether slots are neighbours in the output, and not filters

#include "output.h"
#include "ptx/mbarrier.h"
#include "tile/atom.h"
#include "tile/epilogue.h"

// From the client: where a slot's results go, as an offset of its own choosing, or NOWHERE; and the result of a filter
// of the job's group there.
INLINE offset_t slot_output(const Launch *launch, offset_t tile, uint slot);
INLINE global output *output_at(const Launch *launch, Job job, offset_t slot_offset, int filter);
#if QUANTIZED
// The scale of a filter of a group. It may lie beyond the last.
INLINE float filter_scale(const Launch *launch, int group, int filter);
#endif

#define FIRST_CREW_BARRIER 3
#if IN_RING && PTX
#define sync_crew(id) (CREW == 32 ? sync_warp() : barrier_among(FIRST_CREW_BARRIER + (id) / CREW, CREW))
#define sync_workers() barrier_among(1, WORKERS)
#else
#define sync_crew(id) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define sync_workers() barrier(CLK_LOCAL_MEM_FENCE)
#endif

#define CREW_SLOTS (CREW == MULTIPLIERS ? TILE_SLOTS : TEAM_SLOTS)
#define CREW_FILTERS (CREW == MULTIPLIERS ? TILE_FILTERS : TEAM_FILTERS)

// With STAGED_RUN, results lie in *lines* along whichever of slots and filters is contiguous in dst.
#define LINE (LINES_OF_SLOTS ? CREW_SLOTS : CREW_FILTERS)
#define LINES (LINES_OF_SLOTS ? CREW_FILTERS : CREW_SLOTS)
#define LINE_PITCH (LINE + 16 / DST_BYTES)

// A gap after every 32 scales puts the runs of neighbouring lanes in different banks.
#define SCALE_PLACE(filter) ((filter) + (filter) / 32 * 4)

typedef struct {
#if QUANTIZED
    float scales[SCALE_PLACE(CREW_FILTERS)];  // Fetched as a job starts, so that its end does not wait for them
#endif
#if STAGED_RUN
    output staged[LINES * LINE_PITCH];
#endif
    offset_t outputs[CREW_SLOTS];  // Each slot's slot_output, so that no work-item works out more than a few
#if DEFERS_STORES
    offset_t staged_outputs[CREW_SLOTS];  // The same for the job whose results are staged
#endif
    uint is_last;
} ALIGNED(16) CrewNotes;

// The first of the crew's slots, and of its filters, in the tile.
INLINE int crew_start(Seat seat) { return CREW == MULTIPLIERS ? 0 : seat.first_block * BLOCK; }
INLINE int crew_filter(Seat seat) { return CREW == MULTIPLIERS ? 0 : seat.first_filter; }

INLINE bool is_filter(int filter) { return FILTERS % TILE_FILTERS == 0 || filter < FILTERS; }

// The crew must sync between this and reading the notes.
INLINE void note_outputs(local CrewNotes *notes, const Launch *launch, uint id, Seat seat, Job job, bool wanted) {
    UNROLL for (int first = 0; first < CREW_SLOTS; first += CREW) {
        const uint slot = first + id % CREW;
        if (slot < CREW_SLOTS && seat.slice == 0)
            notes->outputs[slot] = wanted ? slot_output(launch, job.tile, crew_start(seat) + slot) : NOWHERE;
    }
}

// The same for the scales of its filters.
INLINE void note_scales(local CrewNotes *notes, const Launch *launch, uint id, Seat seat, Job job) {
#if QUANTIZED
    UNROLL for (int first = 0; first < CREW_FILTERS; first += CREW) {
        const uint filter = first + id % CREW;
        if (filter < CREW_FILTERS && seat.slice == 0)
            notes->scales[SCALE_PLACE(filter)] =
                filter_scale(launch, job.group, job.filter_tile * TILE_FILTERS + crew_filter(seat) + filter);
    }
#endif
}

#if STAGED_RUN
#define LINE_RUNS (LINE / STAGED_RUN)

#if STAGED_RUN == 1
typedef output StagedRun;
#elif STAGED_RUN * DST_BYTES == 2
typedef ushort StagedRun;
#elif STAGED_RUN * DST_BYTES == 4
typedef uint StagedRun;
#elif STAGED_RUN * DST_BYTES == 8
typedef uint2 StagedRun;
#else
typedef uint4 StagedRun;
#endif

INLINE local output *staged_at(local CrewNotes *notes, int slot, int filter) {
    return notes->staged + (LINES_OF_SLOTS ? filter * LINE_PITCH + slot : slot * LINE_PITCH + filter);
}

// Finishes and stages one sum, or two neighbours.
INLINE void stage_results(local output *to, float2 sums, int count) {
    float results[4];
    results[0] = as_stored(sums.x), results[1] = as_stored(sums.y), results[2] = results[3] = 0;
    if (count == 1)
        *to = to_output(results[0]);
    else if (DST_BYTES == 1)
        *(local ushort *)to = PASTE(OUTPUT, _word_of)(results);
    else if (DST_BYTES == 2)
        *(local uint *)to = PASTE(OUTPUT, _word_of)(results);
    else
        *(local float2 *)to = (float2)(results[0], results[1]);
}

// The slot at a place along a line. Column blocks stand side by side in the image, so what follows an octet in dst is
// the same octet of the next block.
INLINE uint slot_along_line(uint place) {
    const uint octet = place / 8, blocks = CREW_SLOTS / BLOCK;
    return COLUMN_BLOCKS ? octet % blocks * BLOCK + octet / blocks * 8 + place % 8 : place;
}

// The crew copies its staged results out in so many rounds, in each of which a work-item stores STAGED_RUN.
#define STORE_ROUNDS CEIL_DIV(LINES *LINE_RUNS, CREW)

// `outputs` are those of the job's slots, and the crew's filters start at `first_filter`.
INLINE void store_round(local CrewNotes *notes, local const offset_t *outputs, const Launch *launch, uint id, Job job,
                        int first_filter, int round) {
    const uint item = round * CREW + id % CREW, line = item / LINE_RUNS, place = item % LINE_RUNS * STAGED_RUN;
    if (LINES * LINE_RUNS % CREW && line >= LINES) return;
    const int slot = LINES_OF_SLOTS ? slot_along_line(place) : line, filter = LINES_OF_SLOTS ? line : place;
    const offset_t slot_offset = outputs[slot];
    const StagedRun run = *(local const StagedRun *)staged_at(notes, slot, filter);
    if ((slot_offset != NOWHERE) & is_filter(first_filter + filter))
        *(global StagedRun *)output_at(launch, job, slot_offset, first_filter + filter) = run;
}

// All the rounds, as soon as the whole crew has staged its results.
ALWAYS_INLINE void store_staged(local CrewNotes *notes, local const offset_t *outputs, const Launch *launch, uint id,
                                Seat seat, Job job) {
    sync_crew(id);
    _Pragma("unroll 8") for (int round = 0; round < STORE_ROUNDS; ++round)
        store_round(notes, outputs, launch, id, job, job.filter_tile * TILE_FILTERS + crew_filter(seat), round);
}
#endif
