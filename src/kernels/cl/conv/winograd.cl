// Winograd's F(4, 3) along x and y: a tile of 4 x 4 outputs takes 36 products for each channel instead of 144. The
// same points give F(3, 4) and F(2, 5).
//
// Inputs and filters are turned into values at 6 x 6 points. Each point is then one group of an ordinary F32
// convolution, which keeps the taps along z, and its results are turned back. A work-item transforms one channel of one
// tile. With dilation, a tile's outputs lie that far apart. An axis with one tap has one point, and tiles of one.
#include "conv/plain.h"

#define POINTS_X (KERNEL_X > 1 ? 6 : 1)
#define POINTS_Y (KERNEL_Y > 1 ? 6 : 1)
#define POINTS (POINTS_X * POINTS_Y)
#define TILE_X (POINTS_X - KERNEL_X + 1)
#define TILE_Y (POINTS_Y - KERNEL_Y + 1)

// The points are 0, +-NEAR, +-FAR and infinity. Those of the textbooks, 1 and 2, give about thrice the error.
#define NEAR 0.625f
#define FAR 1.5f
#define NEAR2 (NEAR * NEAR)
#define FAR2 (FAR * FAR)

// Each of these works in place on values `step` apart, for a kernel of `taps`.
INLINE void points_from_inputs(float *v, int step, int taps) {
    const float d0 = v[0], d1 = v[step], d2 = v[2 * step], d3 = v[3 * step], d4 = v[4 * step], d5 = v[5 * step];
    const float near_even = d4 - FAR2 * d2, near_odd = NEAR * (d3 - FAR2 * d1);
    const float far_even = d4 - NEAR2 * d2, far_odd = FAR * (d3 - NEAR2 * d1);
    v[0] = NEAR2 * FAR2 * d0 - (NEAR2 + FAR2) * d2 + d4;
    v[step] = near_even + near_odd, v[2 * step] = near_even - near_odd;
    v[3 * step] = far_even + far_odd, v[4 * step] = far_even - far_odd;
    v[5 * step] = NEAR2 * FAR2 * d1 - (NEAR2 + FAR2) * d3 + d5;
}

INLINE float polynomial_at(float x, const float *v, int step, int taps) {
    float value = v[(taps - 1) * step];
    UNROLL for (int i = 3; i >= 0; --i)
        if (i < taps - 1) value = value * x + v[i * step];
    return value;
}

INLINE void points_from_taps(float *v, int step, int taps) {
    const float near = 1 / (2 * NEAR2 * (NEAR2 - FAR2)), far = 1 / (2 * FAR2 * (FAR2 - NEAR2));
    const float points[6] = {v[0] * (1 / (NEAR2 * FAR2)),
                             near * polynomial_at(NEAR, v, step, taps),
                             near * polynomial_at(-NEAR, v, step, taps),
                             far * polynomial_at(FAR, v, step, taps),
                             far * polynomial_at(-FAR, v, step, taps),
                             v[(taps - 1) * step]};
    UNROLL for (int i = 0; i < 6; ++i)
        v[i * step] = points[i];
}

INLINE void outputs_from_points(float *v, int step, int taps) {
    const float near_even = v[step] + v[2 * step], near_odd = v[step] - v[2 * step];
    const float far_even = v[3 * step] + v[4 * step], far_odd = v[3 * step] - v[4 * step];
    v[0] += near_even + far_even;
    v[step] = NEAR * near_odd + FAR * far_odd;
    v[2 * step] = NEAR2 * near_even + FAR2 * far_even;
    v[3 * step] = NEAR2 * NEAR * near_odd + FAR2 * FAR * far_odd;
    v[(6 - taps) * step] += v[5 * step];
}

#define ALONG_X_AND_Y(transform, v)                                                                          \
    UNROLL for (int y = 0; y < (POINTS_X > 1 ? POINTS_Y : 0); ++y) transform(v + y * POINTS_X, 1, KERNEL_X); \
    UNROLL for (int x = 0; x < (POINTS_Y > 1 ? POINTS_X : 0); ++x) transform(v + x, POINTS_X, KERNEL_Y)

// The first output of a tile. Tiles are numbered through x, y and the batch, for all planes at once.
INLINE int4 tile_corner(offset_t tile, int z) {
    const int4 at = unravel(tile, XYZ(TILES, 1)), spacing = XYZ(SPACING, 1);
    return at / spacing * spacing * (int4)(TILE_X, TILE_Y, 1, 1) + at % spacing + (int4)(0, 0, z, 0);
}

INLINE int4 from_corner(int point) { return (int4)(point % POINTS_X * SPACING_X, point / POINTS_X * SPACING_Y, 0, 0); }

