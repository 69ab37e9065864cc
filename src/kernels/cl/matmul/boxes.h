// Loads both operands of tiled.cl with the tensor copy engine: a box for each panel.
#pragma once

#pragma parameter bool A_STREAMED, B_STREAMED  // See MappedTensor

#include "ptx/tensor_map.h"

#define PANEL_WIDTH (ROW_VECTORS * VECTOR)

// An operand that is broadcast along an axis of the batch has one element there.
#define BATCH_AXIS(M, A) {M##_STEP_##A ? BATCH_##A : 1, 1, 1, BYTE_STEP(M##_STEP_##A)}
#define BATCH_AXES(M) BATCH_AXIS(M, X), BATCH_AXIS(M, Y), BATCH_AXIS(M, Z)
#define BOX_CORNER(M, line, product) \
    (int4)(line, M##_STEP_X ? product.x : 0, M##_STEP_Y ? product.y : 0, M##_STEP_Z ? product.z : 0)

#define A_TENSOR \
    {launch->a, {{DEPTH, PANEL_WIDTH, 1, 0}, {ROWS, TILE_SLOTS, 1, BYTE_STEP(A_ROW_STEP)}, BATCH_AXES(A)}, A_STREAMED}
#define B_TENSOR                                                                               \
    {launch->b,                                                                                \
     {{BY_FILTER ? DEPTH : FILTERS, B_ROW_VECTORS * VECTOR, 1, 0},                             \
      {BY_FILTER ? FILTERS : DEPTH, B_LINES, 1, BYTE_STEP(BY_FILTER ? B_STEP_C : B_ROW_STEP)}, \
      BATCH_AXES(B)},                                                                          \
     B_STREAMED}

STATIC_ASSERT(MATRIX_UNIT &&BATCH_N == 1 && ROW_STEP == ROW_VECTORS, boxes_are_swizzled_and_have_five_dimensions);

INLINE global TensorMap *own_maps(const Launch *launch) {
    return (global TensorMap *)launch->kept + 2 * get_group_id(0);
}

INLINE void update_maps(const Launch *launch) {
    const MappedTensor a = A_TENSOR, b = B_TENSOR;
    global TensorMap *maps = own_maps(launch);
    const ulong a_address = open_map(maps), b_address = open_map(maps + 1);
    update_map(maps, a_address, &a);
    update_map(maps + 1, b_address, &b);
}

INLINE void copy_inputs(const Launch *launch, Job job, int step, local uint4 *inputs, local mbarrier *filled) {
    const MappedTensor a = A_TENSOR;
    const int4 product = product_of(job.tile);
    UNROLL for (int panel = 0; panel < PANELS; ++panel)
        copy_box(inputs + panel * TILE_SLOTS * ROW_STEP, own_maps(launch), &a, step * STEP_TERMS + panel * PANEL_WIDTH,
                 BOX_CORNER(A, first_row(job.tile), product), filled);
}

INLINE bool copy_weights(const Launch *launch, uint id, Job job, int step, local uint4 *weights,
                         local mbarrier *filled) {
    const MappedTensor b = B_TENSOR;
    const int4 product = product_of(job.tile);
    const int term = step * STEP_TERMS, filter = job.filter_tile * TILE_FILTERS;
    UNROLL for (int panel = 0; panel < B_VECTORS / ROW_VECTORS; ++panel)
        copy_box(weights + panel * B_LINES * ROW_STEP, own_maps(launch) + 1, &b,
                 (BY_FILTER ? term : filter) + panel * PANEL_WIDTH, BOX_CORNER(B, BY_FILTER ? filter : term, product),
                 filled);
    return true;
}
