// Convolution with one input channel for each filter, which has no reduction to share and is bound by loads.
//
// A work-item computes BOX_X x BOX_Y outputs. It reads each row of their inputs once, and adds it to every output row
// that it reaches.
#include "conv/depthwise.h"

#define COLUMN_SPAN ((BOX_Y - 1) * STRIDE_Y + (KERNEL_Y - 1) * DILATION_Y + 1)

// One pixel's inputs for the output channels from `channel` on.
INLINE void load_inputs(float *values, global const element *pixel, int channel, bool real) {
    UNROLL for (int i = 0; i < RUN; i += INPUT_RUN)
        load_run_or(values + i, pixel + (offset_t)((uint)(channel + i) / FILTERS) * SRC_STEP_C, INPUT_RUN, real, 0);
}

// Adds the input row that lies `row` below the box's first, within one plane of the kernel.
INLINE void add_row(float sums[BOX_Y][BOX_X][RUN], global const element *src, int4 corner, int row, int channel,
                    global const float *plane) {
    float values[ROW_SPAN][RUN];
    UNROLL for (int x = 0; x < ROW_SPAN; ++x) {
        const int4 step = (int4)(x, row, 0, 0);
        load_inputs(values[x], src + OFFSET(SRC, step), channel, REACHES(X, corner.x, x) & REACHES(Y, corner.y, row));
    }
    UNROLL for (int y = 0; y < BOX_Y; ++y) {
        const int reach = row - y * STRIDE_Y;
        if (reach < 0 || reach % DILATION_Y != 0 || reach / DILATION_Y >= KERNEL_Y) continue;
        UNROLL for (int tap = 0; tap < KERNEL_X; ++tap) {
            float filters[RUN];
            load_floats(filters, under_tap(plane, reach / DILATION_Y * KERNEL_X + tap), RUN, true);
            UNROLL for (int x = 0; x < BOX_X; ++x) {
                UNROLL for (int i = 0; i < RUN; ++i)
                    sums[y][x][i] += values[x * STRIDE_X + tap * DILATION_X][i] * filters[i];
            }
        }
    }
}

kernel void convolve(LAUNCH_PARAMETERS) {
    const Launch launch = LAUNCH;
    offset_t tile;
    int column;
    if (!claim_item(&launch, &tile, &column)) return;
    Outputs outputs = output_run(0, DST_C, column, RUN);
    const int channel = outputs.channel;
    const int4 first_output = BOX_CORNER(tile);

    float biases[RUN], sums[BOX_Y][BOX_X][RUN];
    initial_run(biases, &launch, channel, RUN);
    UNROLL for (int i = 0; i < BOX_Y * BOX_X * RUN; ++i)
        sums[i / RUN / BOX_X][i / RUN % BOX_X][i % RUN] = biases[i % RUN];

    NO_UNROLL for (int z = 0; z < KERNEL_Z; ++z) {
        const int4 corner = first_input(first_output) + (int4)(0, 0, z * DILATION_Z, 0);
        if (!within(corner.z, SRC_Z)) continue;
        global const element *inputs = launch.src + OFFSET(SRC, corner);
        global const float *plane = under_tap(launch.weights, z * KERNEL_Y * KERNEL_X) + column * RUN;
#if BOX_Y == 1 && KERNEL_Y > 3
        NO_UNROLL for (int y = 0; y < KERNEL_Y; ++y)
            add_row(sums, inputs, corner, y * DILATION_Y, channel, plane);
#else
        UNROLL for (int row = 0; row < COLUMN_SPAN; row += BOX_Y == 1 ? DILATION_Y : 1)
            add_row(sums, inputs, corner, row, channel, plane);
#endif
    }

    FOR_EACH_PASS (pass) {
        UNROLL for (int p = 0; p < BOX_Y * BOX_X; ++p) {
            const int x = p % BOX_X, y = p / BOX_X;
            outputs.pixel_offset = output_offset(&launch, first_output + (int4)(x, y, 0, 0));
            finish_sums(&launch, pass, outputs, sums[y][x]);
        }
    }
}
