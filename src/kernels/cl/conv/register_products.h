// The operands of register.cl, and their products. Elements stay as they were loaded until they are multiplied, so that
// two F16 values share a register. A product of bytes takes a word of four channels from each operand.
#pragma once

#pragma parameter int M0, N0, K0      // A work-item's pixels and filters, and the channels of one step
#pragma parameter int STEP_PRODUCTS   // K0 / PER_PRODUCT, as a plain number
#pragma parameter int STEP_TAPS       // The taps along x of one step: one, or all
#pragma parameter int PHASES          // Tap t + PHASES has the inputs of tap t, one pixel on. STEP_TAPS if none has
#pragma parameter int INPUT_RUN       // The neighbouring channels of the input that one load takes
#pragma parameter bool HALF_PRODUCTS  // Fast math: a few steps are summed in F16, at twice the rate, and those in F32
#pragma parameter int SUM_STEPS       // How many; 1 for other products
#pragma parameter bool SIMD           // For a CPU, which converts a whole vector of inputs as fast as one

#include "conv/bytes.h"

#if ELEMENT_BYTES == 1
#define VECTOR 16
#elif ELEMENT_BYTES == 2
#define VECTOR 8
#else
#define VECTOR 4
#endif

// One pixel's inputs under one tap are INPUT_RUNS runs of HELD_RUN.
#define HELD_RUN MAX(INPUT_RUN, PER_PRODUCT)
#define INPUT_RUNS (K0 / HELD_RUN)

// These have one value for each of a work-item's filters.
typedef VECTOR_OF(float, N0) Floats;
#if QUANTIZED
typedef VECTOR_OF(int, N0) Sums;
typedef Sums Elements;  // Words of four
#else
typedef Floats Sums;
typedef VECTOR_OF(ELEMENT_SCALAR, N0) Elements;
#endif

// Products are summed in Factors: begin_products, add_product for each term or word of them, and end_products.
#if HALF_PRODUCTS
typedef VECTOR_OF(half, N0) Factors;

INLINE Factors to_factors(Elements weights) { return VECTOR_OF(as_half, N0)(weights); }
INLINE half input_at(Run run, int i) { return as_half(element_at(run, i)); }
INLINE Factors begin_products(Sums sums) { return 0; }
INLINE Sums end_products(Sums sums, Factors products) { return sums + VECTOR_OF(convert_float, N0)(products); }
#else
typedef Sums Factors;

INLINE Factors begin_products(Sums sums) { return sums; }
INLINE Sums end_products(Sums sums, Factors products) { return products; }
#endif

#if QUANTIZED
INLINE Factors to_factors(Elements weights) { return weights; }
INLINE uint word_at(const Run inputs[INPUT_RUNS], int k) {
    return run_word(inputs[4 * k / HELD_RUN], 4 * k % HELD_RUN / 4);
}

// For word k of a step that has `count` channels. Both are constants.
INLINE Factors add_product(Factors products, Factors weights, const Run inputs[INPUT_RUNS], int k, int count) {
    if (4 * k >= count) return products;
#if SIMD
    const int4 x = bytes_of(word_at(inputs, k), SIGNED_INPUTS);
    return as_int16(as_uint16(products) + as_uint16((weights << 24 >> 24) * x.x + (weights << 16 >> 24) * x.y +
                                                    (weights << 8 >> 24) * x.z + (weights >> 24) * x.w));
#else
    int sums[N0], words[N0];
    SPREAD(N0, sums, products), SPREAD(N0, words, weights);
#define ADD_DOT(f) add_dot(sums[f], word_at(inputs, k), words[f])
    return (Factors)(LIST(N0, ADD_DOT));
#endif
}

// Adds up a pixel's inputs, where the weights have an offset; see weight_offset.
INLINE int add_to_window(int window, const Run inputs[INPUT_RUNS], int count) {
    UNROLL for (int k = 0; k < STEP_PRODUCTS; ++k)
        if (WEIGHT_PARTS > 1 && 4 * k < count) window = add_dot(window, word_at(inputs, k), 0x01010101);
    return window;
}
#else
#if !HALF_PRODUCTS
INLINE Factors to_factors(Elements weights) {
#if N0 == 1
    return to_float(weights);
#else
    return to_floats(N0, weights);
#endif
}

INLINE float input_at(Run run, int i) {
#if SIMD && ELEMENT_BYTES == 2
    const ushort8 elements = as_ushort8(run);
    const float8 values = to_floats(8, elements);
    return as_float(run_word(as_uint4(i < 4 ? values.lo : values.hi), i % 4));
#else
    return to_float(element_at(run, i));
#endif
}
#endif

// For channel k of the `count` that a step has. Both are constants.
INLINE Factors add_product(Factors products, Factors weights, const Run inputs[INPUT_RUNS], int k, int count) {
    return k < count ? weights * input_at(inputs[k / INPUT_RUN], k % INPUT_RUN) + products : products;
}

INLINE int add_to_window(int window, const Run inputs[INPUT_RUNS], int count) { return 0; }
#endif
