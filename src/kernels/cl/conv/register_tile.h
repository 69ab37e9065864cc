// Which outputs a register tile has, what its sums start as, and how they are stored. register.cl has the order of
// tiles.
#pragma once

#pragma parameter int PATCH, COLUMNS_AT_ONCE  // See claim_tile
#pragma parameter axes BOX
#pragma parameter bool BOXED  // Whether a tile is a box of outputs along one axis, and not a run of them

#include "conv/epilogue.h"
#include "conv/register_weights.h"
#include "digits.h"

// Finds the job of a work-item, or returns false if it has none. From fastest to slowest, work-items go through LANES
// columns, PATCH tiles, the rest of a set of COLUMNS_AT_ONCE columns, the rest of the tiles, and the other sets. So
// only one set's weights need to be in the cache at a time.
INLINE bool claim_tile(const Launch *launch, size_t number, offset_t *tile, int *column) {
    if (number >= (size_t)launch->tiles * COLUMNS) return false;
    index_t item = number;
    const index_t tiles = launch->tiles, lane = take_digit(&item, LANES);
    const index_t set = COLUMNS_AT_ONCE == COLUMNS ? 0 : item / (tiles * (COLUMNS_AT_ONCE / LANES));
    item -= set * tiles * (COLUMNS_AT_ONCE / LANES);
    index_t place = take_digit(&item, PATCH * (COLUMNS_AT_ONCE / LANES));
    *tile = launch->first_tile + item * PATCH + take_digit(&place, MIN(PATCH, tiles - item * PATCH));
    *column = set * COLUMNS_AT_ONCE + place * LANES + lane;
    return *column < GROUPS * FILTER_TILES;
}

// The m-th pixel of a box, from its corner.
INLINE int4 in_box(int m) { return unravel(m, XYZN(BOX)); }

// A tile that would overhang dst *steps back* over its neighbour instead, and stores only its own outputs. Its inputs
// then lie as those of any other tile, which spares a register for each. One that is larger than dst still overhangs.
#ifndef STEPS_BACK
#define STEPS_BACK true
#endif
#define LAST_BOX(A) MAX(DST_##A - BOX_##A, 0)
#define BOX_START(A, at) \
    (STEPS_BACK && BOX_##A > 1 && (VARIES(DST_##A) || DST_##A % BOX_##A) ? min(at, LAST_BOX(A)) : at)

INLINE int4 corner_of(offset_t tile) {
    const int4 at = BOX_CORNER(tile);
    return (int4)(BOX_START(X, at.x), BOX_START(Y, at.y), BOX_START(Z, at.z), BOX_START(N, at.w));
}

// The same for a run of pixels. An im2col matrix has room for a tile after its first row.
INLINE offset_t first_pixel(const Launch *launch, offset_t tile) {
    const offset_t least = ADDRESSING == ADDRESS_MATRIX ? launch->first_row : 0;
    return PIXELS % M0 ? min(tile * M0, max((offset_t)(PIXELS - M0), least)) : tile * M0;
}

INLINE offset_t find_output(const Launch *launch, offset_t tile, int m) {
#if BOXED
    const int4 back = BOX_CORNER(tile) - corner_of(tile);
    return m < back.x + back.y + back.z + back.w ? NOWHERE : output_offset(launch, corner_of(tile) + in_box(m));
#else
    const offset_t pixel = first_pixel(launch, tile) + m;
    return pixel < tile * M0 ? NOWHERE : nth_output_offset(launch, pixel);
#endif
}

#define BIAS_RUN MIN(N0, VECTOR)

INLINE Sums column_biases(const Launch *launch, int group, int first_filter) {
    accumulator biases[N0];
    UNROLL for (int f = 0; f < N0; f += BIAS_RUN)
        initial_sums(biases + f, launch, group, first_filter + f, BIAS_RUN);
#define BIAS(f) biases[f]
    return (Sums)(LIST(N0, BIAS));
}

// One pixel's sums as the epilogue takes them.
LARGE_INLINE Floats scale_pixel(const Launch *launch, int group, int first_filter, Sums sums, int window) {
#if QUANTIZED
    float scales[N0];
    int totals[N0];
    load_scales(scales, launch, group, first_filter, N0);
    SPREAD(N0, totals, sums);
#define SCALE(f) scaled(totals[f] + (uint)window * weight_offset(group * FILTERS + first_filter + f), scales[f])
    return (Floats)(LIST(N0, SCALE));
#else
    return sums;
#endif
}

// One pass of the epilogue, for one pixel.
LARGE_INLINE Floats finish_pixel(const Launch *launch, int pass, Outputs place, Floats sums) {
    float values[N0];
    SPREAD(N0, values, sums);
    finish_sums(launch, pass, place, values);
#define VALUE(f) values[f]
    return (Floats)(LIST(N0, VALUE));
}

LARGE_INLINE void finish_tile(const Launch *launch, int pass, offset_t tile, int group, int first_filter,
                              Floats sums[M0]) {
#define FINISH(m)                                                                                              \
    sums[m] = finish_pixel(                                                                                    \
        launch, pass,                                                                                          \
        (Outputs){find_output(launch, tile, m), group * FILTERS + first_filter, (group + 1) * FILTERS, N0, 0}, \
        sums[m])
    LIST(M0, FINISH);
}

LARGE_INLINE void store_tile(const Launch *launch, offset_t tile, int group, int first_filter, const Sums sums[M0],
                             const int windows[M0]) {
    Floats results[M0];
#define SCALE_PIXEL(m) results[m] = scale_pixel(launch, group, first_filter, sums[m], windows[m])
    LIST(M0, SCALE_PIXEL);
    if (HAS_BLENDING_PASS) finish_tile(launch, 0, tile, group, first_filter, results);
    finish_tile(launch, STORING_PASS, tile, group, first_filter, results);
}
