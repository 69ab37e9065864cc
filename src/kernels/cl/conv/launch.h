// What ClConvKernel passes to every convolution kernel.
//
// The output is cut into *tiles* of pixels, and into COLUMNS along the filters. A launch covers a run of tiles.
#pragma once

#include "conv/problem.h"

#define WEIGHTS_RAW 0     // The user's tensor
#define WEIGHTS_PACKED 1  // As the program's pack_weights wrote them
#define WEIGHTS_IMAGE 2   // The same, in an image

#if DST_BYTES == ELEMENT_BYTES
typedef element output;
#else
typedef float output;
#endif

typedef struct {
    global const element *src, *weights;
    global const output *bias;
    global const int *table;
    global output *dst;
    global float4 *partials;
    global uint *arrivals;
    int8 window_begin, window_end;  // A pixel and a channel each; read only if WINDOWED
    offset_t first_tile, tiles;
    offset_t first_row;  // The pixel in the first row of an im2col matrix
} Launch;

#define LAUNCH_PARAMETERS                                                                                             \
    TENSOR(const element, src), TENSOR(const element, weights), TENSOR(const output, bias), TENSOR(const int, table), \
        TENSOR(output, dst), TENSOR(float4, partials), TENSOR(uint, arrivals), int8 begin, int8 end, long4 range

#define LAUNCH                 \
    {src + src_offset,         \
     weights + weights_offset, \
     bias + bias_offset,       \
     table + table_offset,     \
     dst + dst_offset,         \
     partials,                 \
     arrivals,                 \
     begin,                    \
     end,                      \
     range.x,                  \
     range.y,                  \
     range.z}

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
