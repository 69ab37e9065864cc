// What ClConvKernel passes to every convolution kernel.
//
// The output is cut into *tiles* of pixels. Each tile is COLUMNS jobs, which differ in their filters and, in tiled.cl,
// in their split of the reduction. A launch covers a run of tiles.
#pragma once

#pragma parameter int COLUMNS                        // The jobs of one tile
#pragma parameter int WEIGHTS                        // Where they come from: one of those below
#pragma parameter int BIAS_AT, MAPS_AT, ARRIVALS_AT  // See KEPT
#pragma parameter token RESIDUAL                     // Names a header of types/
#pragma parameter bool MORE_PARAMETERS
#pragma parameter bool WINDOWED  // Whether the launch writes only a box of dst

#include "conv/problem.h"
#include "output.h"

#define WEIGHTS_RAW 0     // The user's tensor
#define WEIGHTS_PACKED 1  // As the program's pack_weights wrote them
#define WEIGHTS_IMAGE 2   // The same, in an image; `weights` then holds only the bias

typedef PASTE(RESIDUAL, _element) addend;
#if QUANTIZED
typedef int bias_element;
#else
typedef output bias_element;
#endif

// Packed, or Mesa would keep it in memory.
typedef struct UNPADDED {
    global const element *src, *weights;
    global const bias_element *bias;
    global const addend *residual;
    global const int *table;
    global output *dst;
    global float4 *partials;
    float alpha, beta;
    int8 window_begin, window_end;  // A pixel and a channel each; read only if WINDOWED
    offset_t first_tile, tiles;
    offset_t first_row;  // The pixel in the first row of an im2col matrix
} Launch;

// Each buffer that is not null makes a launch slower on the host. So whatever else a plan keeps between launches
// follows its packed weights, at byte offsets BIAS_AT, MAPS_AT and ARRIVALS_AT.
#define KEPT(type, weights, at) ((global type *)((global char *)(weights) + (at)))

// Vectors of 64-bit numbers. A device without such integers reads their low halves.
#if INT64
typedef long2 Longs2;
typedef long8 Longs8;
#define LONGS(vector) vector
#else
typedef int4 Longs2;
typedef int16 Longs8;
#define LONGS(vector) vector.even
#endif

// Even a null buffer or a number costs a little, so numbers travel in vectors, and what few launches need is passed
// only with MORE_PARAMETERS. ClConvKernel::enqueue fills the vectors:
//
//     numbers   s0 to s3   the offsets of src, the weights, dst and the residual, in elements
//               s4         alpha and beta, as two floats
//               s5 to s7   first_tile, tiles and first_row
//     offsets              those of the bias and the table
//     window               window_begin and window_end
#define USUAL_PARAMETERS global const element *src, global const element *weights, global output *dst, Longs8 numbers
#if MORE_PARAMETERS
#define LAUNCH_PARAMETERS                                                                                      \
    USUAL_PARAMETERS, global const bias_element *bias, global const addend *residual, global const int *table, \
        global float4 *partials, Longs2 offsets, int16 window
#define IF_PASSED(value) (value)
#else
#define LAUNCH_PARAMETERS USUAL_PARAMETERS
#define IF_PASSED(value) 0
#endif

#define LAUNCH                                                                                                         \
    {.src = OR_SHARED(element, src, dst) + LONGS(numbers).s0,                                                          \
     .weights = weights + LONGS(numbers).s1,                                                                           \
     .bias = WEIGHTS == WEIGHTS_RAW ? IF_PASSED(bias + LONGS(offsets).x) : KEPT(const bias_element, weights, BIAS_AT), \
     .residual = IF_PASSED(OR_SHARED(addend, residual, dst) + LONGS(numbers).s3),                                      \
     .table = IF_PASSED(table + LONGS(offsets).y),                                                                     \
     .dst = dst + LONGS(numbers).s2,                                                                                   \
     .partials = IF_PASSED(partials),                                                                                  \
     .alpha = as_float16(numbers).s8,                                                                                  \
     .beta = as_float16(numbers).s9,                                                                                   \
     .window_begin = (int8)IF_PASSED(window.lo),                                                                       \
     .window_end = (int8)IF_PASSED(window.hi),                                                                         \
     .first_tile = LONGS(numbers).s5,                                                                                  \
     .tiles = LONGS(numbers).s6,                                                                                       \
     .first_row = LONGS(numbers).s7}

// For kernels in which each work-item takes one column of one tile. Neighbours share whichever is faster in dst.
// Returns false for a work-item beyond the last.
INLINE bool claim_item(const Launch *launch, offset_t *tile, int *column) {
    if (get_global_id(0) >= (size_t)launch->tiles * COLUMNS) return false;
    const index_t item = get_global_id(0);
    *tile = launch->first_tile + (DST_STEP_C > 1 ? item % launch->tiles : item / COLUMNS);
    *column = DST_STEP_C > 1 ? item / launch->tiles : item % COLUMNS;
    return true;
}

// The first pixel of a tile that is a box of BOX_X x BOX_Y x BOX_Z x BOX_N outputs.
#define BOX_CORNER(tile) (unravel(tile, CEIL_DIV(XYZN(DST), XYZN(BOX))) * XYZN(BOX))
