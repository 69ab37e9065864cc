// A prologue for register.cl, which multiplies each input by the *gate* of its image and channel.
//
// A tile lies within one image. So a step loads its gates once, and applies them to its weights, which are floats by
// then.
#pragma once

#pragma parameter token GATE     // Names a header of types/
#pragma parameter int GATES_RUN  // The neighbouring gates that one load takes
#pragma parameter axes GATES_STEP

#include "conv/register_tile.h"

STATIC_ASSERT(!HALF_PRODUCTS, gated_weights_may_leave_the_range_of_half);

typedef PASTE(GATE, _element) gate;
#define GATE_RUNS (K0 / GATES_RUN)

INLINE global const gate *seek_gates(global const gate *gates, offset_t tile) {
    const offset_t image = BOXED ? BOX_CORNER(tile).w : tile * M0 / IMAGE_PIXELS;
    return gates + (DST_N > 1 ? image * GATES_STEP_N : 0);
}

// Those of the first `count` channels of a step, a constant.
INLINE void load_gates(Run runs[GATE_RUNS], global const gate *gates, int count) {
    UNROLL for (int i = 0; i < GATE_RUNS; ++i)
        runs[i] = load_run_bytes(0, gates + (offset_t)(i * GATES_RUN < count ? i * GATES_RUN : 0) * GATES_STEP_C,
                                 GATES_RUN * sizeof(gate));
}

INLINE float gate_of(const Run runs[GATE_RUNS], int k) { return RUN_AT(GATE, runs[k / GATES_RUN], k % GATES_RUN); }
