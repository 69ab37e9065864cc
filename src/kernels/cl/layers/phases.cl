// The two ends of a transposed convolution. Its outputs fall into STRIDE_X * STRIDE_Y * STRIDE_Z phases by their
// remainders, and each phase is an ordinary convolution of the input with some of the taps, reversed. One convolution
// computes them all, with a set of filters for each phase; its result is COARSE. Nothing multiplies inserted zeros.
// With a stride of two and the taps a b c d, on the inputs x:
//
//     output 2i       =  c * x[i - 1]  +  a * x[i]       phase 0, whose filter is c a
//     output 2i + 1   =  d * x[i - 1]  +  b * x[i]       phase 1, whose filter is d b
//
// `split_filters` makes those filters, and `interleave` puts the results in order. Where none is cropped and no tap is
// missing, as when the kernel is the size of the stride, the convolution does that itself (SHUFFLE in conv/problem.h).
//
// A convolution of bytes also adds the bias and requantises. Then `interleave` only moves, and its elements are dst's.
#include "activation.h"
#include "digits.h"
#include "element.h"
#if QUANTIZED
#include "conv/weight_zeros.h"
#else
#define weight_zero(filter) 0
#endif

#pragma parameter axes SRC, WEIGHT, PHASED, COARSE, DST  // PHASED is the weights of all the phases
#pragma parameter axes SRC_STEP, WEIGHT_STEP, PHASED_STEP, COARSE_STEP, DST_STEP
#pragma parameter axes BEGIN, COUNT  // The box that is written
#pragma parameter xyz KERNEL, STRIDE, DILATION, PAD, SPACING
#pragma parameter token ACTIVATION
#pragma parameter float ACTIVATION_A, ACTIVATION_B
#pragma parameter int GROUPS, RUN, BIAS_STEP
#pragma parameter bool CHANNELS_LAST, HAS_ZERO_TAPS, HAS_BIAS
#pragma varying xyzn SRC, COARSE, DST, COUNT
#pragma varying axes SRC_STEP, COARSE_STEP, DST_STEP

#define PHASES (STRIDE_X * STRIDE_Y * STRIDE_Z)
#define FILTERS (DST_C / GROUPS)

