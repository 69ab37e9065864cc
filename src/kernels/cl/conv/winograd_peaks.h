// Keeps an outlier from spoiling outputs that do not depend on it.
//
// Winograd's transforms mix all the inputs of a tile, so every output has a rounding error in proportion to the largest
// of them, even if that lies outside its own window. To find where this matters, the launch that transforms the inputs
// also notes each pixel's *peak*: its largest magnitude over the channels. An output whose window peaks far below its
// tile is then computed again the plain way. One whose window is all zeros, as is common, needs no computing.
//
// Peaks lie as [tile][plane][group][part][pixel]. A part is PART_CHANNELS of a group's channels.
#pragma once

#include "conv/winograd_tiles.h"

#define TILE_PIXELS (POINTS_Y * POINTS_X)
#define PEAK_PITCH ROUND_UP(TILE_PIXELS, 4)
#define PARTS CEIL_DIV(CHANNELS, PART_CHANNELS)
#define PLANE_PEAKS (GROUPS * PARTS * PEAK_PITCH)

// Up to this ratio between the peaks of a tile and of a window, the error stays near that of ordinary data.
#define TOLERATED_RATIO 1024

// Writes one of the PLANE_PEAKS of a plane of a tile, whose first input is at `corner`.
INLINE void note_peak(global float *plane_peaks, global const element *src, int4 corner, uint index) {
    const uint pixel = index % PEAK_PITCH, first = index / PEAK_PITCH % PARTS * PART_CHANNELS;
    const int4 at = corner + from_corner(pixel % POINTS_X, pixel / POINTS_X);
    float peak = 0;
    if (pixel < TILE_PIXELS && inside(at, XYZN(SRC))) {
        src += OFFSET(SRC, at) + (offset_t)(index / PEAK_PITCH / PARTS * CHANNELS) * SRC_STEP_C;
#pragma unroll 8
        for (int c = 0; c < PART_CHANNELS; c += PEAK_RUN) {
            float values[PEAK_RUN];
            // Pixels start at different channels, and so in different banks of the cache.
            const int channel = first + (c + (SRC_STEP_C == 1 ? pixel * PEAK_RUN : 0)) % PART_CHANNELS;
            load_run(values, src + (offset_t)min(channel, CHANNELS - PEAK_RUN) * SRC_STEP_C, PEAK_RUN);
            UNROLL for (int i = 0; i < PEAK_RUN; ++i)
                peak = fmax(peak, fabs(values[i]));
        }
    }
    plane_peaks[index] = peak;
}

// One bit for each output of a tile, x fastest.
typedef struct {
    uint all_zeros, swamped;
} Windows;

INLINE bool is_middle(int place, int points) { return points == 1 || place == 2 || place == 3; }

// For one group of the tile whose first output is at `corner`.
INLINE Windows examine_windows(global const float *tile_peaks, int4 corner, int group) {
    float peaks[PEAK_PITCH] = {0};
    NO_UNROLL for (int i = 0; i < KERNEL_Z * PARTS; ++i) {
        const int z = first_input(corner).z + i / PARTS * DILATION_Z;
        if (!within(z, SRC_Z)) continue;
        global const float *part = tile_peaks + (offset_t)z * PLANE_PEAKS + (group * PARTS + i % PARTS) * PEAK_PITCH;
        UNROLL for (int pixel = 0; pixel < PEAK_PITCH; pixel += 4) {
            float four[4];
            load_floats(four, part + pixel, 4, true);
            UNROLL for (int j = 0; j < 4; ++j)
                peaks[pixel + j] = fmax(peaks[pixel + j], four[j]);
        }
    }

    // Every window holds one of the middle pixels, and those nearly always settle the matter.
    float middle = INFINITY, highest = 0;
    UNROLL for (int i = 0; i < TILE_PIXELS; ++i) {
        highest = fmax(highest, peaks[i]);
        if (is_middle(i % POINTS_X, POINTS_X) && is_middle(i / POINTS_X, POINTS_Y)) middle = fmin(middle, peaks[i]);
    }
    if (highest / TOLERATED_RATIO <= middle) return (Windows){0, 0};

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
