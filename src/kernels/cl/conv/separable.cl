// A depthwise convolution and the pointwise one after it, in one launch.
//
// A work-group makes TILE_FILTERS channels of TILE_PIXELS neighbouring pixels, in three passes:
// 1. It computes every depthwise channel of those pixels into local memory.
// 2. Each work-item multiplies ROWS pixels by four filters, over one of SLICES interleaved shares of the channels.
// 3. It adds up the shares, in a fixed order.
// Layers that gain from this are so small that their time is latency. So the loads of each pass start a pass early.
//
// `parameters` holds rows: [TAPS + 1][CHANNELS] of depthwise weights and bias, then [CHANNELS + 1][FILTER_PITCH] of
// pointwise ones.
#pragma parameter int TILE_PIXELS, TILE_FILTERS, ROWS, SLICES, GROUP
#pragma parameter int RUN                  // The channels of one access to the input
#pragma parameter int PITCH, FILTER_PITCH  // Of a pixel in local memory, and of a row of pointwise weights
#pragma parameter bool EARLY               // Whether all of a batch of loads must start before any is used
#pragma parameter token INNER_ACTIVATION   // That of the depthwise convolution
#pragma parameter float INNER_ACTIVATION_A, INNER_ACTIVATION_B

#include "conv/problem.h"
#include "ptx/megakernel.h"
#include "run.h"
#include "tile/epilogue.h"

#define QUADS (TILE_FILTERS / 4)
#define BANDS (TILE_PIXELS / ROWS)
#define STEPS CEIL_DIV(CHANNELS / 4, SLICES)
#define RUNS (CHANNELS / RUN)
#define BATCH MIN(TAPS, 9)  // The taps whose loads are in flight together
#define OUTPUTS (TILE_PIXELS * TILE_FILTERS)
#define OUTPUTS_EACH CEIL_DIV(OUTPUTS, GROUP)

#if ELEMENT_BYTES == 2
typedef ushort4 element4;
#else
typedef float4 element4;
#endif

INLINE float4 to_float4(element4 v) { return (float4)(to_float(v.x), to_float(v.y), to_float(v.z), to_float(v.w)); }

// RUN channels of one pixel of the depthwise convolution. The whole work-group calls it; some items with `real` false.
INLINE void depthwise_run(local float *to, global const element *src, global const element *weights, int4 pixel,
                          bool real) {
    const int4 corner = first_input(pixel);
    const Run bias = fetch_run(weights + TAPS * CHANNELS, RUN, real);
    float sums[RUN];
    UNROLL for (int i = 0; i < RUN; ++i)
        sums[i] = 0;
    UNROLL for (int first = 0; first < TAPS; first += BATCH) {
        Run inputs[BATCH], factors[BATCH];
        UNROLL for (int i = 0; i < BATCH; ++i) {
            const int4 step = unravel(first + i, XYZ(KERNEL, 1)) * XYZ(DILATION, 0);
            const bool wanted = real && first + i < TAPS;
            inputs[i] = fetch_run(src + OFFSET(SRC, corner) + OFFSET(SRC, step), RUN,
                                  wanted & inside(corner + step, XYZN(SRC)));
            factors[i] = fetch_run(weights + (first + i) * CHANNELS, RUN, wanted);
        }
        // Keeps NVIDIA's assembler from saving registers by waiting for each load before it starts the next.
        if (PTX && EARLY) barrier(CLK_GLOBAL_MEM_FENCE);
        if (real) UNROLL
            for (int i = 0; i < BATCH * RUN; ++i)
                sums[i % RUN] += run_at(inputs[i / RUN], i % RUN) * run_at(factors[i / RUN], i % RUN);
    }
    if (!real) return;
    UNROLL for (int i = 0; i < RUN; ++i)
        sums[i] = INNER_ACTIVATION(sums[i] + run_at(bias, i), INNER_ACTIVATION_A, INNER_ACTIVATION_B);
    UNROLL for (int i = 0; i < RUN; i += MIN(RUN, 4)) {
#if RUN >= 4
        *(local float4 *)(to + i) = (float4)(sums[i], sums[i + 1], sums[i + 2], sums[i + 3]);
#else
        UNROLL for (int j = 0; j < RUN; ++j)
            to[j] = sums[j];
#endif
    }
}

