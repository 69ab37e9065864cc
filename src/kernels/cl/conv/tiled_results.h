// Where the sums of tiled.cl go. tile/results.h and tile/crew.h ask for these.
#pragma once

#include "conv/weights.h"
#include "ptx/prefetch.h"

INLINE global uint *arrival_counters(const Launch *launch) { return KEPT(uint, launch->weights, ARRIVALS_AT); }

INLINE global output *output_at(const Launch *launch, Job job, offset_t slot_offset, int filter) {
    return launch->dst + slot_offset + channel_offset(job.group * FILTERS + filter);
}

INLINE void prefetch_residual(const Launch *launch, Job job, offset_t slot_offset, int filter) {
    if (!RESIDUAL_PER_FILTER) prefetch_sector(launch->residual + slot_offset + job.group * FILTERS + filter);
}

INLINE void finish_run(const Launch *launch, Job job, int pass, int slot, offset_t slot_offset, int filter,
                       float *run) {
    const int end = FILTERS % TILE_FILTERS ? (job.group + 1) * FILTERS : INT_MAX;
    finish_sums(launch, pass, (Outputs){slot_offset, job.group * FILTERS + filter, end, RUN}, run);
}

#if QUANTIZED
// In a march, the sums that a tile starts are stored MARCH_TAPS - 1 tiles later, so their pixel lies that much further.
INLINE void initial_slot_sums(int *sums, const Launch *launch, Job job, int slot, int filter) {
    const int border = BORDERS > 1 ? border_of(slot_pixel(job.tile, slot) + (MARCH_TAPS - 1) * MARCH_AXIS) : 0;
    // Most slots share the first row, and each load takes local memory's time from the products.
    load_filter_words((uint *)sums, launch, 0, job.group, filter, RUN);
    if (border > 0) load_filter_words((uint *)sums, launch, border, job.group, filter, RUN);
}

INLINE float filter_scale(const Launch *launch, int group, int filter) {
    float scale[LONGEST_RUN];
    load_scales(scale, launch, group, filter, 1);
    return scale[0];
}
#else
// The zeros between merged groups turn a neighbour's NaN or infinity into a NaN. A work-item that has one among its
// results computes them all again.
INLINE void mend_sums(float *sums, local const CrewNotes *notes, const Launch *launch, Seat seat, Job job) {
    if (MERGED == 1) return;
    bool spoilt = false;
    UNROLL for (int s = 0; s < ITEM_SLOTS; ++s) {
        float total = 0;
        UNROLL for (int f = 0; f < ITEM_FILTERS; ++f)
            total += sums[sum_index(s, f)];
        spoilt |= !isfinite(total) && notes->outputs[crew_slot(seat, s)] != NOWHERE;
    }
    if (!spoilt) return;
    NO_UNROLL for (int i = 0; i < ITEM_SLOTS * ITEM_FILTERS; ++i) {
        const int slot = crew_slot(seat, i / ITEM_FILTERS);
        const int filter = first_filter_of(job, seat) + team_filter(seat.lane, i % ITEM_FILTERS);
        if (notes->outputs[slot] == NOWHERE || filter >= FILTERS) continue;
        const float sum = plain_sum(launch, KEPT(const element, launch->weights, 16 * PACKED_VECTORS),
                                    slot_pixel(job.tile, crew_start(seat) + slot), job.group * FILTERS + filter);
        // Registers cannot be indexed at run time.
        UNROLL for (int j = 0; j < ITEM_SLOTS * ITEM_FILTERS; ++j) {
            float *held = sums + sum_index(j / ITEM_FILTERS, j % ITEM_FILTERS);
            *held = j == i ? sum : *held;
        }
    }
}
#endif
