// Convolution with one input channel for each filter, which has no reduction to share and is bound by loads.
//
// A work-item computes BOX_X x BOX_Y outputs for a run of channels, as depthwise_box.h describes.
#include "conv/depthwise_box.h"
#include "conv/depthwise_packing.h"

LARGE_INLINE void finish_row(const Launch *launch, int pass, Outputs outputs, int4 first, float sums[BOX_X][RUN]) {
#define FINISH(x)                                                             \
    outputs.pixel_offset = output_offset(launch, first + (int4)(x, 0, 0, 0)), \
    finish_sums(launch, pass, outputs, sums[x])
    LIST(BOX_X, FINISH);
}

kernel ANY_WORK_GROUP void convolve(LAUNCH_PARAMETERS) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_item(&launch, &tile, &column)) return;
    const Outputs outputs = output_run(0, DST_C, column, RUN);
    const int channel = outputs.channel;
    const int4 first_output = BOX_CORNER(tile);

    global const float *packed = (global const float *)launch.weights + column * RUN;
    accumulator biases[RUN], sums[BOX_Y][BOX_X][RUN];
    initial_run(biases, &launch, channel, RUN);
    add_left_out(biases, packed, first_input(first_output));
#define BEGIN_ROW(y) begin_row(sums[y], biases)
    LIST(BOX_Y, BEGIN_ROW);
    add_windows(sums, launch.src, packed, first_output, channel);

    float scales[RUN], results[BOX_Y][BOX_X][RUN];
    load_run_scales(scales, &launch, channel, RUN);
#define SCALE_ROW(y) scale_row(results[y], sums[y], scales)
    LIST(BOX_Y, SCALE_ROW);
#define BLEND_ROW(y) finish_row(&launch, 0, outputs, first_output + (int4)(0, y, 0, 0), results[y])
#define STORE_ROW(y) finish_row(&launch, STORING_PASS, outputs, first_output + (int4)(0, y, 0, 0), results[y])
    if (HAS_BLENDING_PASS) LIST(BOX_Y, BLEND_ROW);
    LIST(BOX_Y, STORE_ROW);
}
