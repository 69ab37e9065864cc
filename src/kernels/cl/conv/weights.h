// The tiled kernel's weights: packing them, and bringing a step's into local memory.
#pragma once

#include "ptx/async_copy.h"
#if !QUANTIZED
#include "conv/plain.h"
#endif

#define PACKED_VECTORS ((size_t)GROUPS * FILTER_TILES * STEPS * WEIGHT_VECTORS)
#define LOADER_WEIGHTS CEIL_DIV(WEIGHT_VECTORS, LOADERS)

// The weights of a job's step, as an index into packed weights: [group][filter tile][step][WEIGHT_VECTORS].
INLINE size_t first_weight_vector(Job job, int step) {
    return ((size_t)(job.group * FILTER_TILES + job.filter_tile) * STEPS + step) * WEIGHT_VECTORS;
}

// The term of addressing.h at a place in the reduction, or DEPTH for one that only rounds up a span.
INLINE uint unrounded_term(uint k) {
#if SPAN
    return k % SPAN < KERNEL_X * CHANNELS ? k / SPAN * KERNEL_X * CHANNELS + k % SPAN : DEPTH;
#else
    return k;
#endif
}

// One vector of packed weights, from the user's tensor.
INLINE uint4 pack_vector(global const element *weights, size_t index) {
    const uint vector = index % WEIGHT_VECTORS, step = index / WEIGHT_VECTORS % STEPS,
               column = index / WEIGHT_VECTORS / STEPS;
    const int4 halo_tap = unravel(vector / (VECTORS * WEIGHT_ROWS), TAP_GRID);
    float v[LONGEST_RUN] = {0};
    UNROLL for (int i = 0; i < VECTOR; ++i) {
        const int2 place = packed_place(vector % (VECTORS * WEIGHT_ROWS) * VECTOR + i);
        const uint k = unrounded_term(first_term_of(step) + place.y);
        const int filter = column % FILTER_TILES * TILE_FILTERS + place.x % TILE_FILTERS;
        // In a march, the first set of sums is the one that this tile completes, so its rows have the last tap.
        const int4 tap = halo_tap + folded_tap(k) + (MARCH_TAPS - 1 - place.x / TILE_FILTERS) * MARCH_AXIS;
        if (k < DEPTH) v[i] = packed_value(weight_at(weights, column / FILTER_TILES, filter, tap, k % CHANNELS));
#if QUANTIZED
        v[i] = weight_part(v[i], step % WEIGHT_PARTS);
#endif
    }
    return vector_of(v);
}

// Loads a step's weights with all the loaders: in the background where the device can, else at once.
INLINE void load_weights(const Launch *launch, uint id, Job job, int step, local uint4 *vectors) {
    const size_t first = first_weight_vector(job, step);
#if WEIGHTS == WEIGHTS_RAW
    NO_UNROLL for (uint i = id; i < WEIGHT_VECTORS; i += LOADERS)
        vectors[i] = pack_vector(launch->weights, first + i);
#else
    global const uint4 *packed = (global const uint4 *)launch->weights + first + id;
    UNROLL for (int i = 0; i < LOADER_WEIGHTS; ++i) {
        if ((i + 1) * LOADERS > WEIGHT_VECTORS && id + i * LOADERS >= WEIGHT_VECTORS) continue;
        if (PTX)
            copy_async(vectors + id + i * LOADERS, packed + i * LOADERS, 16, true);
        else
            vectors[id + i * LOADERS] = packed[i * LOADERS];
    }
#endif
}

#if IN_RING
INLINE bool copy_weights(const Launch *launch, uint id, Job job, int step, local uint4 *weights,
                         local mbarrier *filled) {
    global const uint4 *packed = (global const uint4 *)launch->weights + first_weight_vector(job, step);
    if (WEIGHTS != WEIGHTS_RAW && id == 0) copy_bulk(weights, packed, WEIGHT_VECTORS * 16, filled);
    return WEIGHTS != WEIGHTS_RAW;
}
#endif

kernel void pack_weights(TENSOR(const element, weights), TENSOR(uint4, packed)) {
    const size_t index = get_global_id(0);
    if (index < PACKED_VECTORS) packed[index] = pack_vector(weights + weights_offset, index);
#if !QUANTIZED
    if (index >= PACKED_VECTORS && MERGED > 1)
        copy_plain_weight(weights + weights_offset, (global element *)(packed + PACKED_VECTORS),
                          index - PACKED_VECTORS);
#endif
}
