// Convolution in register tiles, with no local memory and no barrier: for mobile GPUs, CPUs and small groups.
//
// A work-item computes a tile of M0 pixels for a column of N0 filters. For each tap it finds its pixels' inputs once,
// and then only steps pointers, K0 channels at a time. Unless a table scatters them, the pixels lie constant distances
// apart, so one pointer serves them all.
//
// LANES neighbouring work-items take neighbouring columns of one tile: they read the same inputs, and one run of
// weights. PATCH tiles follow, which find those weights in the cache, and then the next columns.
#include "conv/epilogue.h"
#include "conv/register_weights.h"
#include "digits.h"

// Columns are finished SWEEP at a time, for all tiles. Returns false for a work-item that has nothing to do.
INLINE bool claim_tile(const Launch *launch, offset_t *tile, int *column) {
    if (get_global_id(0) >= (size_t)launch->tiles * COLUMNS) return false;
    index_t item = get_global_id(0);
    const index_t tiles = launch->tiles, lane = take_digit(&item, LANES);
    const index_t sweep = SWEEP == COLUMNS ? 0 : item / (tiles * (SWEEP / LANES));
    item -= sweep * tiles * (SWEEP / LANES);
    index_t place = take_digit(&item, PATCH * (SWEEP / LANES));
    *tile = launch->first_tile + item * PATCH + take_digit(&place, MIN(PATCH, tiles - item * PATCH));
    *column = sweep * SWEEP + place * LANES + lane;
    return *column < GROUPS * FILTER_TILES;
}

#if BOXED
// The m-th pixel of a box, from its corner.
INLINE int4 in_box(int m) { return unravel(m, XYZN(BOX)); }

// Whether a tap can leave the input along an axis: into the padding, or where the last box overhangs.
#define MAY_LEAVE(A) (MAY_MISS(A) || DST_##A % BOX_##A != 0)
#endif

// Points at the first channel of pixel m's input under a tap. Returns false where that input is zero.
INLINE bool find_input(global const element **input, const Launch *launch, offset_t tile, int m, int group, int4 tap) {
#if BOXED
    const int4 first = first_input(BOX_CORNER(tile)) + tap * XYZ(DILATION, 0), step = in_box(m) * XYZ(STRIDE, 1);
    const int4 at = first + step;
    *input = launch->src + origin_at(first, group, true).offset + OFFSET(SRC, step);
    return (!MAY_LEAVE(X) | within(at.x, SRC_X)) & (!MAY_LEAVE(Y) | within(at.y, SRC_Y)) &
           (!MAY_LEAVE(Z) | within(at.z, SRC_Z)) & (DST_N % BOX_N == 0 | at.w < SRC_N);
#elif ADDRESSING == ADDRESS_TABLE
    offset_t offset;
    const Term term = term_at(ravel(tap, XYZ(KERNEL, 1)) * CHANNELS);
    const bool present = reach(nth_origin(tile * M0 + m, group, 0), term, launch->table, &offset);
    *input = launch->src + offset;
    return present;
#else
    const offset_t step = ADDRESSING == ADDRESS_MATRIX ? GROUPS * MATRIX_DEPTH : SRC_PIXEL_STEP;
    *input = launch->src + nth_origin(tile * M0, group, launch->first_row).offset + m * step +
             ravel(tap, XYZ(KERNEL, 1)) * CHANNELS;
    return PIXELS % M0 == 0 || tile * M0 + m < PIXELS;
#endif
}

INLINE offset_t find_output(const Launch *launch, offset_t tile, int m) {
#if BOXED
    return output_offset(launch, BOX_CORNER(tile) + in_box(m));
#else
    return nth_output_offset(launch, tile * M0 + m);
#endif
}

// What a work-item reads under one tap. The values of a pixel that is not present stay zero from step to step.
typedef struct {
    global const element *next[M0];
    bool present[M0];
    element values[M0][K0];
} Inputs;

INLINE void open_inputs(Inputs *inputs, const Launch *launch, offset_t tile, int group, int4 tap) {
    UNROLL for (int m = 0; m < M0; ++m) {
        inputs->present[m] = find_input(inputs->next + m, launch, tile, m, group, tap);
        UNROLL for (int k = 0; k < K0; ++k)
            inputs->values[m][k] = 0;
    }
}

