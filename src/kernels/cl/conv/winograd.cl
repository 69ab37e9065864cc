// Winograd convolution along x and y: with a 3x3 kernel, a tile of 4 x 4 outputs takes 36 products for each channel
// instead of 144.
//
// Inputs and filters are turned into values at 6 x 6 points. Each point is then one group of an ordinary F32
// convolution, which keeps the taps along z, and its results are turned back. With dilation, a tile's outputs lie that
// far apart.
//
// A group's channels are cut into runs of RUN, as run_start says. The points of each run have RUN places to themselves,
// and zeros may follow, so that all accesses to points are wide and aligned whatever the number of channels.
//
// A work-item makes a *band* of rows of one transformed tile, for one run. For a single channel, that is the whole
// tile. Four channels, as a mobile GPU loads them, leave registers for one row, which needs three to five of the six.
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

// The transform along y, one row at a time.
INLINE void add_row(Row *band, Transform transform, int first, int rows, int y, Row row) {
    UNROLL for (int i = 0; i < BAND(POINTS_Y) * POINTS_X; ++i) {
        const int r = i / POINTS_X, x = i % POINTS_X;
        if (r < rows) add_multiple(band[r][x], coefficient(transform, KERNEL_Y, first + r, y), row[x]);
    }
}

// Adds value `to` of a row's transform along x.
INLINE void add_along_x(float *sums, Transform transform, int to, Row row) {
    UNROLL for (int x = 0; x < POINTS_X; ++x)
        add_multiple(sums, coefficient(transform, KERNEL_X, to, x), row[x]);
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

// Writes the volume POINTS_IN for CHUNK tiles. The last work-items of each block note its peaks instead, while its
// inputs are in the cache.
kernel void transform_inputs(TENSOR(const element, src), global float *workspace, long first_tile) {
    const uint runs = GROUPS * CHANNEL_PLACES / RUN, jobs = runs * BANDS(POINTS_Y), id = get_global_id(0);
    const uint block = id / (BLOCK * (jobs + PLANE_PEAKS)), index = id % (BLOCK * (jobs + PLANE_PEAKS));
    const bool notes_peaks = index >= BLOCK * jobs;
    const Item item =
        notes_peaks ? item_in_block(block, index - BLOCK * jobs, PLANE_PEAKS) : item_in_block(block, index, jobs);
    if (item.tile >= CHUNK) return;
    const int tile = item.tile, run = item.job % runs, first = WHOLE_TILES ? 0 : item.job / runs;
    int4 corner = first_input(tile_corner(first_tile + tile, 0));
    corner.z = item.z;
    if (notes_peaks) {
        note_peak(workspace + PEAKS_AT + ((offset_t)tile * SRC_Z + corner.z) * PLANE_PEAKS, src + src_offset, corner,
                  item.job);
        return;
    }

    const uint place = run * RUN;
    const int channel = channel_at(place % CHANNEL_PLACES, CHANNELS);
    src += src_offset + (offset_t)(place / CHANNEL_PLACES * CHANNELS + channel) * SRC_STEP_C;
    Row band[BAND(POINTS_Y)] = {0};
    UNROLL for (int y = 0; y < POINTS_Y; ++y) {
        if (!needs_row(INPUTS_TO_POINTS, first, y)) continue;
        Row row;
        UNROLL for (int x = 0; x < POINTS_X; ++x) {
            const int4 at = corner + from_corner(x, y);
            load_run_or(row[x], src + OFFSET(SRC, at), RUN, inside(at, XYZN(SRC)) & (channel < CHANNELS), 0);
        }
        add_row(band, INPUTS_TO_POINTS, first, BAND(POINTS_Y), y, row);
    }

    global float *points =
        workspace + POINTS_IN_AT + OFFSET(POINTS_IN, (int4)(tile, corner.z, 0, 0)) + IN_AT(0, first, place);
    UNROLL for (int i = 0; i < BAND(POINTS_Y) * POINTS_X; ++i) {
        const int x = i % POINTS_X, r = i / POINTS_X;
        float point[RUN] = {0};
        add_along_x(point, INPUTS_TO_POINTS, x, band[r]);
        store_floats(points + IN_AT(x, r, 0), point, RUN);
    }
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

// Reads the volume POINTS_OUT in place of partial sums. A column is a run of filters, a band and a plane.
kernel void convolve(LAUNCH_PARAMETERS) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_item(&launch, &tile, &column)) return;
    const bool planes_fastest = DST_STEP_C > 1;
    const uint runs = CEIL_DIV(FILTERS, RUN);
    const int4 item = unravel(column, (int4)(planes_fastest ? DST_Z : GROUPS * runs, BANDS(TILE_Y), INT_MAX, 1));
    const int index = planes_fastest ? item.z : item.x, group = index / runs, run = index % runs, first = item.y;
    Outputs outputs = output_run(group * FILTERS, FILTERS, run, RUN);
    const int4 origin = tile_corner(tile, planes_fastest ? item.x : item.z), corner = origin + from_corner(0, first);
    global const float *workspace = (global const float *)launch.partials;
    const Windows windows =
        examine_windows(workspace + PEAKS_AT + (tile - launch.first_tile) * SRC_Z * PLANE_PEAKS, origin, group);

    global const float *points = workspace + OUT_AT(0, 0, group * FILTER_PLACES + run * RUN) +
                                 OFFSET(POINTS_OUT, (int4)((int)(tile - launch.first_tile), corner.z, 0, 0));
    Row band[BAND(TILE_Y)] = {0};
    UNROLL for (int y = 0; y < POINTS_Y; ++y) {
        if (!needs_row(POINTS_TO_OUTPUTS, first, y)) continue;
        Row row;
        UNROLL for (int x = 0; x < POINTS_X; ++x)
            load_floats(row[x], points + OUT_AT(x, y, 0), RUN, true);
        add_row(band, POINTS_TO_OUTPUTS, first, BAND(TILE_Y), y, row);
    }

    float biases[RUN], sums[BAND_OUTPUTS][RUN] = {0}, total = 0;
    initial_run(biases, &launch, outputs.channel, RUN);
    UNROLL for (int i = 0; i < BAND_OUTPUTS; ++i) {
        add_along_x(sums[i], POINTS_TO_OUTPUTS, i % TILE_X, band[i / TILE_X]);
        const bool all_zeros = windows.all_zeros >> (first * TILE_X + i) & 1;
        UNROLL for (int c = 0; c < RUN; ++c) {
            total += sums[i][c];
            sums[i][c] = (all_zeros ? 0 : sums[i][c]) + biases[c];
        }
    }
    if (!isfinite(total) || (windows.swamped >> first * TILE_X) % (1u << BAND_OUTPUTS) != 0) {
        redo_band(&launch, corner, outputs);
        return;
    }
    FOR_EACH_PASS (pass) {
        UNROLL for (int i = 0; i < BAND_OUTPUTS; ++i) {
            outputs.pixel_offset = output_offset(&launch, corner + from_corner(i % TILE_X, i / TILE_X));
            finish_sums(&launch, pass, outputs, sums[i]);
        }
    }
}
