// The inputs under a work-item's box of BOX_X x BOX_Y x BOX_Z outputs.
#pragma once

#include "conv/problem.h"

// The pixels under one row of the kernel.
#define ROW_SPAN ((BOX_X - 1) * STRIDE_X + (KERNEL_X - 1) * DILATION_X + 1)

// Whether the input `step` after a box's first lies in the tensor along an axis. Most do for every box, untested.
#define LAST_CORNER(A) ((DST_##A - 1L) / BOX_##A * BOX_##A * STRIDE_##A - PAD_##A)
#define REACHES(A, first, step) \
    (((step) >= PAD_##A && LAST_CORNER(A) + (step) < SRC_##A) || within((first) + (step), SRC_##A))
