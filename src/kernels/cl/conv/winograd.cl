// Winograd convolution along x and y: with a 3x3 kernel, a tile of 4 x 4 outputs takes 36 products for each channel
// instead of 144.
//
// Inputs and filters are turned into values at 6 x 6 points. Each point is then one group of an ordinary F32
// convolution, which keeps the taps along z, and its results are turned back. With dilation, a tile's outputs lie that
// far apart. Each CHUNK of tiles takes three launches, of which the second is another program's:
//
//     src --transform_inputs--> POINTS_IN --the products--> POINTS_OUT --convolve--> dst
//
// The products go through the tiles forwards, and both transforms backwards. So each launch starts with what the last
// left in the cache.
//
// A group's channels are cut into runs of RUN, as run_start says. The points of each run have RUN places to themselves,
// and zeros may follow, so that all accesses to points are wide and aligned whatever the number of channels.
//
// A work-item makes a *band* of rows of one transformed tile, for one run. For a single channel, that is the whole
// tile. Four channels, as a mobile GPU loads them, leave registers for one row, which needs three to five of the six.
#pragma parameter int RUN
#pragma parameter int CHANNEL_PLACES, FILTER_PLACES  // Those of one group
#pragma parameter int CHUNK                          // The tiles of one launch
#pragma parameter int BLOCK                          // See item_in_block
#pragma parameter int PEAKS_AT, POINTS_IN_AT         // In the workspace, in words. POINTS_OUT comes first
#pragma parameter axes POINTS_IN_STEP, POINTS_OUT_STEP
#pragma varying int CHUNK, BLOCK, PEAKS_AT, POINTS_IN_AT
#pragma varying axes POINTS_IN_STEP, POINTS_OUT_STEP
#pragma varying xyz TILES

#include "conv/plain.h"
#include "conv/winograd_matrices.h"
#include "conv/winograd_peaks.h"

#define WHOLE_TILES (RUN == 1)
#define BAND(rows) (WHOLE_TILES ? rows : 1)
#define BANDS(rows) (WHOLE_TILES ? 1 : rows)

typedef float Row[POINTS_X][RUN];

// Zeros are left out, since a compiler must multiply by them.
INLINE void add_multiple(float *sums, float factor, const float *values) {
    UNROLL for (int c = 0; c < RUN; ++c)
        if (factor != 0) sums[c] += factor * values[c];
}

// Whether a band that starts at row `first` depends on row y.
INLINE bool needs_row(Transform transform, int first, int y) {
    return WHOLE_TILES || coefficient(transform, KERNEL_Y, first, y) != 0;
}

INLINE void clear_run(float *values) {
    UNROLL for (int c = 0; c < RUN; ++c)
        values[c] = 0;
}

INLINE void clear_row(Row row) {
#define CLEAR_RUN(i) clear_run(row[i])
    UNROLLED(POINTS_X, CLEAR_RUN);
}

INLINE void add_row_multiple(Row sums, float factor, Row row) {
#define ADD_MULTIPLE(i) add_multiple(sums[i], factor, row[i])
    UNROLLED(POINTS_X, ADD_MULTIPLE);
}

// The transform along y, one row at a time. A band of one row has no registers to spare for another, so it takes each
// point as soon as that is loaded, and add_row does nothing.
INLINE void add_point(Row band[], Transform transform, int first, int y, int x, Row row) {
    if (!WHOLE_TILES) add_multiple(band[0][x], coefficient(transform, KERNEL_Y, first, y), row[x]);
}

LARGE_INLINE void add_row(Row band[], Transform transform, int rows, int y, Row row) {
#define ADD_TO_BAND(r) (r < rows ? add_row_multiple(band[r], coefficient(transform, KERNEL_Y, r, y), row) : (void)0)
    if (WHOLE_TILES) UNROLLED(BAND(POINTS_Y), ADD_TO_BAND);
}

