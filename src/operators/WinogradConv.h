#pragma once

#include "src/kernels/conv/ConvProblem.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// Adds the Winograd candidates, or throws why there are none.
void propose_winograd_conv(const std::shared_ptr<const ConvProblem> &problem, const DeviceFacts &facts,
                           std::vector<Candidate> &candidates);

}  // namespace arm_like
