#pragma once

#include "src/kernels/layers/PhaseKernels.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// The ways to run a transposed convolution: one for each direct kernel that can compute its phases.
Selection select_deconv(DeconvProblem problem, const DeviceFacts &facts);

}  // namespace arm_like