// Value `to` of a row's transform along x.
LARGE_INLINE void transform_along_x(float *sums, Transform transform, int to, Row row) {
    clear_run(sums);
#define ADD_POINT(i) add_multiple(sums, coefficient(transform, KERNEL_X, to, i), row[i])
    UNROLLED(POINTS_X, ADD_POINT);
}

// The channel whose points lie at a place of its group; `channels` if there is none.
INLINE int channel_at(int place, int channels) {
    return place < ROUND_UP(channels, RUN) ? run_start(place / RUN, RUN, channels) + place % RUN : channels;
}

// Writes [point][group][filter's place][z][channel's place]. A channel that lies in two runs counts only in the first.
kernel void transform_filters(TENSOR(const element, weights), global float *points) {
    const size_t item = get_global_id(0), count = (size_t)GROUPS * FILTER_PLACES * KERNEL_Z * CHANNEL_PLACES;
    if (item >= count) return;
    const int4 at = unravel(item, (int4)(CHANNEL_PLACES, KERNEL_Z, FILTER_PLACES, 1));
    const int filter = channel_at(at.z, FILTERS), channel = channel_at(at.x, CHANNELS);
    const bool repeated = channel < at.x / RUN * RUN;
    float rows[KERNEL_Y][POINTS_X] = {0};
    UNROLL for (int tap = 0; tap < KERNEL_Y * KERNEL_X; ++tap) {
        const int x = tap % KERNEL_X, y = tap / KERNEL_X;
        const float weight =
            repeated ? 0 : weight_at(weights + weights_offset, at.w, filter, (int4)(x, y, at.y, 0), channel);
        UNROLL for (int to = 0; to < POINTS_X; ++to)
            rows[y][to] += coefficient(TAPS_TO_POINTS, KERNEL_X, to, x) * weight;
    }
    UNROLL for (int point = 0; point < POINTS_Y * POINTS_X; ++point) {
        float sum = 0;
        UNROLL for (int y = 0; y < KERNEL_Y; ++y)
            sum += coefficient(TAPS_TO_POINTS, KERNEL_Y, point / POINTS_X, y) * rows[y][point % POINTS_X];
        points[point * count + item] = sum;
    }
}

// The points form volumes whose x is the tile, whose y is the plane, and whose channels are [point][group][place].
#define IN_AT(x, y, place) (((offset_t)((y) * POINTS_X + (x)) * GROUPS * CHANNEL_PLACES + (place)) * POINTS_IN_STEP_C)
#define OUT_AT(x, y, place) (((offset_t)((y) * POINTS_X + (x)) * GROUPS * FILTER_PLACES + (place)) * POINTS_OUT_STEP_C)

// One plane of one tile, and which of that plane's jobs a work-item has.
typedef struct {
    int tile, z, job;
} Item;

// The index-th work-item of a block of BLOCK planes with `jobs` each. Neighbours share a plane if channels are last.
INLINE Item item_in_block(uint block, uint index, uint jobs) {
    if (POINTS_IN_STEP_C > 1) return (Item){block * CHUNK + index % CHUNK, index % BLOCK / CHUNK, index / BLOCK};
    const uint plane = block * BLOCK + index / jobs;
    return (Item){plane / SRC_Z, plane % SRC_Z, index % jobs};
}

LARGE_INLINE void add_input_row(Row band[], global const element *src, int4 corner, bool real, int first, int y) {
    if (!needs_row(INPUTS_TO_POINTS, first, y)) return;
    Row row;
#define INPUT_AT(i) (corner + from_corner(i, y))
#define LOAD_INPUT(i)                                                                                   \
    load_run_or(row[i], src + OFFSET(SRC, INPUT_AT(i)), RUN, inside(INPUT_AT(i), XYZN(SRC)) & real, 0), \
        add_point(band, INPUTS_TO_POINTS, first, y, i, row)
    UNROLLED(POINTS_X, LOAD_INPUT);
    add_row(band, INPUTS_TO_POINTS, BAND(POINTS_Y), y, row);
}

