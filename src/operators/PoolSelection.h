#pragma once

#include "src/kernels/pool/PoolProblem.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// The ways to divide a pooling among work-items, each with its predicted time.
Selection select_pool(const PoolProblem &problem, const DeviceFacts &facts);

}  // namespace arm_like
