#pragma once

#include "src/kernels/conv/SeparableKernel.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// The ways to run both convolutions in one launch. There may be none.
Selection select_separable(const SeparableProblem &problem, const DeviceFacts &facts);

/// Whether one launch is predicted to be clearly faster than two.
bool separable_wins(const SeparableProblem &problem, const DeviceFacts &facts);

}  // namespace arm_like