#define OFFSET(T, x, y, z, c, n)                                                            \
    ((offset_t)(x) * T##_STEP_X + (offset_t)(y) * T##_STEP_Y + (offset_t)(z) * T##_STEP_Z + \
     (offset_t)(c) * T##_STEP_C + (offset_t)(n) * T##_STEP_N)

// The user's tap that a tap of a phase stands for, or -1. The phase's taps lie `spacing` outputs apart.
INLINE int original_tap(int tap, int taps, int phase, int spacing, int dilation, int original_taps) {
    const int distance = phase + (taps - 1 - tap) * spacing;
    return distance % dilation == 0 && distance / dilation < original_taps ? distance / dilation : -1;
}

#define ORIGINAL_TAP(A, tap, phase) original_tap(tap, PHASED_##A, phase, SPACING_##A, DILATION_##A, KERNEL_##A)

// Writes the filters of the phases as dense [group][phase][filter][channel][z][y][x], one weight for each work-item.
kernel void split_filters(TENSOR(element, phased), TENSOR(const element, weights)) {
    index_t rest = get_global_id(0);
    const int tap_x = take_digit(&rest, PHASED_X), tap_y = take_digit(&rest, PHASED_Y),
              tap_z = take_digit(&rest, PHASED_Z);
    const int channel = take_digit(&rest, PHASED_C), filter = take_digit(&rest, FILTERS);
    const int x = ORIGINAL_TAP(X, tap_x, take_digit(&rest, STRIDE_X));
    const int y = ORIGINAL_TAP(Y, tap_y, take_digit(&rest, STRIDE_Y));
    const int z = ORIGINAL_TAP(Z, tap_z, take_digit(&rest, STRIDE_Z));
    if (rest >= GROUPS) return;
    phased[phased_offset + get_global_id(0)] =
        x < 0 || y < 0 || z < 0 ? weight_zero(rest * FILTERS + filter)
                                : weights[weights_offset + OFFSET(WEIGHT, x, y, z, channel, rest * FILTERS + filter)];
}

// One element of COARSE, from those of its phase's taps that stand for one of the user's.
INLINE float sum_of_real_taps(global const element *src, global const element *phased, int3 full, uint filter, uint n) {
    const int3 stride = (int3)(STRIDE_X, STRIDE_Y, STRIDE_Z), phase = full % stride;
    const int3 last_tap = (int3)(PHASED_X, PHASED_Y, PHASED_Z) - 1, spacing = (int3)(SPACING_X, SPACING_Y, SPACING_Z);
    const uint first_channel = filter / (PHASES * FILTERS) * PHASED_C;
    float sum = 0;
    NO_UNROLL for (int i = 0; i < PHASED_X * PHASED_Y * PHASED_Z; ++i) {
        const int3 tap = (int3)(i % PHASED_X, i / PHASED_X % PHASED_Y, i / (PHASED_X * PHASED_Y));
        const int3 in = full / stride - (last_tap - tap) * (spacing / stride);
        if (ORIGINAL_TAP(X, tap.x, phase.x) < 0 || ORIGINAL_TAP(Y, tap.y, phase.y) < 0 ||
            ORIGINAL_TAP(Z, tap.z, phase.z) < 0 || !within(in.x, SRC_X) || !within(in.y, SRC_Y) || !within(in.z, SRC_Z))
            continue;
        NO_UNROLL for (int c = 0; c < PHASED_C; ++c)
            sum += to_float(src[OFFSET(SRC, in.x, in.y, in.z, first_channel + c, n)]) *
                   to_float(phased[OFFSET(PHASED, tap.x, tap.y, tap.z, c, filter)]);
    }
    return sum;
}

// Puts the phases in their places, with the bias and the activation. A work-item moves RUN channels of one pixel.
kernel void interleave(UNALIASED_TENSOR(element, dst), UNALIASED_TENSOR(const element, coarse),
                       UNALIASED_TENSOR(const element, bias), TENSOR(const element, src),
                       TENSOR(const element, phased)) {
    index_t rest = get_global_id(0);
    int run = CHANNELS_LAST ? take_digit(&rest, COUNT_C) : 0;
    const uint x = BEGIN_X + take_digit(&rest, COUNT_X), y = BEGIN_Y + take_digit(&rest, COUNT_Y),
               z = BEGIN_Z + take_digit(&rest, COUNT_Z);
    if (!CHANNELS_LAST) run = take_digit(&rest, COUNT_C);
    if (rest >= COUNT_N) return;
    const uint c = BEGIN_C + run * RUN, n = BEGIN_N + rest;

    const uint full_x = x + PAD_X, full_y = y + PAD_Y, full_z = z + PAD_Z;
    const uint phase = (full_z % STRIDE_Z * STRIDE_Y + full_y % STRIDE_Y) * STRIDE_X + full_x % STRIDE_X;
    const uint filter = (c / FILTERS * PHASES + phase) * FILTERS + c % FILTERS;
    float values[RUN];
    load_run(
        values,
        coarse + coarse_offset + OFFSET(COARSE, full_x / STRIDE_X, full_y / STRIDE_Y, full_z / STRIDE_Z, filter, n),
        RUN);
    UNROLL for (int i = 0; i < RUN; ++i) {
        // A phase with too few taps is filled up with weights of zero. Those turn an infinite or NaN input into a NaN,
        // though the output does not depend on it. So a NaN is computed again without them.
        if (HAS_ZERO_TAPS && isnan(values[i]))
            values[i] = sum_of_real_taps(src + src_offset, phased + phased_offset, (int3)(full_x, full_y, full_z),
                                         filter + i, n);
        if (HAS_BIAS) values[i] += to_float(bias[bias_offset + (offset_t)(c + i) * BIAS_STEP]);
        values[i] = activate(values[i]);
    }
    store_run(dst + dst_offset + OFFSET(DST, x, y, z, c, n), values, RUN);
}
