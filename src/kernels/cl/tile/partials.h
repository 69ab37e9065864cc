// Adds up the parts of a reduction: those of a work-group's slices through local memory, and those of its SPLITS
// work-groups through global memory.
#pragma once

#pragma parameter int SPLITS_AT_ONCE  // Those whose loads are in flight together

#include "ptx/device_scope.h"
#include "tile/crew.h"

STATIC_ASSERT(SUMS % 4 == 0, partial_sums_move_four_at_a_time);

// Memory holds the bits of any sums as floats.
#if QUANTIZED
typedef int4 FourSums;
#define as_four_sums as_int4
#else
typedef float4 FourSums;
#define as_four_sums as_float4
#endif

INLINE float4 four_of(const accumulator *sums) { return as_float4((FourSums)(sums[0], sums[1], sums[2], sums[3])); }

INLINE void add_four(accumulator *sums, float4 bits) {
    const FourSums part = as_four_sums(bits);
    sums[0] += part.x, sums[1] += part.y, sums[2] += part.z, sums[3] += part.w;
}

#define SLICE_SUMS ((SLICES - 1) * SUMS / 4 * MULTIPLIERS)

// Leaves the tile's sums in the first slice. They pass through SLICE_SUMS vectors, which may have been in use till now.
INLINE void add_slices(accumulator *sums, local float4 *vectors, uint id) {
    sync_workers();
    UNROLL for (int i = 0; i < SUMS; i += 4)
        if (id >= MULTIPLIERS) vectors[i / 4 * (WORKERS - MULTIPLIERS) + id - MULTIPLIERS] = four_of(sums + i);
    sync_workers();
    if (id >= MULTIPLIERS) return;
    _Pragma("unroll 2") for (int slice = 0; slice < SLICES - 1; ++slice) {
        UNROLL for (int i = 0; i < SUMS; i += 4)
            add_four(sums + i, vectors[i / 4 * (WORKERS - MULTIPLIERS) + slice * MULTIPLIERS + id]);
    }
}

// Partial sums are [job][SUMS / 4][MULTIPLIERS], just as the registers hold them.
INLINE global float4 *partials_of(const Launch *launch, uint id, offset_t job_index) {
    return launch->partials + (size_t)job_index * (SUMS / 4) * MULTIPLIERS + id;
}

INLINE void save_partials(const accumulator *sums, const Launch *launch, uint id, Job job) {
    global float4 *to = partials_of(launch, id, job.index);
    UNROLL for (int i = 0; i < SUMS; i += 4)
        to[i / 4 * MULTIPLIERS] = four_of(sums + i);
}

// Adds the parts in their order, whichever finished last, so that results repeat bit for bit.
INLINE void add_partials(accumulator *sums, const Launch *launch, uint id, Job job) {
    UNROLL for (int i = 0; i < SUMS; ++i)
        sums[i] = 0;
    NO_UNROLL for (int first = 0; first < SPLITS; first += SPLITS_AT_ONCE) {
        UNROLL for (int split = 0; split < SPLITS_AT_ONCE; ++split) {
            global const float4 *from = partials_of(launch, id, job.index - job.split + first + split);
            UNROLL for (int i = 0; i < SUMS; i += 4)
                add_four(sums + i, load_from_other_group(from + i / 4 * MULTIPLIERS));
        }
    }
}
