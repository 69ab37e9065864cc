// What the depthwise kernels share. A work-item takes RUN neighbouring channels, which divides their number, and BOX_X
// outputs of a row. Packed weights are floats, [tap][channel].
#pragma once

#include "conv/epilogue.h"

#define ROW_SPAN ((BOX_X - 1) * STRIDE_X + (KERNEL_X - 1) * DILATION_X + 1)

// Whether the input `step` after a box's first lies in the tensor along an axis. Most do for every box, untested.
#define LAST_CORNER(A) ((DST_##A - 1L) / BOX_##A * BOX_##A * STRIDE_##A - PAD_##A)
#define REACHES(A, first, step) \
    (((step) >= PAD_##A && LAST_CORNER(A) + (step) < SRC_##A) || within((first) + (step), SRC_##A))

INLINE void load_filters(float *filters, global const float *packed) {
    uint words[RUN];
    UNROLL for (int i = 0; i < RUN; i += 4)
        load_words(words + i, packed + i, MIN(RUN, 4));
    UNROLL for (int i = 0; i < RUN; ++i)
        filters[i] = as_float(words[i]);
}

kernel void pack_weights(TENSOR(const element, weights), TENSOR(float, packed)) {
    const size_t index = get_global_id(0), tap = index / DST_C, channel = index % DST_C;
    if (tap >= TAPS) return;
    packed[index] =
        weight_at(weights + weights_offset, channel / FILTERS, channel % FILTERS, unravel(tap, XYZ(KERNEL, 1)), 0);
}