// Writes [point][filter][z][channel].
kernel void transform_filters(TENSOR(const element, weights), global float *points) {
    const size_t item = get_global_id(0), count = (size_t)DST_C * KERNEL_Z * CHANNELS;
    if (item >= count) return;
    const int4 at = unravel(item, (int4)(CHANNELS, KERNEL_Z, FILTERS, 1));
    float v[36] = {0};
    UNROLL for (int y = 0; y < KERNEL_Y; ++y) {
        UNROLL for (int x = 0; x < KERNEL_X; ++x)
            v[y * POINTS_X + x] = weight_at(weights + weights_offset, at.w, at.z, (int4)(x, y, at.y, 0), at.x);
    }
    ALONG_X_AND_Y(points_from_taps, v);
    UNROLL for (int p = 0; p < POINTS; ++p)
        points[p * count + item] = v[p];
}

// Writes the volume POINTS_IN for CHUNK tiles: x is the tile, y the plane, and channels are [point][channel].
kernel void transform_inputs(TENSOR(const element, src), global float *points, long first_tile) {
    if (get_global_id(0) >= (size_t)CHUNK * SRC_Z * SRC_C) return;
    const bool tiles_fastest = POINTS_IN_STEP_C > 1;
    const int4 item = unravel(get_global_id(0), (int4)(tiles_fastest ? CHUNK : SRC_C, SRC_Z, INT_MAX, 1));
    const int tile = tiles_fastest ? item.x : item.z, channel = tiles_fastest ? item.z : item.x;
    int4 corner = first_input(tile_corner(first_tile + tile, 0));
    corner.z = item.y;

    src += src_offset + (offset_t)channel * SRC_STEP_C;
    float v[36];
    UNROLL for (int p = 0; p < POINTS; ++p) {
        const int4 at = corner + from_corner(p);
        load_run_or(v + p, src + OFFSET(SRC, at), 1, inside(at, XYZN(SRC)), 0);
    }
    ALONG_X_AND_Y(points_from_inputs, v);
    points += OFFSET(POINTS_IN, (int4)(tile, item.y, 0, 0)) + (offset_t)channel * POINTS_IN_STEP_C;
    UNROLL for (int p = 0; p < POINTS; ++p)
        points[(offset_t)p * SRC_C * POINTS_IN_STEP_C] = v[p];
}

kernel void pack_weights(TENSOR(const element, weights), TENSOR(element, packed)) {
    copy_plain_weight(weights + weights_offset, packed, get_global_id(0));
}

// Reads the volume POINTS_OUT in place of partial sums. A column is a plane and a filter.
kernel void convolve(LAUNCH_PARAMETERS) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_item(&launch, &tile, &column)) return;
    const int filter = DST_STEP_C > 1 ? column / DST_Z : column % DST_C;
    const int4 corner = tile_corner(tile, DST_STEP_C > 1 ? column % DST_Z : column / DST_C);

    global const float *points = (global const float *)launch.partials + (offset_t)filter * POINTS_OUT_STEP_C +
                                 OFFSET(POINTS_OUT, (int4)((int)(tile - launch.first_tile), corner.z, 0, 0));
    float v[36];
    UNROLL for (int p = 0; p < POINTS; ++p)
        v[p] = points[(offset_t)p * DST_C * POINTS_OUT_STEP_C];
    ALONG_X_AND_Y(outputs_from_points, v);

    const float start = initial_sum(&launch, filter / FILTERS, filter % FILTERS);
    float total = 0;
    UNROLL for (int i = 0; i < TILE_X * TILE_Y; ++i)
        total += v[i / TILE_X * POINTS_X + i % TILE_X] += start;
    if (isfinite(total)) {
        FOR_EACH_PASS (pass) {
            UNROLL for (int i = 0; i < TILE_X * TILE_Y; ++i) {
                const int p = i / TILE_X * POINTS_X + i % TILE_X;
                const Outputs place = {output_offset(&launch, corner + from_corner(p)), filter, INT_MAX, 1};
                finish_sums(&launch, pass, place, v + p);
            }
        }
        return;
    }
    // The transforms spread a NaN or an infinity over the whole tile, so such a tile is done again the plain way.
    NO_UNROLL for (int i = 0; i < TILE_X * TILE_Y; ++i) {
        const int4 pixel = corner + from_corner(i / TILE_X * POINTS_X + i % TILE_X);
        const Outputs place = {output_offset(&launch, pixel), filter, INT_MAX, 1};
        float sum = place.pixel_offset == NOWHERE ? 0 : plain_sum(&launch, launch.weights, pixel, filter);
        FOR_EACH_PASS (pass) finish_sums(&launch, pass, place, &sum);
    }
}
