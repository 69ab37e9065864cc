// What the sums of a convolution of bytes start as, and the scales that turn them into floats.
//
// With x for an input, z for its zero point, and w for a weight less its own zero point, an output needs
//
//     bias + sum((x - z) * w)  =  bias - z * sum(w)  +  sum(x * w)
//
// So kernels multiply inputs as they are, and start from a number that depends only on the filter. That holds if the
// padding is read as z. But copy engines can only fill in zeros, so tiled.cl reads it as 0. Taps on padding then add
// nothing to sum(x * w), and must be left out of sum(w) too. Which those are depends on how near an output is to the
// ends of each axis: its *border*. Here are seven outputs of a kernel of five taps:
//
//     output   0 1 2 3 4 5 6       RIM_BEGIN and RIM_END are both 2.
//     border   1 2 0 0 0 3 4       Border 0 has all its taps.
//
// At BIAS_AT are a row of starts for each border, and then a row of scales. Sums are modulo 2^32, so one that fits in
// S32 is exact however large its parts were.
#pragma once

#pragma parameter int INPUT_ZERO               // z, among the inputs as the kernel multiplies them
#pragma parameter optional bool FLIPS_INPUTS   // Whether it then flips the top bit of each, and of the padding too
#pragma parameter xyz RIM_BEGIN, RIM_END       // The outputs at each end that have borders of their own
#pragma parameter xyz RIM_INPUTS, RIM_OUTPUTS  // The sizes of an image with at most one output between those

#include "conv/launch.h"

#ifndef FLIPS_INPUTS
#define FLIPS_INPUTS 0
#endif

#define STARTS_AS_ZEROS (!HAS_BIAS && INPUT_ZERO == 0 && !FLIPS_INPUTS)
#define BORDER_GRID (XYZ(RIM_BEGIN, 0) + XYZ(RIM_END, 0) + 1)
#define BORDERS ((RIM_BEGIN_X + RIM_END_X + 1) * (RIM_BEGIN_Y + RIM_END_Y + 1) * (RIM_BEGIN_Z + RIM_END_Z + 1))

// The pixel may lie outside dst.
INLINE int border_of(int4 pixel) {
    const int4 at = clamp(pixel, (int4)0, XYZN(DST) - 1), begin = XYZ(RIM_BEGIN, 0);
    const int4 past = at - (XYZN(DST) - XYZ(RIM_END, 0));
    return ravel(select(select((int4)0, 1 + begin + past, past >= 0), 1 + at, at < begin), BORDER_GRID);
}

// Whether a tap of a border's outputs does. It looks at the small image of RIM_INPUTS and RIM_OUTPUTS in place of the
// real one, so that images of any larger size share the packed starts.
INLINE bool falls_on_padding(int4 border, int4 tap) {
    const int4 output = select(border - 1, XYZ(RIM_OUTPUTS, 1) - BORDER_GRID + border, border > XYZ(RIM_BEGIN, 0));
    const int4 input = first_input(output) + tap * XYZ(DILATION, 0);
    return !inside(select(input, (int4)0, border == 0), XYZ(RIM_INPUTS, 1));
}

// A work-item takes one filter at one border.
kernel void pack_bias(TENSOR(const int, bias), global char *packed, TENSOR(const element, weights),
                      global const float *scales) {
    const size_t index = get_global_id(0);
    if (index >= (size_t)BORDERS * DST_C) return;
    const int channel = index % DST_C, group = channel / FILTERS;
    uint start = HAS_BIAS ? bias[bias_offset + channel * BIAS_STEP] : 0;
    NO_UNROLL for (int i = 0; i < TAPS; ++i) {
        const int4 tap = unravel(i, XYZ(KERNEL, 1));
        // What the instruction multiplies where the input stands for zero.
        const int zero = (falls_on_padding(unravel(index / DST_C, BORDER_GRID), tap) ? 0 : INPUT_ZERO) +
                         (SIGNED_ELEMENTS ? 128 : -128) * FLIPS_INPUTS;
        for (int c = 0; c < CHANNELS && zero != 0; ++c)
            start -= zero * (int)weight_at(weights + weights_offset, group, channel % FILTERS, tap, c);
    }
    KEPT(uint, packed, BIAS_AT)[index] = start;
    if (index < DST_C) KEPT(float, packed, BIAS_AT)[(size_t)BORDERS * DST_C + index] = scales[index];
}

// The words of a row for a constant `count` of a group's filters, from a multiple of it on. They may lie beyond its
// last.
INLINE void load_filter_words(uint *words, const Launch *launch, int row, int group, int filter, int count) {
    global const int *from = launch->bias + ((offset_t)row * DST_C + group * FILTERS);
    const int width = MIN(MIN(count, 4), FILTERS & -FILTERS);
    UNROLL for (int i = 0; i < 16; ++i) {
        if (i < count && row < BORDERS && STARTS_AS_ZEROS)
            words[i] = 0;
        else if (i < count && i % width == 0)
            load_words(words + i, from + min(filter + i, FILTERS - width), width);
    }
}

INLINE void initial_sums(int *sums, const Launch *launch, int group, int filter, int count) {
    load_filter_words((uint *)sums, launch, 0, group, filter, count);
}

// The same for the scales, which `scaled` takes.
INLINE void load_scales(float *scales, const Launch *launch, int group, int filter, int count) {
    uint words[16];
    load_filter_words(words, launch, BORDERS, group, filter, count);
    UNROLL for (int i = 0; i < 16; ++i)
        if (i < count) scales[i] = as_float(words[i]);
}

// Both for a run of the output's channels, all of which exist, as run_start gives it.
INLINE void load_channel_words(uint *words, const Launch *launch, int row, int channel, int count) {
    const int width = MIN(MIN(count, 4), DST_C & -DST_C);
    UNROLL for (int i = 0; i < 16; ++i)
        if (i < count && i % width == 0)
            load_words(words + i, launch->bias + ((offset_t)row * DST_C + channel + i), width);
}

INLINE void initial_run(int *sums, const Launch *launch, int channel, int count) {
    load_channel_words((uint *)sums, launch, 0, channel, count);
}

INLINE void load_run_scales(float *scales, const Launch *launch, int channel, int count) {
    uint words[16];
    load_channel_words(words, launch, BORDERS, channel, count);
    UNROLL for (int i = 0; i < 16; ++i)
        if (i < count) scales[i] = as_float(words[i]);
}
