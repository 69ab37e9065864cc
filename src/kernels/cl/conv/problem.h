// The problem, as every convolution kernel sees it. All sizes and strides are constants, from ConvProblem::options.
//
// A pixel is an int4: x, y, z and the image's number in the batch. CHANNELS and FILTERS count within one group.
// A group may be MERGED of the user's, with zeros for the weights between them.
#pragma once

#pragma parameter axes SRC, DST                         // Sizes
#pragma parameter axes SRC_STEP, DST_STEP, WEIGHT_STEP  // Strides, in elements
#pragma parameter int SRC_PIXEL_STEP, DST_PIXEL_STEP    // Between all the pixels of a batch, if that is even; else 0
#pragma parameter xyz KERNEL, STRIDE, DILATION, PAD
#pragma parameter xyz SHUFFLE  // See channel_offset
#pragma parameter int GROUPS, MERGED
#pragma varying xyzn SRC, DST
#pragma varying axes SRC_STEP, DST_STEP

#include "coordinates.h"
#if QUANTIZED
#include "conv/weight_zeros.h"
#endif

#define CHANNELS (SRC_C / GROUPS)
#define FILTERS (DST_C / GROUPS)
#define TAPS (KERNEL_X * KERNEL_Y * KERNEL_Z)
#define IMAGE_PIXELS ((offset_t)DST_X * DST_Y * DST_Z)
#define PIXELS (IMAGE_PIXELS * DST_N)

// Where a channel of an output lies. With a SHUFFLE, each output stands for a block of that many pixels, and its
// channels are those of the block's pixels, one after another.
INLINE offset_t channel_offset(int channel) {
    const uint pixel_channels = DST_C / (SHUFFLE_X * SHUFFLE_Y * SHUFFLE_Z);
    if (pixel_channels == DST_C) return (offset_t)channel * DST_STEP_C;
    const int4 pixel = unravel(channel / pixel_channels, XYZ(SHUFFLE, 1));
    return channel % pixel_channels + pixel.x * (offset_t)(DST_STEP_X / SHUFFLE_X) +
           pixel.y * (offset_t)(DST_STEP_Y / SHUFFLE_Y) + pixel.z * (offset_t)(DST_STEP_Z / SHUFFLE_Z);
}

// The input pixel under an output's first tap. It may lie in the padding.
INLINE int4 first_input(int4 output) { return output * XYZ(STRIDE, 1) - XYZ(PAD, 0); }

// One weight of the user's tensor, less any zero point; zero beyond the group's filters and channels.
INLINE float weight_at(global const element *weights, int group, int filter, int4 tap, int channel) {
    if (filter >= FILTERS || channel >= CHANNELS) return 0;
    if (MERGED > 1 && filter / (FILTERS / MERGED) != channel / (CHANNELS / MERGED)) return 0;
    tap.w = group * FILTERS + filter;
    const element weight =
        weights[OFFSET(WEIGHT, tap) + (offset_t)(MERGED > 1 ? channel % (CHANNELS / MERGED) : channel) * WEIGHT_STEP_C];
#if QUANTIZED
    return centred_weight(weight, tap.w);
#else
    return to_float(weight);
#endif
}
