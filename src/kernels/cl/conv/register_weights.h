// The weights of register.cl, in the order in which a work-item reads them.
//
// A step has K0 x N0 weights of one column for each of its taps, as [product][filter][term of the product], padded
// to whole vectors. The vectors of LANES neighbouring columns are interleaved:
// [block of columns][visit][step][tap][vector][lane]. An image holds the same vectors, one to a texel, in rows of
// IMAGE_WIDTH that end where a step does.
#pragma once

#include "conv/addressing.h"
#include "conv/launch.h"
#include "conv/register_products.h"

#pragma parameter int LANES
#pragma parameter int TEAM   // A column takes its steps in the order step ^ column % TEAM; see register_separable.cl
#pragma parameter bool FLAT  // Whether all MATRIX_DEPTH terms are one visit, instead of one for each tap
#pragma parameter int WEIGHT_RUN      // The neighbouring channels of the user's weights that one load can take
#pragma parameter int IMAGE_WIDTH     // In texels
#pragma parameter bool IMAGE_IS_VIEW  // Of a buffer

#define FILTER_TILES CEIL_DIV(FILTERS, N0)

// A work-item's visits along each axis, and the terms of each of their taps.
#define VISITS (FLAT ? (int4)1 : (int4)(KERNEL_X / STEP_TAPS, KERNEL_Y, KERNEL_Z, 1))
#define TERMS (FLAT ? MATRIX_DEPTH : CHANNELS)

#define TAP_VECTORS CEIL_DIV(K0 *N0, VECTOR)
#define STEP_VECTORS (STEP_TAPS * TAP_VECTORS)
#define VISIT_STEPS CEIL_DIV(TERMS, K0)
#define WHOLE_STEPS (TERMS / K0)
#define COLUMN_STEPS ((FLAT ? 1 : TAPS / STEP_TAPS) * VISIT_STEPS)

#if QUANTIZED
// Weights less a zero point that is off centre do not fit in signed bytes. So a filter's are all packed smaller by this
// offset, which brings them, and zero too, within -128 to 127. To make up for it, a work-item also adds up the inputs
// under each pixel's window, in `windows`, and adds that sum times the offset to the result.
INLINE int weight_offset(int filter) {
    return WEIGHT_PARTS > 1 ? (SIGNED_WEIGHTS ? 0 : 128) - weight_zero(min(filter, DST_C - 1)) : 0;
}
#define packed_weight(weight, filter) ((element)((int)(weight) - weight_offset(filter)))
#else
#define packed_weight(weight, filter) to_element(weight)
#endif

// The index-th weight of a column's step, from the user's tensor; zero in the padding.
INLINE element step_weight(global const element *weights, int column, int step, int index) {
    const int tap = step / VISIT_STEPS * STEP_TAPS + index / (TAP_VECTORS * VECTOR), i = index % (TAP_VECTORS * VECTOR);
    const int term = step % VISIT_STEPS * K0 + i / (N0 * PER_PRODUCT) * PER_PRODUCT + i % PER_PRODUCT,
              k = tap * TERMS + term;
    const int group = column / FILTER_TILES, filter = column % FILTER_TILES * N0 + i / PER_PRODUCT % N0;
    const bool real = i < K0 * N0 && term < TERMS && k < DEPTH && group < GROUPS;
    return packed_weight(real ? weight_at(weights, group, filter, folded_tap(k), k % CHANNELS) : 0,
                         group * FILTERS + filter);
}

// Steps are numbered through all the blocks of columns.
INLINE uint first_step(int column, int4 visit) {
    return (uint)column / LANES * COLUMN_STEPS + ravel(visit, VISITS) * VISIT_STEPS;
}

// From the end of a visit's whole steps to the first step of the visit that lies `move` after it.
INLINE int skipped_steps(int4 move) { return ravel(move, VISITS) * VISIT_STEPS - WHOLE_STEPS; }

#if WEIGHTS == WEIGHTS_IMAGE
#define IMAGE_PARAMETER , read_only image2d_t image
#define IMAGE_ARGUMENT , image

#define ROW_STEPS (IMAGE_WIDTH / (STEP_VECTORS * LANES))
INLINE int2 texel_of(uint step, int vector, int lane) {
    return (int2)((int)(step % ROW_STEPS * STEP_VECTORS + vector) * LANES + lane, (int)(step / ROW_STEPS));
}
#else
#define IMAGE_PARAMETER
#define IMAGE_ARGUMENT
#endif

// seek_weights finds a column's weights for a visit, each step lies WEIGHTS_STEP elements after the last, and
// next_visit_weights passes over skipped_steps. One tap of a step is TAP_RUNS runs. TERM_OF is the first term in one,
// and WEIGHT_IN picks a weight from them all.
#if WEIGHTS == WEIGHTS_RAW
#define WEIGHTS_STEP ((offset_t)K0 * WEIGHT_STEP_C)
#define TAP_RUNS (K0 / WEIGHT_RUN * N0)
#define TERM_OF(run) ((run) / N0 * WEIGHT_RUN)
#define WEIGHT_IN(runs, k, f) element_at(runs[(k) / WEIGHT_RUN * N0 + (f)], (k) % WEIGHT_RUN)

