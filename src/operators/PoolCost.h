#pragma once

#include "src/kernels/pool/PoolKernel.h"

namespace arm_like {

/// The microseconds that a plan should take; nothing if its registers would spill or its program grow too long.
std::optional<double> predict_pool(const PoolProblem &problem, const PoolPlan &plan, const PoolLayout &layout,
                                   const DeviceFacts &facts);

}  // namespace arm_like