LARGE_INLINE void store_points(global float *points, Row row) {
    float point[RUN];
#define STORE_POINT(i) \
    transform_along_x(point, INPUTS_TO_POINTS, i, row), store_floats(points + IN_AT(i, 0, 0), point, RUN)
    UNROLLED(POINTS_X, STORE_POINT);
}

#define CLEAR_ROW(r) clear_row(band[r])

// Writes the volume POINTS_IN for CHUNK tiles. The last work-items of each block note its peaks instead, while its
// inputs are in the cache.
kernel ANY_WORK_GROUP void transform_inputs(TENSOR(const element, src), global float *workspace, long_t first_tile) {
    const uint runs = GROUPS * CHANNEL_PLACES / RUN, jobs = runs * BANDS(POINTS_Y), id = get_global_id(0);
    const uint blocks = CEIL_DIV(CHUNK * SRC_Z, BLOCK), block_items = BLOCK * (jobs + PLANE_PEAKS);
    if (id >= blocks * block_items) return;
    const uint block = blocks - 1 - id / block_items, index = id % block_items;
    const bool notes_peaks = index >= BLOCK * jobs;
    const Item item =
        notes_peaks ? item_in_block(block, index - BLOCK * jobs, PLANE_PEAKS) : item_in_block(block, index, jobs);
    if (item.tile >= CHUNK) return;
    const int tile = item.tile, run = item.job % runs, first = WHOLE_TILES ? 0 : item.job / runs;
    int4 corner = first_input(tile_corner(first_tile + tile, 0));
    corner.z = item.z;
    if (notes_peaks) {
        note_peak((global uint *)workspace + PEAKS_AT + ((offset_t)tile * SRC_Z + corner.z) * PLANE_WORDS,
                  src + src_offset, corner, item.job);
        return;
    }

    const uint place = run * RUN;
    const int channel = channel_at(place % CHANNEL_PLACES, CHANNELS);
    src += src_offset + (offset_t)(place / CHANNEL_PLACES * CHANNELS + channel) * SRC_STEP_C;
    Row band[BAND(POINTS_Y)];
    UNROLLED(BAND(POINTS_Y), CLEAR_ROW);
#define ADD_INPUT_ROW(r) add_input_row(band, src, corner, channel < CHANNELS, first, r)
    UNROLLED(POINTS_Y, ADD_INPUT_ROW);

    global float *points =
        workspace + POINTS_IN_AT + OFFSET(POINTS_IN, (int4)(tile, corner.z, 0, 0)) + IN_AT(0, first, place);
#define STORE_POINTS(r) store_points(points + IN_AT(0, r, 0), band[r])
    UNROLLED(BAND(POINTS_Y), STORE_POINTS);
}

kernel void pack_weights(TENSOR(const element, weights), TENSOR(element, packed)) {
    copy_plain_weight(weights + weights_offset, packed, get_global_id(0));
}

#define BAND_OUTPUTS (BAND(TILE_Y) * TILE_X)

// The transforms spread a NaN, an infinity or an outlier's rounding error over the whole tile. A band that one has
// reached is done again the plain way.
INLINE void redo_band(const Launch *launch, int4 corner, Outputs run) {
    NO_UNROLL for (int i = 0; i < BAND_OUTPUTS; ++i) {
        const int4 pixel = corner + from_corner(i % TILE_X, i / TILE_X);
        NO_UNROLL for (int filter = max(run.channel, (int)run.begin); filter < run.channel + RUN; ++filter) {
            const Outputs place = {output_offset(launch, pixel), filter, INT_MAX, 1};
            float sum = place.pixel_offset == NOWHERE ? 0 : plain_sum(launch, launch->weights, pixel, filter);
            FOR_EACH_PASS (pass) finish_sums(launch, pass, place, &sum);
        }
    }
}