INLINE global const element *seek_weights(global const element *weights, int column, int4 visit) {
    visit.w = column / FILTER_TILES * FILTERS + column % FILTER_TILES * N0;
    return weights + OFFSET(WEIGHT, visit);
}

INLINE global const element *next_visit_weights(global const element *weights, int4 move) {
    return weights + (OFFSET(WEIGHT, move) - WHOLE_STEPS * WEIGHTS_STEP);
}

// Filters beyond the last repeat it.
INLINE Run fetch_weights(global const element *weights, int column, uint step, int tap, int run) {
    const int filter = FILTERS % N0 ? min(run % N0, FILTERS - 1 - column % FILTER_TILES * N0) : run % N0;
    const offset_t offset = OFFSET(WEIGHT, (int4)(tap, 0, 0, filter)) + (offset_t)TERM_OF(run) * WEIGHT_STEP_C;
    return fetch_run(weights + offset, WEIGHT_RUN, true);
}
#else
#define WEIGHTS_STEP (STEP_VECTORS * LANES * VECTOR)
#define TAP_RUNS TAP_VECTORS
#define TERM_OF(run) ((run) * VECTOR / (N0 * PER_PRODUCT) * PER_PRODUCT)
#if QUANTIZED
#define WEIGHT_IN(runs, k, f) (int)run_word(runs[((k) * N0 + (f)) / 4], ((k) * N0 + (f)) % 4)
#else
#define WEIGHT_IN(runs, k, f) element_at(runs[((k) * N0 + (f)) / VECTOR], ((k) * N0 + (f)) % VECTOR)
#endif

INLINE global const element *seek_weights(global const element *weights, int column, int4 visit) {
    const index_t vector = (index_t)first_step(column, visit) * STEP_VECTORS * LANES + (uint)column % LANES;
    return (global const element *)((global const uint4 *)weights + vector);
}

INLINE global const element *next_visit_weights(global const element *weights, int4 move) {
    return (global const element *)((global const uint4 *)weights +
                                    (offset_t)skipped_steps(move) * STEP_VECTORS * LANES);
}

ALWAYS_INLINE Run fetch_weights(global const element *weights, int column, uint step, int tap,
                                int run IMAGE_PARAMETER) {
#if WEIGHTS == WEIGHTS_IMAGE
    return read_imageui(image, texel_of(step, tap * TAP_VECTORS + run, (uint)column % LANES));
#else
    return ((global const uint4 *)weights)[(tap * TAP_VECTORS + run) * LANES];
#endif
}
#endif

// Those of the first `count` channels, a constant.
ALWAYS_INLINE void load_weights(Run runs[TAP_RUNS], global const element *weights, int column, uint step, int tap,
                                int count IMAGE_PARAMETER) {
    UNROLL for (int i = 0; i < TAP_RUNS; ++i)
        runs[i] = TERM_OF(i) < count ? fetch_weights(weights, column, step, tap, i IMAGE_ARGUMENT) : 0;
}

INLINE Factors weights_of(const Run runs[TAP_RUNS], int k) {
#define FILTER(f) WEIGHT_IN(runs, k, f)
    return to_factors((Elements)(LIST(N0, FILTER)));
}

// An image that is a view of a buffer is filled through that buffer.
#define WRITES_IMAGE (WEIGHTS == WEIGHTS_IMAGE && !IMAGE_IS_VIEW)
#if WRITES_IMAGE
#define PACKED_PARAMETER write_only image2d_t packed
#else
#define PACKED_PARAMETER TENSOR(uint4, packed)
#endif

// A work-item writes one vector. NVIDIA's compiler gets step_weight's divisions wrong in a loop over them.
kernel void pack_weights(TENSOR(const element, weights), PACKED_PARAMETER) {
    const size_t item = get_global_id(0), row = item / (STEP_VECTORS * LANES);
    if (row >= (size_t)COLUMNS / LANES * COLUMN_STEPS) return;
    const int lane = item % LANES, c = item / LANES % STEP_VECTORS;
    const int column = row / COLUMN_STEPS * LANES + lane, step = row % COLUMN_STEPS;
#define WEIGHT(i) step_weight(weights + weights_offset, column, step ^ (lane & (TEAM - 1)), c * VECTOR + i)
    const uint4 vector = as_uint4((VECTOR_OF(ELEMENT_SCALAR, VECTOR))(LIST(VECTOR, WEIGHT)));
#if WRITES_IMAGE
    write_imageui(packed, texel_of(row, c, lane), vector);
#else
    packed[item] = vector;
#endif
}
