#pragma once

#include "src/kernels/layers/GateKernel.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// Has no candidates if the vectors are too large for a work-group to exchange.
Selection select_gate(const GateProblem &problem, const DeviceFacts &facts);

}  // namespace arm_like
