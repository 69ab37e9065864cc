// Keeps an outlier from spoiling outputs that do not depend on it.
//
// Winograd's transforms mix all the inputs of a tile, so every output has a rounding error in proportion to the largest
// of them, even if that lies outside its own window. To find where this matters, the launch that transforms the inputs
// also notes each pixel's *peak*: its largest magnitude over the channels. An output whose window peaks far below its
// tile is then computed again the plain way. One whose window is all zeros, as is common, needs no computing.
//
// A peak is noted as a *level*, one byte that counts powers of four, so that a word holds four and they are cheap to
// check. Levels lie as [tile][plane][group][part][pixel]. A part is PART_CHANNELS of a group's channels.
#pragma once

#pragma parameter int PART_CHANNELS
#pragma parameter bool PEAKS_IN_QUADS  // See note_peak
#pragma parameter int PEAK_RUN         // The channels of one load

#include "conv/winograd_tiles.h"
#include "ptx/shuffle.h"

#define TILE_PIXELS (POINTS_Y * POINTS_X)
#define LEVEL_WORDS CEIL_DIV(TILE_PIXELS, 4)
#define PART_WORDS ROUND_UP(LEVEL_WORDS, 4)
#define PARTS CEIL_DIV(CHANNELS, PART_CHANNELS)
#define PLANE_WORDS (GROUPS * PARTS * PART_WORDS)
#define PEAK_PITCH (4 * LEVEL_WORDS)
#define PLANE_PEAKS (GROUPS * PARTS * PEAK_PITCH)

// A window so many levels below its tile peaks within 1,024 times of it, and its error stays near that of ordinary
// data.
#define TOLERATED_LEVELS 4

// From 1 to 127, or zero for zero.
INLINE uchar level_of(float peak) { return max(as_uint(peak) >> 24, (uint)(peak > 0)); }
INLINE uint level_at(const uint *words, int pixel) { return words[pixel / 4] >> pixel % 4 * 8 & 0xff; }

// The peak of one of a tile's pixels over every `lanes`-th run of a part's channels, from the `lane`-th on.
INLINE float peak_of(global const element *src, int4 corner, uint pixel, uint part, uint lane, int lanes) {
    const int4 at = corner + from_corner(pixel % POINTS_X, pixel / POINTS_X);
    if (pixel >= TILE_PIXELS || !inside(at, XYZN(SRC))) return 0;
    src += OFFSET(SRC, at) + (offset_t)(part / PARTS * CHANNELS) * SRC_STEP_C;
    float peak = 0;
#pragma unroll 8
    for (int c = 0; c < PART_CHANNELS; c += lanes * PEAK_RUN) {
        float values[PEAK_RUN];
        // Pixels start at different channels, and so in different banks of the cache.
        const uint skew = SRC_STEP_C == 1 ? pixel / lanes * lanes * PEAK_RUN : 0;
        const int channel = part % PARTS * PART_CHANNELS + (c + lane * PEAK_RUN + skew) % PART_CHANNELS;
        load_run(values, src + (offset_t)min(channel, CHANNELS - PEAK_RUN) * SRC_STEP_C, PEAK_RUN);
        UNROLL for (int i = 0; i < PEAK_RUN; ++i)
            peak = fmax(peak, fabs(values[i]));
    }
    return peak;
}

// Notes one of the PLANE_PEAKS of a plane of a tile, whose first input is at `corner`.
INLINE void note_peak(global uint *plane_levels, global const element *src, int4 corner, uint index) {
    const uint pixel = index % PEAK_PITCH, part = index / PEAK_PITCH;
#if PEAKS_IN_QUADS
    // Four neighbouring lanes share their four pixels, so that together they read whole sectors.
    const uint lane = index % 4;
    float peaks[4];
    UNROLL for (int i = 0; i < 4; ++i)
        peaks[i] = peak_of(src, corner, pixel - lane + i, part, lane, 4);
    const bool odd = lane % 2, upper = lane / 2;
    const float low = fmax(odd ? peaks[1] : peaks[0], from_quad(odd ? peaks[0] : peaks[1], 1));
    const float high = fmax(odd ? peaks[3] : peaks[2], from_quad(odd ? peaks[2] : peaks[3], 1));
    const float peak = fmax(upper ? high : low, from_quad(upper ? low : high, 2));
#else
    const float peak = peak_of(src, corner, pixel, part, 0, 1);
#endif
    ((global uchar *)(plane_levels + part * PART_WORDS))[pixel] = level_of(peak);
}

// One bit for each output of a tile, x fastest.
typedef struct {
    uint all_zeros, swamped;
} Windows;

