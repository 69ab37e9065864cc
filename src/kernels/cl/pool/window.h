// What the pooling kernels share: which outputs a job stands for, where their windows lie, and how taps are read,
// merged and turned into results.
#pragma once

#pragma parameter axes SRC, DST, SRC_STEP, DST_STEP, INDICES_STEP
#pragma parameter xyz KERNEL, STRIDE, DILATION, PAD, PAD_END
#pragma parameter axes BEGIN, END   // The outputs of this launch
#pragma parameter xyz TILE          // Those of one job
#pragma parameter axes COUNT        // The jobs along each axis
#pragma parameter int LANES, PATCH  // Neighbouring jobs take this many runs of channels, and then this many tiles
#pragma parameter int RUN, LOAD_X, STORE_X  // The channels, or else the pixels, of one access
#pragma parameter int PACK                  // See Partial
#pragma parameter int GROUP                 // The work-items of a group
#pragma parameter int MODE                  // One of those below
#pragma parameter float LOWEST              // What a maximum is at least
#pragma parameter int SRC_ZERO, DST_ZERO    // Of quantised tensors: their zero points,
#pragma parameter float RESCALE             // and src's scale over dst's. Floats have 0 and 1
#pragma parameter bool ADAPTIVE, EXCLUDE_PADDING, WITH_INDICES
#pragma parameter bool KERNEL_INDICES, CHANNELS_LAST  // Indices count within a window; or else in this order

#include "digits.h"
#include "element.h"

// In the order of PoolingType.
#define MODE_MAX 0
#define MODE_AVG 1
#define MODE_RMS 2
#define MODE_NORM 3

#define TAPS (KERNEL_X * KERNEL_Y * KERNEL_Z)

// ---- Places ----

typedef struct {
    int x, y, z, c, n;
} Place;

INLINE Place moved(Place at, int x, int y, int z) { return (Place){at.x + x, at.y + y, at.z + z, at.c, at.n}; }