LARGE_INLINE void add_point_row(Row band[], global const float *points, int first, int y) {
    if (!needs_row(POINTS_TO_OUTPUTS, first, y)) return;
    Row row;
#define LOAD_POINT(i) \
    load_floats(row[i], points + OUT_AT(i, y, 0), RUN, true), add_point(band, POINTS_TO_OUTPUTS, first, y, i, row)
    UNROLLED(POINTS_X, LOAD_POINT);
    add_row(band, POINTS_TO_OUTPUTS, BAND(TILE_Y), y, row);
}

// Makes output x of a row, and returns the total of its channels before the bias.
INLINE float make_output(float *sums, Row row, int x, bool all_zeros, const float *biases) {
    transform_along_x(sums, POINTS_TO_OUTPUTS, x, row);
    float total = 0;
    UNROLL for (int c = 0; c < RUN; ++c) {
        total += sums[c];
        sums[c] = (all_zeros ? 0 : sums[c]) + biases[c];
    }
    return total;
}

// Reads the volume POINTS_OUT in place of partial sums. A column is a run of filters, a band and a plane.
kernel ANY_WORK_GROUP void convolve(LAUNCH_PARAMETERS) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_item(&launch, &tile, &column)) return;
    const bool planes_fastest = DST_STEP_C > 1;
    if (!planes_fastest) tile = launch.first_tile + (launch.tiles - 1 - (tile - launch.first_tile));
    const uint runs = CEIL_DIV(FILTERS, RUN);
    const int4 item = unravel(column, (int4)(planes_fastest ? DST_Z : GROUPS * runs, BANDS(TILE_Y), INT_MAX, 1));
    const int index = planes_fastest ? item.z : item.x, group = index / runs, run = index % runs, first = item.y;
    Outputs outputs = output_run(group * FILTERS, FILTERS, run, RUN);
    const int4 origin = tile_corner(tile, planes_fastest ? item.x : item.z), corner = origin + from_corner(0, first);
    global const float *workspace = (global const float *)launch.partials;
    const Windows windows = examine_windows(
        (global const uint *)workspace + PEAKS_AT + (tile - launch.first_tile) * SRC_Z * PLANE_WORDS, origin, group);

    global const float *points = workspace + OUT_AT(0, 0, group * FILTER_PLACES + run * RUN) +
                                 OFFSET(POINTS_OUT, (int4)((int)(tile - launch.first_tile), corner.z, 0, 0));
    Row band[BAND(TILE_Y)];
    UNROLLED(BAND(TILE_Y), CLEAR_ROW);
#define ADD_POINT_ROW(r) add_point_row(band, points, first, r)
    if (WHOLE_TILES || FORCED_INLINING) {
        UNROLLED(POINTS_Y, ADD_POINT_ROW);
    } else {  // Unrolled, the rows would make Mesa spill on a Raspberry Pi.
        NO_UNROLL for (int r = first > 0; r < POINTS_Y; ++r)
            ADD_POINT_ROW(r);
    }

    float biases[RUN], sums[BAND_OUTPUTS][RUN], total = 0;
    initial_run(biases, &launch, outputs.channel, RUN);
#define MAKE_OUTPUT(i) \
    total += make_output(sums[i], band[i / TILE_X], i % TILE_X, windows.all_zeros >> (first * TILE_X + i) & 1, biases)
    UNROLLED(BAND_OUTPUTS, MAKE_OUTPUT);
    if (!isfinite(total) || (windows.swamped >> first * TILE_X) % (1u << BAND_OUTPUTS) != 0) {
        redo_band(&launch, corner, outputs);
        return;
    }
#define FINISH(pass, i)                                                                          \
    outputs.pixel_offset = output_offset(&launch, corner + from_corner(i % TILE_X, i / TILE_X)), \
    finish_sums(&launch, pass, outputs, sums[i])
#define BLEND(i) FINISH(0, i)
#define STORE(i) FINISH(STORING_PASS, i)
    if (HAS_BLENDING_PASS) UNROLLED(BAND_OUTPUTS, BLEND);
    UNROLLED(BAND_OUTPUTS, STORE);
}
