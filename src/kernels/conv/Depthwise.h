#pragma once

#include "src/kernels/conv/Products.h"

namespace arm_like {

/// Throws unless the kernels built on depthwise.h apply.
void require_depthwise(const ConvProblem &p);

/// The weights of one row of the kernel for one channel, and so the products of one output; see depthwise.h.
int64_t row_weights(const ConvProblem &p);
/// The same for all the rows.
inline int64_t channel_weights(const ConvProblem &p) { return p.taps() / p.geometry.kernel[0] * row_weights(p); }
/// What one output takes, with its epilogue.
double output_instructions(const ConvRequest &request);

/// What their plans share, for work-items of `box` outputs and `run` channels.
ConvPlan depthwise_plan(const ConvProblem &p, std::string file, const Xyz &box, int64_t run, bool flips);

}  // namespace arm_like