// For a tensor T, which is SRC, DST or INDICES.
#define DISTANCE(T, x, y, z) ((offset_t)(x) * T##_STEP_X + (offset_t)(y) * T##_STEP_Y + (offset_t)(z) * T##_STEP_Z)
#define OFFSET(T, at) \
    (DISTANCE(T, (at).x, (at).y, (at).z) + (offset_t)(at).c * T##_STEP_C + (offset_t)(at).n * T##_STEP_N)

// The first output of a job, which is one tile for one run of channels. Past the last job, n reaches END_N.
INLINE Place first_output(index_t job) {
    Place at;
    const int lane = take_digit(&job, LANES);
    const index_t near = take_digit(&job, PATCH);
    at.c = BEGIN_C + run_start(take_digit(&job, COUNT_C / LANES) * LANES + lane, RUN, END_C - BEGIN_C);
    index_t tile = job * PATCH + near;
    at.x = BEGIN_X + take_digit(&tile, COUNT_X) * TILE_X;
    at.y = BEGIN_Y + take_digit(&tile, COUNT_Y) * TILE_Y;
    at.z = BEGIN_Z + take_digit(&tile, COUNT_Z) * TILE_Z;
    at.n = BEGIN_N + tile;
    return at;
}

// ---- Windows ----

// The constants of one spatial axis.
typedef struct {
    int inputs, outputs, taps, stride, dilation, pad, pad_end, begin, end, tile, tiles;
} Axis;

#define AXIS(A)                                                                                               \
    ((Axis){SRC_##A, DST_##A, KERNEL_##A, STRIDE_##A, DILATION_##A, PAD_##A, PAD_END_##A, BEGIN_##A, END_##A, \
            TILE_##A, COUNT_##A})

#pragma parameter bool WIDE_WINDOWS  // Whether an adaptive output's number times the inputs needs 64 bits
#if WIDE_WINDOWS
typedef ulong scaled_t;
#else
typedef uint scaled_t;
#endif

INLINE int window_start(Axis a, int out) {
    return ADAPTIVE ? (scaled_t)out * a.inputs / a.outputs : out * a.stride - a.pad;
}

// The taps of a window, with those outside the input.
INLINE int window_taps(Axis a, int out) {
    return ADAPTIVE ? CEIL_DIV((scaled_t)(out + 1) * a.inputs, a.outputs) - window_start(a, out) : a.taps;
}

// The taps that a mean is taken over. Those beyond the end padding, which rounding up adds, never count.
INLINE int counted_taps(Axis a, int out) {
    const int low = EXCLUDE_PADDING ? 0 : -a.pad, high = a.inputs + (EXCLUDE_PADDING ? 0 : a.pad_end);
    const bool all_count = low == -a.pad && window_start(a, a.outputs - 1) + (a.taps - 1) * a.dilation < high;
    if (ADAPTIVE || all_count) return window_taps(a, out);
    const int start = window_start(a, out);
    const int before = CEIL_DIV(max(low - start, 0), a.dilation), until = CEIL_DIV(max(high - start, 0), a.dilation);
    return max(min(until, a.taps) - before, 0);
}

INLINE Place first_input(Place out) {
    return (Place){window_start(AXIS(X), out.x), window_start(AXIS(Y), out.y), window_start(AXIS(Z), out.z), out.c,
                   out.n};
}

// ---- Partial results ----

// The *value* of some taps is their maximum, sum or sum of squares. The *pixel* says where a maximum lies, if indices
// are wanted. Where PACK is 2, the bits of the value are the 16-bit maxima of two neighbouring outputs.
typedef uint2 Partial;

INLINE Partial partial_of(float value, uint pixel) { return (Partial)(as_uint(value), pixel); }
INLINE float value_of(Partial partial) { return as_float(partial.x); }
INLINE uint pixel_of(Partial partial) { return partial.y; }

#define NO_PIXEL 0xffffffffu
#define NOTHING (partial_of(MODE == MODE_MAX ? -INFINITY : 0, NO_PIXEL))

// Gives the same for (a, b) and (b, a). As in PyTorch, the first of equal maxima wins, but the last NaN.
INLINE Partial merge(Partial a, Partial b) {
    const float x = value_of(a), y = value_of(b);
    if (PACK == 2) return partial_of(as_float(max_of_pairs(as_uint(x), as_uint(y))), NO_PIXEL);
    if (!WITH_INDICES) return partial_of(MODE == MODE_MAX ? max_or_nan(x, y) : x + y, NO_PIXEL);
    const bool b_wins =
        isnan(y) ? !isnan(x) | (pixel_of(b) > pixel_of(a)) : (y > x) | ((y == x) & (pixel_of(b) < pixel_of(a)));
    return partial_of(b_wins ? y : x, b_wins ? pixel_of(b) : pixel_of(a));
}

// What a tap outside the input reads as. It changes no result.
#define OUTSIDE (MODE == MODE_MAX ? MINUS_INFINITY : SRC_ZERO)

// The tap on a value that lies `along` pixels past `at`.
INLINE Partial tap_of(float value, Place at, int along, bool present) {
    const uint pixel = ((uint)at.z * SRC_Y + at.y) * SRC_X + at.x + along;
    if (MODE != MODE_MAX && SRC_ZERO != 0) value -= SRC_ZERO;
    return partial_of(MODE == MODE_RMS || MODE == MODE_NORM ? value * value : value, present ? pixel : NO_PIXEL);
}

// Reads the RUN channels or LOAD_X pixels from `at` on, in one access.
INLINE void load_taps(Partial *taps, global const element *from, Place at, bool present) {
    float values[RUN * LOAD_X];
    load_run_or(values, from, RUN * LOAD_X, present, OUTSIDE);
    UNROLL for (int i = 0; i < RUN * LOAD_X; ++i)
        taps[i] = tap_of(values[i], at, i / RUN, present);
}

// ---- Results ----

INLINE float pooled(float total, Place out) {
    if (MODE == MODE_MAX) return LOWEST == -INFINITY ? total : max_or_nan(total, LOWEST);
    const int count = counted_taps(AXIS(X), out.x) * counted_taps(AXIS(Y), out.y) * counted_taps(AXIS(Z), out.z);
    const float mean = total * (1.0f / max(count, 1));
    if (MODE == MODE_AVG) return mean;
    return sqrt(MODE == MODE_RMS ? mean : mean * (ADAPTIVE ? count : TAPS));
}

INLINE float result_of(float total, Place out) {
    const float value = pooled(total, out), zero = DST_ZERO - (MODE == MODE_MAX ? SRC_ZERO * RESCALE : 0);
    return RESCALE == 1 && zero == 0 ? value : value * RESCALE + zero;
}

INLINE uint index_of(uint pixel, Place out) {
    if (pixel == NO_PIXEL) return NO_PIXEL;
    if (!KERNEL_INDICES) return CHANNELS_LAST ? pixel * SRC_C + out.c : (uint)out.c * SRC_Z * SRC_Y * SRC_X + pixel;
    const Place start = first_input(out);
    const int x = pixel % SRC_X - start.x, y = pixel / SRC_X % SRC_Y - start.y, z = pixel / SRC_X / SRC_Y - start.z;
    return (z / DILATION_Z * window_taps(AXIS(Y), out.y) + y / DILATION_Y) * window_taps(AXIS(X), out.x) +
           x / DILATION_X;
}

// Writes `channels` neighbouring channels or `pixels` neighbouring pixels from `first` on, in one access.
INLINE void store_results(global element *to, const Partial *totals, Place first, int channels, int pixels) {
    float values[RUN * STORE_X];
    UNROLL for (int i = 0; i < RUN * STORE_X; ++i)
        if (i < channels * pixels) values[i] = result_of(value_of(totals[i]), moved(first, i / channels, 0, 0));
    store_run(to, values, channels * pixels);
}

INLINE void store_indices(global uint *indices, const Partial *totals, Place first, int channels, int pixels) {
    UNROLL for (int i = 0; i < RUN * STORE_X; ++i) {
        const Place out = {first.x + i / channels, first.y, first.z, first.c + i % channels, first.n};
        if (WITH_INDICES && i < channels * pixels) indices[OFFSET(INDICES, out)] = index_of(pixel_of(totals[i]), out);
    }
}
