// What the depthwise kernels share. A work-item takes a run of RUN neighbouring channels, and BOX_X outputs of a row.
// Packed weights are floats, [tap][run][channel].
#pragma once

#include "conv/box.h"
#include "conv/epilogue.h"

INLINE global const float *under_tap(global const void *packed, int tap) {
    return (global const float *)packed + (size_t)tap * COLUMNS * RUN;
}

kernel void pack_weights(TENSOR(const element, weights), TENSOR(float, packed)) {
    if (get_global_id(0) >= (size_t)TAPS * COLUMNS * RUN) return;
    const int4 at = unravel(get_global_id(0), (int4)(RUN, COLUMNS, TAPS, 1));
    const int channel = run_start(at.y, RUN, DST_C) + at.x;
    packed[get_global_id(0)] =
        weight_at(weights + weights_offset, channel / FILTERS, channel % FILTERS, unravel(at.z, XYZ(KERNEL, 1)), 0);
}
