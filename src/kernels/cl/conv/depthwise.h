// What the depthwise kernels share. A work-item takes a run of RUN neighbouring channels, and BOX_X outputs of a row.
//
// Bytes have no channels to sum over, so a dot product takes four taps of a row. The *operand* of a pixel is then a
// word with its channel's last four inputs, and the next pixel's is one shift away:
//
//     inputs of a channel      a     b     c     d     e
//     operands                 ...a  ..ab  .abc  abcd  bcde
//     a kernel of taps p q r               0pqr  0pqr  0pqr
//
// Packed weights are such operands, or floats: [row of the kernel][ROW_WEIGHTS][run][channel].
#pragma once

#pragma parameter int RUN, RUNS   // The channels of a run, and the runs of a pixel
#pragma parameter int MULTIPLIER  // The outputs of one input channel

#include "conv/box.h"
#include "conv/bytes.h"

#define ROW_WEIGHTS (CEIL_DIV(KERNEL_X, PER_PRODUCT) * WEIGHT_PARTS)
// The last tap of a row's first product. Those of the others follow at steps of PER_PRODUCT.
#define FIRST_LAST_TAP ((KERNEL_X - 1) % PER_PRODUCT)

#if QUANTIZED
typedef uint Operand;
#define as_operand as_uint

// From the i-th element of a run, and the operand of the pixel one tap before.
INLINE Operand operand_of(Run run, int i, Operand before) {
#if PTX
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(before) : "r"(run_word(run, i / 4)), "r"(0x2104 + i % 4));
    return before;
#else
    return before << 8 | (uchar)element_at(run, i);
#endif
}

#define add_operands add_dot
#else
typedef float Operand;
#define as_operand as_float

INLINE Operand operand_of(Run run, int i, Operand before) { return run_at(run, i); }
INLINE float add_operands(float sum, float input, float weight) { return sum + input * weight; }
#endif

// Pixel x's operand for channel c of the run, which is element i of `run`. The pixels before it must have theirs.
INLINE void set_operand(Operand row[ROW_SPAN][RUN], int x, int c, Run run, int i) {
    row[x][c] = operand_of(run, i, QUANTIZED && x >= DILATION_X ? row[MAX(x - DILATION_X, 0)][c] : 0);
}

// As fetch_run, but padding unless `present`.
INLINE Run fetch_inputs(global const element *from, int count, bool present) {
    Run run = flipped(PADDING_WORD);
    if (present) run = load_into_run(run, from, count);
    return flipped(run);
}

INLINE global const float *under_row(global const void *packed, int row) {
    return (global const float *)packed + (size_t)row * ROW_WEIGHTS * RUNS * RUN;
}

INLINE void begin_row(accumulator sums[BOX_X][RUN], const accumulator biases[RUN]) {
    UNROLL for (int i = 0; i < BOX_X * RUN; ++i)
        sums[i / RUN][i % RUN] = biases[i % RUN];
}

INLINE void load_operands(Operand operands[RUN], global const float *from) {
    float words[RUN];
    load_floats(words, from, RUN, true);
    UNROLL for (int i = 0; i < RUN; ++i)
        operands[i] = as_operand(words[i]);
}

// The weights of one row of the kernel.
INLINE void load_filters(Operand filters[ROW_WEIGHTS][RUN], global const float *row) {
#define LOAD_TAP(i) load_operands(filters[i], row + (size_t)i * RUNS * RUN)
    UNROLLED(ROW_WEIGHTS, LOAD_TAP);
}

// Adds the product that ends at `tap`, if one does.
INLINE void add_products(accumulator sums[RUN], const Operand values[RUN], Operand filters[ROW_WEIGHTS][RUN], int tap) {
    const int first = MAX(tap, 0) / PER_PRODUCT * WEIGHT_PARTS;
    UNROLL for (int i = 0; i < WEIGHT_PARTS * RUN; ++i)
        if (tap >= 0 && tap % PER_PRODUCT == FIRST_LAST_TAP)
            sums[i % RUN] = add_operands(sums[i % RUN], values[i % RUN], filters[first + i / RUN][i % RUN]);
}

// Adds pixel x of a row to each output of a row whose window holds it.
LARGE_INLINE void spread_pixel(accumulator sums[BOX_X][RUN], const Operand values[RUN],
                               Operand filters[ROW_WEIGHTS][RUN], int x) {
#define ADD_TO(output) add_products(sums[output], values, filters, TAP_ON(X, x, output))
    LIST(BOX_X, ADD_TO);
}

// The same for a whole row of inputs.
LARGE_INLINE void spread_row(accumulator sums[BOX_X][RUN], Operand values[ROW_SPAN][RUN],
                             Operand filters[ROW_WEIGHTS][RUN]) {
#define SPREAD_PIXEL(x) spread_pixel(sums, values[x], filters, x)
    UNROLLED(ROW_SPAN, SPREAD_PIXEL);
}

// A row's sums as the epilogue takes them. Only bytes have `scales`, from load_run_scales.
INLINE void scale_row(float results[BOX_X][RUN], accumulator sums[BOX_X][RUN], const float scales[RUN]) {
    UNROLL for (int i = 0; i < BOX_X * RUN; ++i)
        results[i / RUN][i % RUN] = scaled(sums[i / RUN][i % RUN], scales[i % RUN]);
}
