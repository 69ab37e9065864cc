// One output at a time, straight from the definition. Methods that let a NaN or an infinity stray into outputs that
// do not depend on it compute those again this way. It reads a copy of the weights: [filter][tap][channel].
#pragma once

#include "conv/epilogue.h"

// Those of one of the user's groups.
#define OWN_CHANNELS (CHANNELS / MERGED)
#define OWN_FILTERS (FILTERS / MERGED)

INLINE void copy_plain_weight(global const element *weights, global element *plain, size_t index) {
    if (index >= (size_t)DST_C * TAPS * OWN_CHANNELS) return;
    const int4 at = unravel(index, (int4)(OWN_CHANNELS, TAPS, FILTERS, 1));
    const int channel = at.z / OWN_FILTERS * OWN_CHANNELS + at.x;
    plain[index] = to_element(weight_at(weights, at.w, at.z, unravel(at.y, XYZ(KERNEL, 1)), channel));
}

// With the bias. `filter` counts through all the groups.
INLINE float plain_sum(const Launch *launch, global const element *plain, int4 pixel, int filter) {
    float sum = initial_sum(launch, filter / FILTERS, filter % FILTERS);
    NO_UNROLL for (int tap = 0; tap < TAPS; ++tap) {
        const int4 at = first_input(pixel) + unravel(tap, XYZ(KERNEL, 1)) * XYZ(DILATION, 0);
        if (!inside(at, XYZN(SRC))) continue;
        global const element *inputs =
            launch->src + OFFSET(SRC, at) + (offset_t)(filter / OWN_FILTERS * OWN_CHANNELS) * SRC_STEP_C;
        global const element *weights = plain + ((size_t)filter * TAPS + tap) * OWN_CHANNELS;
        NO_UNROLL for (int c = 0; c < OWN_CHANNELS; ++c)
            sum += to_float(inputs[(offset_t)c * SRC_STEP_C]) * to_float(weights[c]);
    }
    return sum;
}
