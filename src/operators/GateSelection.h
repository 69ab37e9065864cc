#pragma once

#include "src/kernels/layers/GateKernel.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// Has no candidates if the vectors do not fit in local memory.
Selection select_gate(const GateProblem &problem, const DeviceFacts &facts);

}  // namespace arm_like
