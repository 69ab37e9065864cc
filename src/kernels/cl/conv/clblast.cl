// What surrounds CLBlast's matrix product. Weights are packed as [DEPTH][DST_C]. The products arrive in place of
// src, as [pixel][DST_C], and one work-item finishes one of them.
#include "conv/addressing.h"
#include "conv/epilogue.h"

kernel void pack_weights(TENSOR(const element, weights), TENSOR(element, packed)) {
    const size_t item = get_global_id(0);
    if (item >= (size_t)DEPTH * DST_C) return;
    const int k = item / DST_C, channel = item % DST_C;
    packed[packed_offset + item] =
        weight_at(weights + weights_offset, channel / FILTERS, channel % FILTERS, folded_tap(k), k % CHANNELS);
}

kernel void convolve(LAUNCH_PARAMETERS) {
    const Launch launch = LAUNCH;
    offset_t pixel;
    int channel;
    if (!claim_item(&launch, &pixel, &channel)) return;
    float sum = initial_sum(&launch, channel / FILTERS, channel % FILTERS) +
                launch.src[(pixel - launch.first_row) * DST_C + channel];
    const Outputs place = {nth_output_offset(&launch, pixel), channel, INT_MAX, 1};
    FOR_EACH_PASS (pass) finish_sums(&launch, pass, place, &sum);
}