#if HALF_PRODUCTS
// Fast math: the products of one step are summed in F16, at twice the rate, and only the steps in F32.
INLINE void multiply(float sums[M0][N0], const Inputs *inputs, const element *filters, int count) {
    UNROLL for (int f = 0; f < N0; f += 4) {
        UNROLL for (int m = 0; m < M0; ++m) {
            half4 part = as_half4(vload4(0, filters + f)) * as_half(inputs->values[m][0]);
            UNROLL for (int k = 1; k < K0; ++k)
                if (k < count) part += as_half4(vload4(0, filters + k * N0 + f)) * as_half(inputs->values[m][k]);
            vstore4(vload4(0, sums[m] + f) + convert_float4(part), 0, sums[m] + f);
        }
    }
}
#elif SIMD
// A CPU's compiler makes SIMD code only of vector types.
#if ELEMENT_BYTES == 2
#define LOAD_FLOATS(count, from) vload_half##count(0, (private const half *)(from))
#else
#define LOAD_FLOATS(count, from) vload##count(0, from)
#endif

INLINE void multiply(float sums[M0][N0], const Inputs *inputs, const element *filters, int count) {
    float values[M0][K0];
    UNROLL for (int m = 0; m < M0; ++m) {
        UNROLL for (int k = 0; k < K0 / 8 * 8; k += 8)
            vstore8(LOAD_FLOATS(8, inputs->values[m] + k), 0, values[m] + k);
        UNROLL for (int k = K0 / 8 * 8; k < K0; ++k)
            values[m][k] = to_float(inputs->values[m][k]);
    }
    UNROLL for (int k = 0; k < K0; ++k) {
        if (k >= count) break;
        const float16 row = LOAD_FLOATS(16, filters + k * N0);
        UNROLL for (int m = 0; m < M0; ++m)
            vstore16(vload16(0, sums[m]) + row * values[m][k], 0, sums[m]);
    }
}
#else
INLINE void multiply(float sums[M0][N0], const Inputs *inputs, const element *filters, int count) {
    UNROLL for (int k = 0; k < K0; ++k) {
        if (k >= count) break;
        UNROLL for (int m = 0; m < M0; ++m) {
            UNROLL for (int f = 0; f < N0; ++f)
                sums[m][f] += to_float(filters[k * N0 + f]) * to_float(inputs->values[m][k]);
        }
    }
}
#endif

INLINE void add_step(float sums[M0][N0], Inputs *inputs, Cursor *weights, int count IMAGE_PARAMETER) {
    UNROLL for (int m = 0; m < M0; ++m) {
        if (inputs->present[m]) load_channels(inputs->values[m], inputs->next[m], count, CHANNEL_STEP, INPUT_RUN);
        inputs->next[m] += (offset_t)K0 * CHANNEL_STEP;
    }
    element filters[STEP_CELLS * CELL];
    take_step(filters, weights, count IMAGE_ARGUMENT);
    multiply(sums, inputs, filters, count);
}

kernel void convolve(LAUNCH_PARAMETERS IMAGE_PARAMETER) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_tile(&launch, &tile, &column)) return;
    const int group = column / FILTER_TILES, first_filter = column % FILTER_TILES * N0;

    float sums[M0][N0];
    UNROLL for (int f = 0; f < N0; ++f) {
        const float bias = initial_sum(&launch, group, first_filter + f);
        UNROLL for (int m = 0; m < M0; ++m)
            sums[m][f] = bias;
    }

    Cursor cursor = first_step(launch.weights, column);
    NO_UNROLL for (int z = 0; z < VISITED(Z); ++z) {
        NO_UNROLL for (int y = 0; y < VISITED(Y); ++y) {
#pragma unroll TAPS_AHEAD
            for (int x = 0; x < VISITED(X); ++x) {
                const int4 tap = (int4)(x, y, z, 0);
                begin_tap(&cursor, tap);
                Inputs inputs;
                open_inputs(&inputs, &launch, tile, group, tap);
                NO_UNROLL for (int step = 0; step < TERMS / K0; ++step)
                    add_step(sums, &inputs, &cursor, K0 IMAGE_ARGUMENT);
                if (TERMS % K0 > 0) add_step(sums, &inputs, &cursor, TERMS % K0 IMAGE_ARGUMENT);
            }
        }
    }

    FOR_EACH_PASS (pass) {
        UNROLL for (int m = 0; m < M0; ++m) {
            const Outputs place = {find_output(&launch, tile, m), group * FILTERS + first_filter, (group + 1) * FILTERS,
                                   N0};
            finish_sums(&launch, pass, place, sums[m]);
        }
    }
}
