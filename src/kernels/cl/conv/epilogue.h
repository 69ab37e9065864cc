// From sums to outputs: the bias that they start as, the residual, the epilogue and the stores.
#pragma once

#pragma parameter bool HAS_BIAS
#pragma parameter bool RESIDUAL_PER_FILTER  // Whether all pixels share one residual
#pragma parameter int BIAS_STEP
#pragma parameter int DST_RUN  // The neighbouring channels of dst that one access can move

#include "conv/launch.h"
#include "tile/epilogue.h"

#if QUANTIZED
#include "conv/quantized.h"
#else
#if HAS_BIAS && WEIGHTS != WEIGHTS_RAW
kernel void pack_bias(TENSOR(const output, bias), global char *packed) {
    const size_t channel = get_global_id(0);
    if (channel < DST_C) KEPT(output, packed, BIAS_AT)[channel] = bias[bias_offset + channel * BIAS_STEP];
}
#endif

// `filter` counts within the group, and may lie beyond its last.
INLINE float initial_sum(const Launch *launch, int group, int filter) {
    const offset_t channel = group * FILTERS + min(filter, FILTERS - 1);
    float bias[8];
    load_outputs(bias, launch->bias + channel * (WEIGHTS == WEIGHTS_RAW ? BIAS_STEP : 1), 1, HAS_BIAS);
    return bias[0];
}

// The same for a run of the output's channels, all of which exist, in one access. The weights must be packed.
INLINE void initial_run(float *sums, const Launch *launch, int channel, int count) {
    load_outputs(sums, launch->bias + channel, count, HAS_BIAS);
}

// The same for a constant `count` of a group's filters, from a multiple of it on.
INLINE void initial_sums(float *sums, const Launch *launch, int group, int filter, int count) {
    if (WEIGHTS != WEIGHTS_RAW && FILTERS % count == 0) {
        initial_run(sums, launch, group * FILTERS + min(filter, FILTERS - count), count);
        return;
    }
    UNROLL for (int i = 0; i < 8; ++i)
        if (i < count) sums[i] = initial_sum(launch, group, filter + i);
}
#endif

// Zeros unless `present`. The conversion stands outside that condition; see load_run_or.
INLINE void load_residuals(float *values, global const addend *from, int count, bool present) {
    if (count == 1) {
        values[0] = PASTE(RESIDUAL, _to_float)(present ? *from : 0);
        return;
    }
    uint4 run = 0;
    if (present) run = load_run_bytes(run, from, count * sizeof(addend));
    UNROLL for (int i = 0; i < LONGEST_RUN; ++i)
        if (i < count) values[i] = RUN_AT(RESIDUAL, run, i);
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

// The sums of `count` neighbouring channels of one pixel, from `channel` on, of which those from `begin` to `end` are
// this work-item's. `count` is a constant. The others are multiples of it or of DST_RUN, whichever is smaller.
typedef struct {
    offset_t pixel_offset;
    int channel, end, count;
    uint begin;
} Outputs;

// The index-th run of the `count` channels from `first` on, at no pixel yet; see run_start.
INLINE Outputs output_run(int first, int count, int index, int run) {
    return (Outputs){NOWHERE, first + run_start(index, run, count), INT_MAX, run,
                     count % run ? first + index * run : 0};
}

INLINE int access_width(Outputs outputs) { return WINDOWED ? 1 : MIN(outputs.count, DST_RUN); }

INLINE bool is_wanted(const Launch *launch, Outputs outputs, int i) {
    const int c = outputs.channel + i;
    return (outputs.pixel_offset != NOWHERE) & ((uint)c >= outputs.begin) & (c < outputs.end) &
           (!WINDOWED || (c >= launch->window_begin.s4 && c < launch->window_end.s4));
}

INLINE offset_t offset_of(Outputs outputs, int i) { return channel_offset(outputs.channel + i); }

// The residual is not read if beta is zero. It may be dst itself, so loads cannot move past stores: blend all of a
// work-item's sums before storing any.
INLINE void blend_sums(const Launch *launch, Outputs outputs, float *sums) {
    const float alpha = BLENDED ? launch->alpha : 1, beta = BLENDED ? launch->beta : 1;
    const int width = access_width(outputs);
    UNROLL for (int first = 0; first < 16; first += width) {
        if (first >= outputs.count) break;
        float residual[LONGEST_RUN];
        load_residuals(residual,
                       launch->residual + (RESIDUAL_PER_FILTER ? outputs.channel + first
                                                               : offset_of(outputs, first) + outputs.pixel_offset),
                       width, HAS_RESIDUAL && beta != 0 && is_wanted(launch, outputs, first));
        UNROLL for (int i = 0; i < LONGEST_RUN; ++i)
            if (i < width) sums[first + i] = epilogue(sums[first + i], residual[i], alpha, beta);
    }
}

INLINE void store_sums(const Launch *launch, Outputs outputs, const float *sums) {
    const int width = access_width(outputs);
    UNROLL for (int first = 0; first < 16; first += width) {
        if (first >= outputs.count) break;
        float values[LONGEST_RUN];
        UNROLL for (int i = 0; i < LONGEST_RUN; ++i)
            values[i] = i < width ? as_stored(sums[first + i]) : 0;
        if (is_wanted(launch, outputs, first))
            store_outputs(launch->dst + offset_of(outputs, first) + outputs.pixel_offset, values, width);
    }
}

// A kernel calls this on all its sums in each pass. Those of bytes must be `scaled` first.
INLINE void finish_sums(const Launch *launch, int pass, Outputs outputs, float *sums) {
    if (pass == 0)
        blend_sums(launch, outputs, sums);
    else
        store_sums(launch, outputs, sums);
}
