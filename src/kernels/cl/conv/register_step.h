// The steps of a register tile's reduction, wherever its inputs come from. The includer supplies:
//
//     Input                        What it keeps of one pixel under one tap
//     SOURCE_PARAMETERS, SOURCE    What else it needs to get a step's inputs, as parameters and as arguments
//     BEGIN_STEP, END_STEP         Statements that make SOURCE ready, and that move it on
//     load_pixel                   Gives the first `count` channels of a step, for one Input
//     WEIGHTS_OF                   If need be, what takes the place of weights_of
//
// The macros use the kernel's variables `sums`, `products`, `windows`, `pixels`, `next_weights`, `column` and `step`.
#pragma once

#pragma parameter bool HOLDS_WEIGHTS  // Whether a tap's weights stay in registers while its inputs pass, or the reverse

#include "conv/register_weights.h"

#ifndef WEIGHTS_OF
#define WEIGHTS_OF weights_of
#endif

INLINE void copy_pixel(Run to[INPUT_RUNS], const Run from[INPUT_RUNS]) {
    UNROLL for (int i = 0; i < INPUT_RUNS; ++i)
        to[i] = from[i];
}

// Loads all the pixels. If they slide, all but the last are in registers already.
LARGE_INLINE void load_inputs(Run inputs[M0][INPUT_RUNS], SOURCE_PARAMETERS, const Input pixels[M0], bool slide,
                              int count) {
#define LOAD_PIXEL(m)                                                  \
    (slide && m < M0 - 1 ? copy_pixel(inputs[m], inputs[(m + 1) % M0]) \
                         : load_pixel(inputs[m], SOURCE, pixels[m], count))
    LIST(M0, LOAD_PIXEL);
}

// A step's taps are taken phase by phase, the longer phases first.
INLINE int tap_at(int turn) {
    const int long_phases = STEP_TAPS % PHASES, short_length = STEP_TAPS / PHASES;
    const bool is_long = turn < long_phases * (short_length + 1);
    const int length = short_length + is_long, place = is_long ? turn : turn - long_phases;
    return place / length + place % length * PHASES;
}

// ADD_STEP adds the products of a step's first `count` channels. It is a macro since it may read an image. Compilers
// for mobile GPUs mostly keep the order that is written, so that decides which operand takes registers throughout.
#define LOAD_WEIGHTS(turn) load_weights(filters, next_weights, column, step, tap_at(turn), count IMAGE_ARGUMENT)
#if HOLDS_WEIGHTS
LARGE_INLINE Factors add_pixel(Factors products, int *window, const Factors weights[STEP_PRODUCTS], SOURCE_PARAMETERS,
                               Input pixel, int count) {
    Run inputs[INPUT_RUNS];
    load_pixel(inputs, SOURCE, pixel, count);
    *window = add_to_window(*window, inputs, count);
#define ADD_CHANNEL(k) products = add_product(products, weights[k], inputs, k, count)
    LIST(STEP_PRODUCTS, ADD_CHANNEL);
    return products;
}

LARGE_INLINE void add_pixels(Factors products[M0], int windows[M0], const Run filters[TAP_RUNS], SOURCE_PARAMETERS,
                             const Input pixels[M0], int count) {
    Factors weights[STEP_PRODUCTS];
#define CONVERT(k) weights[k] = WEIGHTS_OF(filters, k)
    LIST(STEP_PRODUCTS, CONVERT);
#define ADD_PIXEL(m) products[m] = add_pixel(products[m], windows + m, weights, SOURCE, pixels[m], count)
    LIST(M0, ADD_PIXEL);
}

#define ADD_STEP           \
    BEGIN_STEP;            \
    Run filters[TAP_RUNS]; \
    LOAD_WEIGHTS(0), add_pixels(products, windows, filters, SOURCE, pixels[0], count)
#else
LARGE_INLINE void add_channel(Factors products[M0], Factors weights, Run inputs[M0][INPUT_RUNS], int k, int count) {
#define ADD_PIXEL(m) products[m] = add_product(products[m], weights, inputs[m], k, count)
    LIST(M0, ADD_PIXEL);
}

LARGE_INLINE void add_channels(Factors products[M0], int windows[M0], const Run filters[TAP_RUNS], SOURCE_PARAMETERS,
                               Run inputs[M0][INPUT_RUNS], int count) {
#define ADD_CHANNEL(k) add_channel(products, WEIGHTS_OF(filters, k), inputs, k, count)
    LIST(STEP_PRODUCTS, ADD_CHANNEL);
#define ADD_TO_WINDOW(m) windows[m] = add_to_window(windows[m], inputs[m], count)
    LIST(M0, ADD_TO_WINDOW);
}

#define ADD_TAP(turn)                                                                             \
    load_inputs(inputs, SOURCE, pixels[turn], tap_at(turn) >= PHASES, count), LOAD_WEIGHTS(turn), \
        add_channels(products, windows, filters, SOURCE, inputs, count)
#define ADD_STEP                                   \
    BEGIN_STEP;                                    \
    Run inputs[M0][INPUT_RUNS], filters[TAP_RUNS]; \
    LIST(STEP_TAPS, ADD_TAP)
#endif

#define BEGIN_PRODUCTS(m) products[m] = begin_products(sums[m])
#define END_PRODUCTS(m) sums[m] = end_products(sums[m], products[m])

// Takes so many whole steps.
#define ADD_STEPS(steps)                                            \
    NO_UNROLL for (const uint end = step + (steps); step != end;) { \
        const uint stop = min(step + SUM_STEPS, end);               \
        LIST(M0, BEGIN_PRODUCTS);                                   \
        do { /* Once, but for half products */                      \
            const int count = K0;                                   \
            ADD_STEP;                                               \
            END_STEP, next_weights += WEIGHTS_STEP;                 \
        } while (++step != stop && SUM_STEPS > 1);                  \
        LIST(M0, END_PRODUCTS);                                     \
    }
