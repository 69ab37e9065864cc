#pragma once

#include "src/kernels/conv/ConvPlan.h"

namespace arm_like {

/// The direct options of a layer that serves many sizes; see RunTimeSizes.h. A search takes far too long for each new
/// size, and would find other tiles. So the layer keeps the plans that it has built, and aims them at the new problem.
std::vector<ConvOption> resizable_options(const ConvRequest &request);

}  // namespace arm_like
