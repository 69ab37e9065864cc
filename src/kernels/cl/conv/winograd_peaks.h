// Keeps an outlier from spoiling outputs that do not depend on it.
//
// Winograd's transforms mix all the inputs of a tile, so every output has a rounding error in proportion to the largest
// of them, even if that lies outside its own window. To find where this matters, the launch that transforms the inputs
// also notes each pixel's *peak*: its largest magnitude over the channels. An output whose window peaks far below its
// tile is then computed again the plain way. One whose window is all zeros, as is common, needs no computing.
//
// Peaks lie as [tile][plane][group][part], where a part is PART_CHANNELS of a group's channels. Each part starts with
// the lowest and the highest peak of each row, which nearly always settle the matter, and goes on with all the pixels'.
#pragma once

#include "conv/winograd_tiles.h"

#define RANGE_FLOATS ROUND_UP(2 * POINTS_Y, 4)
#define PIXEL_FLOATS ROUND_UP(POINTS_Y *POINTS_X, 4)
#define PART_FLOATS (RANGE_FLOATS + PIXEL_FLOATS)
#define PARTS CEIL_DIV(CHANNELS, PART_CHANNELS)
#define PLANE_PEAKS (GROUPS * PARTS * PART_FLOATS)
#define PEAK_ITEMS (GROUPS * PARTS * POINTS_Y)

// Up to this ratio between the peaks of a tile and of a window, the error stays near that of ordinary data.
#define TOLERATED_RATIO 1024

// One of the PEAK_ITEMS of a plane of a tile, whose first input is at `corner`: it takes one row of one part.
INLINE void note_peaks(global float *plane_peaks, global const element *src, int4 corner, uint item) {
    const uint y = item % POINTS_Y, part = item / POINTS_Y;
    src += (offset_t)(part / PARTS * CHANNELS) * SRC_STEP_C;
    float peaks[POINTS_X] = {0};
    _Pragma("unroll 2") for (uint c = 0; c < PART_CHANNELS; c += PEAK_RUN) {
        // Rows start at different channels, and so in different banks of the cache.
        const int channel =
            min((int)(part % PARTS * PART_CHANNELS + (c + y * PEAK_RUN) % PART_CHANNELS), CHANNELS - PEAK_RUN);
        UNROLL for (int x = 0; x < POINTS_X; ++x) {
            const int4 at = corner + from_corner(x, y);
            float values[PEAK_RUN];
            load_run_or(values, src + OFFSET(SRC, at) + (offset_t)channel * SRC_STEP_C, PEAK_RUN, inside(at, XYZN(SRC)),
                        0);
            UNROLL for (int i = 0; i < PEAK_RUN; ++i)
                peaks[x] = fmax(peaks[x], fabs(values[i]));
        }
    }

    global float *to = plane_peaks + part * PART_FLOATS;
    float range[2] = {INFINITY, 0};
    UNROLL for (int x = 0; x < POINTS_X; ++x) {
        // Padding matters only if a window can hold nothing else.
        if (EMPTY_WINDOWS || inside(corner + from_corner(x, y), XYZN(SRC))) range[0] = fmin(range[0], peaks[x]);
        range[1] = fmax(range[1], peaks[x]);
    }
    store_floats(to + 2 * y, range, 2);
    UNROLL for (int x = 0; x < POINTS_X; x += 2)
        store_floats(to + RANGE_FLOATS + y * POINTS_X + x, peaks + x, MIN(POINTS_X, 2));
}

// Takes each of `count` floats, from `first` on in a part, to its highest over the parts and planes of a window.
INLINE void gather_peaks(float *peaks, int first, int count, global const float *tile_peaks, int4 corner, int group) {
    NO_UNROLL for (int i = 0; i < KERNEL_Z * PARTS; ++i) {
        const int z = first_input(corner).z + i / PARTS * DILATION_Z;
        if (!within(z, SRC_Z)) continue;
        global const float *part = tile_peaks + (offset_t)z * PLANE_PEAKS + (group * PARTS + i % PARTS) * PART_FLOATS;
        UNROLL for (int j = 0; j < PIXEL_FLOATS + RANGE_FLOATS; j += 4) {
            if (j >= count) break;
            float four[4];
            load_floats(four, part + first + j, 4, true);
            UNROLL for (int k = 0; k < 4; ++k)
                peaks[j + k] = fmax(peaks[j + k], four[k]);
        }
    }
}

// One bit for each output of a tile, x fastest.
typedef struct {
    uint all_zeros, swamped;
} Windows;

// For one group of the tile whose first output is at `corner`.
INLINE Windows examine_windows(global const float *tile_peaks, int4 corner, int group) {
    float ranges[RANGE_FLOATS] = {0}, lowest = INFINITY, highest = 0;
    gather_peaks(ranges, 0, RANGE_FLOATS, tile_peaks, corner, group);
    UNROLL for (int y = 0; y < POINTS_Y; ++y)
        lowest = fmin(lowest, ranges[2 * y]), highest = fmax(highest, ranges[2 * y + 1]);
    if (highest / TOLERATED_RATIO <= lowest) return (Windows){0, 0};

    float peaks[PIXEL_FLOATS] = {0};
    gather_peaks(peaks, RANGE_FLOATS, PIXEL_FLOATS, tile_peaks, corner, group);
    // Each pixel takes the peak of the window that starts at it: along x, then along y.
    UNROLL for (int i = 0; i < POINTS_Y * TILE_X * KERNEL_X; ++i) {
        const int pixel = i / KERNEL_X / TILE_X * POINTS_X + i / KERNEL_X % TILE_X;
        peaks[pixel] = fmax(peaks[pixel], peaks[pixel + i % KERNEL_X]);
    }
    UNROLL for (int i = 0; i < TILE_Y * TILE_X * KERNEL_Y; ++i) {
        const int pixel = i / KERNEL_Y / TILE_X * POINTS_X + i / KERNEL_Y % TILE_X;
        peaks[pixel] = fmax(peaks[pixel], peaks[pixel + i % KERNEL_Y * POINTS_X]);
    }

    Windows windows = {0, 0};
    UNROLL for (int i = 0; i < TILE_Y * TILE_X; ++i) {
        const int x = i % TILE_X, y = i / TILE_X;
        const float peak = peaks[y * POINTS_X + x];
        if (peak == 0) windows.all_zeros |= 1u << i;
        if (peak * TOLERATED_RATIO < highest && inside(corner + from_corner(x, y), XYZN(DST)))
            windows.swamped |= 1u << i;
    }
    windows.swamped &= ~windows.all_zeros;
    return windows;
}
