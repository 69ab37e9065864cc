#pragma once

#include "src/kernels/conv/ConvPlan.h"

namespace arm_like {

/// Throws unless the kernels built on depthwise.h apply.
void require_depthwise(const ConvProblem &p);

/// What their plans share, for work-items of `x` by `y` outputs and `run` channels.
ConvPlan depthwise_plan(const ConvProblem &p, std::string file, int64_t x, int64_t y, int64_t run);

}  // namespace arm_like
