// From sums to outputs. Sums start as the bias, and end by being activated, rounded and stored.
#pragma once

#include "activation.h"
#include "conv/launch.h"

// `filter` counts within the group, and may lie beyond its last.
INLINE float initial_sum(const Launch *launch, int group, int filter) {
    if (!HAS_BIAS) return 0;
    const output bias = launch->bias[(offset_t)(group * FILTERS + min(filter, FILTERS - 1)) * BIAS_STEP];
    return DST_BYTES == ELEMENT_BYTES ? to_float(bias) : bias;
}

// Where a pixel's first channel goes; NOWHERE if the pixel is not to be written.
INLINE offset_t output_offset(const Launch *launch, int4 pixel) {
    const bool wanted = WINDOWED
                            ? inside(pixel - launch->window_begin.lo, launch->window_end.lo - launch->window_begin.lo)
                            : inside(pixel, XYZN(DST));
    return wanted ? OFFSET(DST, pixel) : NOWHERE;
}

// The same for the index-th pixel of the batch.
INLINE offset_t nth_output_offset(const Launch *launch, offset_t index) {
    if (index >= PIXELS) return NOWHERE;
    return DST_PIXEL_STEP && !WINDOWED ? index * DST_PIXEL_STEP : output_offset(launch, unravel(index, XYZN(DST)));
}

// Finishes the sums of `count` neighbouring channels from `channel` on, but none from `end` on. `count` is a constant
// power of two. Where DST_RUN is above one, `channel` and `end` are multiples of the smaller of the two.
INLINE void store_sums(const Launch *launch, offset_t pixel_offset, int channel, int end, const float *sums,
                       int count) {
    const int run = WINDOWED ? 1 : min(count, DST_RUN);
    UNROLL for (int first = 0; first < 16; first += run) {
        if (first >= count) break;
        const int c = channel + first;
        if (c >= end || (WINDOWED && (c < launch->window_begin.s4 || c >= launch->window_end.s4))) continue;
        float values[8];
        UNROLL for (int i = 0; i < 8; ++i)
            values[i] = i < run ? activate(sums[first + i]) : 0;
        global output *to = launch->dst + (offset_t)c * DST_STEP_C + pixel_offset;
#if DST_BYTES == ELEMENT_BYTES
        store_run(to, values, run);
#else
        const uint words[4] = {as_uint(values[0]), as_uint(values[1]), as_uint(values[2]), as_uint(values[3])};
        store_words(to, words, run);
#endif
    }
}