// Where the index-th output of a tile goes, or NOWHERE.
INLINE offset_t tile_output(int index, offset_t first_pixel, int first_filter) {
    const offset_t pixel = first_pixel + index / TILE_FILTERS;
    const int filter = first_filter + index % TILE_FILTERS;
    const int4 at = unravel(pixel, XYZN(DST));
    return index < OUTPUTS && pixel < PIXELS && filter < FILTERS ? OFFSET(DST, at) + (offset_t)filter * DST_STEP_C
                                                                 : NOWHERE;
}

kernel WORK_GROUP(GROUP) void separable(TENSOR(const element, src), TENSOR(const element, parameters),
                                        TENSOR(const element, residual), TENSOR(element, dst)) {
    // First [TILE_PIXELS][PITCH] depthwise results, then [SLICES][TILE_PIXELS][TILE_FILTERS] shares of sums.
    local float4 memory[MAX(TILE_PIXELS * PITCH, SLICES * OUTPUTS) / 4];
    src = OR_SHARED(element, src, dst) + src_offset;
    residual = OR_SHARED(element, residual, dst) + residual_offset;
    parameters += parameters_offset;
    global const element *pointwise = parameters + (TAPS + 1) * CHANNELS;
    const int item = get_local_id(0), quad = item % QUADS, band = item / QUADS % BANDS, slice = item / QUADS / BANDS;
    const int first_filter = get_group_id(0) % CEIL_DIV(FILTERS, TILE_FILTERS) * TILE_FILTERS;
    const offset_t first_pixel = (index_t)get_group_id(0) / CEIL_DIV(FILTERS, TILE_FILTERS) * TILE_PIXELS;

    // Work beyond the tensors repeats their last part, and is dropped later.
    element4 weights[STEPS][4];
    UNROLL for (int i = 0; i < STEPS * 4; ++i) {
        const int channel = min(slice + i / 4 * SLICES, CHANNELS / 4 - 1) * 4 + i % 4;
        weights[i / 4][i % 4] = *(global const element4 *)(pointwise + channel * FILTER_PITCH +
                                                           min(first_filter + quad * 4, FILTER_PITCH - 4));
    }
    await_inputs_together(1 << 2);  // The parameters

    NO_UNROLL for (int first = 0; first < TILE_PIXELS * RUNS; first += GROUP) {
        const int i = first + item, row = i / RUNS, channel = i % RUNS * RUN;
        depthwise_run((local float *)memory + row * PITCH + channel, src + (offset_t)channel * SRC_STEP_C,
                      parameters + channel, unravel(min(first_pixel + row, (offset_t)PIXELS - 1), XYZN(DST)),
                      row < TILE_PIXELS);
    }

    element biases[OUTPUTS_EACH], residuals[OUTPUTS_EACH];
    UNROLL for (int i = 0; i < OUTPUTS_EACH; ++i) {
        const int index = item + i * GROUP;
        const offset_t at = tile_output(index, first_pixel, first_filter);
        biases[i] = pointwise[CHANNELS * FILTER_PITCH + min(first_filter + index % TILE_FILTERS, FILTERS - 1)];
        residuals[i] = HAS_RESIDUAL && at != NOWHERE ? residual[at] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float4 sums[ROWS];
    UNROLL for (int row = 0; row < ROWS; ++row)
        sums[row] = 0;
    UNROLL for (int step = 0; step < STEPS; ++step) {
        const int four = slice + step * SLICES;
        if (four >= CHANNELS / 4) continue;
        const float4 w0 = to_float4(weights[step][0]), w1 = to_float4(weights[step][1]),
                     w2 = to_float4(weights[step][2]), w3 = to_float4(weights[step][3]);
        UNROLL for (int row = 0; row < ROWS; ++row) {
            const float4 x = memory[(band + row * BANDS) * (PITCH / 4) + four];
            sums[row] = sums[row] + x.x * w0 + x.y * w1 + x.z * w2 + x.w * w3;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int row = 0; row < ROWS; ++row)
        if (slice < SLICES) memory[(slice * TILE_PIXELS + band + row * BANDS) * QUADS + quad] = sums[row];
    barrier(CLK_LOCAL_MEM_FENCE);

    UNROLL for (int i = 0; i < OUTPUTS_EACH; ++i) {
        const int index = item + i * GROUP;
        const offset_t at = tile_output(index, first_pixel, first_filter);
        if (at == NOWHERE) continue;
        float sum = to_float(biases[i]);
        UNROLL for (int share = 0; share < SLICES; ++share)
            sum += ((local const float *)memory)[share * OUTPUTS + index];
        dst[dst_offset + at] = to_element(epilogue(sum, to_float(residuals[i]), 1, 1));
    }
}
