// Loads a step's inputs with the tensor copy engine: one box for each phase and panel, all started by one work-item.
// It needs rows of aligned channels that belong to one tap. The input of a pointwise convolution is one long row of
// pixels, of which a tile takes one or two boxes. A padded row takes the next vector of the tensor for its padding.
#pragma once

#include "conv/halo.h"
#include "ptx/tensor_map.h"

#define ROW_TERMS (ROW_VECTORS * VECTOR)

#if ADDRESSING == ADDRESS_HALO
#define BOXES (PHASES_X * PHASES_Y * PHASES_Z)
#define BOX_PITCH PHASE_PITCH
#define MAP_AXIS(A) {SRC_##A, (HALO_##A - 1) * STRIDE_##A + 1, STRIDE_##A, BYTE_STEP(SRC_STEP_##A)}
#define MAP_PIXEL_AXES \
    MAP_AXIS(X), MAP_AXIS(Y), MAP_AXIS(Z), { SRC_N, HALO_N, 1, BYTE_STEP(SRC_STEP_N) }

INLINE int4 box_corner(offset_t tile, int box) {
    return first_input(tile_corner(tile)) + unravel(box, XYZ(PHASES, 1)) * XYZ(DILATION, 0);
}
#else
#define BOXES CEIL_DIV(POSITIONS, 256)
#define BOX_PITCH (POSITIONS / BOXES)
#define MAP_PIXEL_AXES {PIXELS, BOX_PITCH, 1, BYTE_STEP(SRC_PIXEL_STEP)}, {1, 1, 1, 16}, {1, 1, 1, 16}, {1, 1, 1, 16}

INLINE int4 box_corner(offset_t tile, int box) { return (int4)((int)tile * POSITIONS + box * BOX_PITCH, 0, 0, 0); }
#endif

INLINE global TensorMap *input_map(const Launch *launch) {
    return KEPT(TensorMap, launch->weights, MAPS_AT) + get_group_id(0);
}

#define INPUT_TENSOR(launch)                                                \
    {                                                                       \
        (launch)->src, { {SRC_C, ROW_STEP * VECTOR, 1, 0}, MAP_PIXEL_AXES } \
    }

INLINE void update_maps(const Launch *launch) {
    const MappedTensor src = INPUT_TENSOR(launch);
    update_map(input_map(launch), open_map(input_map(launch)), &src);
}

INLINE void copy_inputs(const Launch *launch, Job job, int step, local uint4 *vectors, local mbarrier *filled) {
    const MappedTensor src = INPUT_TENSOR(launch);
    UNROLL for (int panel = 0; panel < PANELS; ++panel) {
        const uint k = first_term_of(step) + panel * ROW_TERMS;
        const int channel = job.group * CHANNELS + (DEPTH == CHANNELS ? k : k % CHANNELS);
        const int4 shift = DEPTH == CHANNELS ? (int4)0 : folded_tap(k) * XYZ(DILATION, 0);
        UNROLL for (int box = 0; box < BOXES; ++box)
            copy_box(vectors + input_vector(box * BOX_PITCH, panel * ROW_VECTORS), input_map(launch), &src, channel,
                     box_corner(job.tile, box) + shift, filled);
    }
}