// The i-th of the KERNEL_Z * PARTS parts under a tile's first output. Returns false for one in the padding.
INLINE bool load_levels(uint *words, global const uint *tile_levels, int4 corner, int group, int i) {
    const int z = first_input(corner).z + i / PARTS * DILATION_Z;
    global const uint *part =
        tile_levels + (offset_t)clamp(z, 0, SRC_Z - 1) * PLANE_WORDS + (group * PARTS + i % PARTS) * PART_WORDS;
    UNROLL for (int w = 0; w < LEVEL_WORDS; w += 4)
        load_words(words + w, part + w, LEVEL_WORDS - w > 2 ? 4 : LEVEL_WORDS - w);
    return within(z, SRC_Z);
}

// Every window holds one of the middle pixels. If no pixel is far above those, as is nearly always so, all is well.
// Only a fourth output along an axis needs the second of them. Without one, that is often padding, and is left out.
INLINE bool is_even(const uint *words, int4 corner) {
    const int4 fourth = corner + from_corner(3, 3);
    const bool has_x = TILE_X == 4 && fourth.x < DST_X, has_y = TILE_Y == 4 && fourth.y < DST_Y;
    uint middle = 127 - TOLERATED_LEVELS, too_high = 0;
    UNROLL for (int i = 0; i < 4; ++i) {
        const uint level = level_at(words, MIN(2 + i / 2, POINTS_Y - 1) * POINTS_X + MIN(2 + i % 2, POINTS_X - 1));
        if ((i % 2 == 0 || has_x) & (i / 2 == 0 || has_y)) middle = min(middle, level);
    }
    // This carries into the top bit of each byte that is too high. Above a zero, any other level is.
    const uint margin = (127 - middle - (middle > 0 ? TOLERATED_LEVELS : 0)) * 0x01010101u;
    UNROLL for (int w = 0; w < LEVEL_WORDS; ++w)
        too_high |= words[w] + margin;
    return (too_high & 0x80808080u) == 0;
}

// Four pixels' levels, one to a word.
INLINE void unpack_levels(uint *peaks, uint *highest, uint word) {
    UNROLL for (int j = 0; j < 4; ++j) {
        peaks[j] = level_at(&word, j);
        *highest = max(*highest, peaks[j]);
    }
}

// Each of a row's first pixels takes the peak of the `taps` pixels from it on, which lie `step` apart.
INLINE void widen_row(uint *row, int taps, int step) {
    UNROLL for (int x = 0; x < TILE_X; ++x) {
        UNROLL for (int tap = 1; tap < MAX(KERNEL_X, KERNEL_Y); ++tap)
            if (tap < taps) row[x] = max(row[x], row[x + tap * step]);
    }
}

INLINE void judge_window(Windows *windows, const uint *peaks, uint highest, int4 corner, int i) {
    const int x = i % TILE_X, y = i / TILE_X;
    const uint peak = peaks[y * POINTS_X + x];
    if (peak == 0) windows->all_zeros |= 1u << i;
    if (peak + TOLERATED_LEVELS < highest && inside(corner + from_corner(x, y), XYZN(DST))) windows->swamped |= 1u << i;
}

// For one group of the tile whose first output is at `corner`.
LARGE_INLINE Windows examine_windows(global const uint *tile_levels, int4 corner, int group) {
    Windows windows;
    windows.all_zeros = windows.swamped = 0;
    uint words[PART_WORDS], peaks[PEAK_PITCH], highest = 0;
    bool even = true;
    _Pragma("unroll 5") for (int i = 0; i < KERNEL_Z * PARTS; ++i) {
        const bool real = load_levels(words, tile_levels, corner, group, i);
        even &= !real | is_even(words, corner);
    }
    if (even) return windows;

    // Levels stay four to a word while further parts are loaded, which a mobile GPU's registers have room for.
    uint packed[LEVEL_WORDS];
    UNROLL for (int w = 0; w < LEVEL_WORDS; ++w)
        packed[w] = 0;
    NO_UNROLL for (int i = 0; i < KERNEL_Z * PARTS; ++i) {
        const bool real = load_levels(words, tile_levels, corner, group, i);
        UNROLL for (int w = 0; w < LEVEL_WORDS; ++w)
            packed[w] = as_uint(max(as_uchar4(packed[w]), as_uchar4(real ? words[w] : 0)));
    }
#define UNPACK_LEVELS(w) unpack_levels(peaks + 4 * w, &highest, packed[w])
    UNROLLED(LEVEL_WORDS, UNPACK_LEVELS);

    // Each pixel takes the peak of the window that starts at it: along x, then along y.
#define WIDEN_ALONG_X(y) widen_row(peaks + y * POINTS_X, KERNEL_X, 1)
#define WIDEN_ALONG_Y(y) widen_row(peaks + y * POINTS_X, KERNEL_Y, POINTS_X)
    UNROLLED(POINTS_Y, WIDEN_ALONG_X);
    UNROLLED(TILE_Y, WIDEN_ALONG_Y);

#define JUDGE(i) judge_window(&windows, peaks, highest, corner, i)
    UNROLLED(TILE_Y * TILE_X, JUDGE);
    windows.swamped &= ~windows.all_zeros;
    return windows;
}
