// Packs the weights of a depthwise kernel, in the order that depthwise.h gives.
#pragma once

#include "conv/depthwise.h"

#if QUANTIZED
// One part of the weights of the product that ends at `tap`.
INLINE Operand packed_weight(global const element *weights, int channel, int4 tap, int part) {
    uint word = 0;
    for (int i = 0; i < 4 && tap.x >= 0; ++i, --tap.x)
        word |= (uint)(uchar)(int)weight_part(weight_at(weights, channel / FILTERS, channel % FILTERS, tap, 0), part)
                << 8 * i;
    return word;
}
#else
INLINE Operand packed_weight(global const element *weights, int channel, int4 tap, int part) {
    return weight_at(weights, channel / FILTERS, channel % FILTERS, tap, 0);
}
#endif

kernel void pack_weights(TENSOR(const element, weights), TENSOR(Operand, packed)) {
    if (get_global_id(0) >= (size_t)KERNEL_Z * KERNEL_Y * ROW_WEIGHTS * RUNS * RUN) return;
    const int4 at = unravel(get_global_id(0), (int4)(RUN, RUNS, WEIGHT_PARTS, 1));
    int4 tap = unravel(at.w, (int4)(ROW_WEIGHTS / WEIGHT_PARTS, KERNEL_Y, KERNEL_Z, 1));
    tap.x = tap.x * PER_PRODUCT + FIRST_LAST_TAP;
    packed[get_global_id(0)] = packed_weight(weights + weights_offset, run_start(at.y, RUN, DST_C) + at.x, tap, at.z);
}
