// Convolution in register tiles, with no local memory and no barrier: for mobile GPUs, CPUs and small groups.
//
// A work-item computes a tile of M0 pixels for a column of N0 filters. It *visits* each row of the kernel, finds its
// pixels' inputs once, and then takes *steps* of K0 channels. A step goes through the row's taps, and multiplies
// M0 x K0 inputs by K0 x N0 weights for each. Where the pixels lie along x, the inputs slide through registers:
//
//     tap 0    a b c d
//     tap 1      b c d e       Only e is loaded.
//     tap 2        c d e f
//
// With a stride of two, the even taps slide and then the odd ones: two PHASES. Where nothing would slide, or a row is
// too long to unroll, a visit is a single tap.
//
// LANES neighbouring work-items take neighbouring columns of one tile: they read the same inputs, and one run of
// weights. PATCH tiles follow, which find those weights in the cache, and then the next columns.
#pragma parameter int PATCH, SWEEP
#pragma parameter bool HOLDS_WEIGHTS  // Whether a tap's weights stay in registers while its inputs pass, or the reverse

#include "conv/epilogue.h"
#include "conv/register_inputs.h"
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

INLINE offset_t find_output(const Launch *launch, offset_t tile, int m) {
#if BOXED
    return output_offset(launch, BOX_CORNER(tile) + in_box(m));
#else
    return nth_output_offset(launch, tile * M0 + m);
#endif
}

// A step's taps are taken phase by phase, the longer phases first.
INLINE int tap_at(int turn) {
    const int long_phases = STEP_TAPS % PHASES, short_length = STEP_TAPS / PHASES;
    const bool is_long = turn < long_phases * (short_length + 1);
    const int length = short_length + is_long, place = is_long ? turn : turn - long_phases;
    return place / length + place % length * PHASES;
}

// ADD_STEP adds the products of a step's first `count` channels. It is a macro since it may read an image. Compilers
// for mobile GPUs mostly keep the order that is written, so that decides which operand takes registers throughout.
#define LOAD_WEIGHTS(turn) load_weights(filters, weights, column, step, tap_at(turn), count IMAGE_ARGUMENT)
#if HOLDS_WEIGHTS
LARGE_INLINE Factors add_pixel(Factors products, int *window, const Factors weights[STEP_PRODUCTS],
                               global const char *base, Input pixel, int count) {
    Run inputs[INPUT_RUNS];
    load_pixel(inputs, base, pixel, count);
    *window = add_to_window(*window, inputs, count);
#define ADD_CHANNEL(k) products = add_product(products, weights[k], inputs, k, count)
    LIST(STEP_PRODUCTS, ADD_CHANNEL);
    return products;
}

LARGE_INLINE void add_pixels(Factors products[M0], int windows[M0], const Run filters[TAP_RUNS],
                             global const char *base, const Input pixels[M0], int count) {
    Factors weights[STEP_PRODUCTS];
#define CONVERT(k) weights[k] = weights_of(filters, k)
    LIST(STEP_PRODUCTS, CONVERT);
#define ADD_PIXEL(m) products[m] = add_pixel(products[m], windows + m, weights, base, pixels[m], count)
    LIST(M0, ADD_PIXEL);
}

#define ADD_STEP           \
    Run filters[TAP_RUNS]; \
    LOAD_WEIGHTS(0), add_pixels(products, windows, filters, base, pixels[0], count)
#else
LARGE_INLINE void add_channel(Factors products[M0], Factors weights, Run inputs[M0][INPUT_RUNS], int k, int count) {
#define ADD_PIXEL(m) products[m] = add_product(products[m], weights, inputs[m], k, count)
    LIST(M0, ADD_PIXEL);
}

LARGE_INLINE void add_channels(Factors products[M0], int windows[M0], const Run filters[TAP_RUNS],
                               Run inputs[M0][INPUT_RUNS], int count) {
#define ADD_CHANNEL(k) add_channel(products, weights_of(filters, k), inputs, k, count)
    LIST(STEP_PRODUCTS, ADD_CHANNEL);
#define ADD_TO_WINDOW(m) windows[m] = add_to_window(windows[m], inputs[m], count)
    LIST(M0, ADD_TO_WINDOW);
}

#define ADD_TAP(turn)                                                                           \
    load_inputs(inputs, base, pixels[turn], tap_at(turn) >= PHASES, count), LOAD_WEIGHTS(turn), \
        add_channels(products, windows, filters, inputs, count)
#define ADD_STEP                                   \
    Run inputs[M0][INPUT_RUNS], filters[TAP_RUNS]; \
    LIST(STEP_TAPS, ADD_TAP)
#endif

#define BEGIN_PRODUCTS(m) products[m] = begin_products(sums[m])
#define END_PRODUCTS(m) sums[m] = end_products(sums[m], products[m])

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

kernel ANY_WORK_GROUP void convolve(LAUNCH_PARAMETERS IMAGE_PARAMETER) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_tile(&launch, &tile, &column)) return;
    const int group = GROUPS == 1 ? 0 : column / FILTER_TILES, first_filter = (column - group * FILTER_TILES) * N0;

    Sums sums[M0];
    Factors products[M0];
    int windows[M0];
    const Sums biases = column_biases(&launch, group, first_filter);
    UNROLL for (int m = 0; m < M0; ++m)
        sums[m] = biases, windows[m] = 0;

    NO_UNROLL for (int z = 0; z < VISITS.z; ++z) {
        NO_UNROLL for (int y = 0; y < VISITS.y; ++y) {
            NO_UNROLL for (int x = 0; x < VISITS.x; ++x) {
                const int4 visit = (int4)(x, y, z, 0);
                if (SKIPS_PADDING && is_all_padding(tile, visit)) continue;
                Input pixels[STEP_TAPS][M0];
#define FIND_INPUTS(turn) find_inputs(pixels[turn], &launch, tile, group, visit, tap_at(turn))
                LIST(STEP_TAPS, FIND_INPUTS);
                global const char *base = (global const char *)(launch.src + find_base(&launch, tile, group, visit));
                global const element *weights = seek_weights(launch.weights, column, visit);
                // Mesa would unroll a loop that starts at a constant, and run out of registers.
                uint step = first_step(column, visit);
                NO_UNROLL for (const uint end = step + TERMS / K0; step != end;) {
                    const uint stop = min(step + SUM_STEPS, end);
                    LIST(M0, BEGIN_PRODUCTS);
                    do {  // Once, but for half products
                        const int count = K0;
                        ADD_STEP;
                        base += (ptrdiff_t)K0 * CHANNEL_STEP * ELEMENT_BYTES, weights += WEIGHTS_STEP;
                    } while (++step != stop && SUM_STEPS > 1);
                    LIST(M0, END_PRODUCTS);
                }
#if TERMS % K0
                const int count = TERMS % K0;
                LIST(M0, BEGIN_PRODUCTS);
                ADD_STEP;
                LIST(M0, END_PRODUCTS);
#endif
            }
        }
    }

    Floats results[M0];
#define SCALE_PIXEL(m) results[m] = scale_pixel(&launch, group, first_filter, sums[m], windows[m])
    LIST(M0, SCALE_PIXEL);
    if (HAS_BLENDING_PASS) finish_tile(&launch, 0, tile, group, first_filter, results);
    finish_tile(&launch, STORING_PASS, tile, group, first_filter, results);
}
