#pragma once

#include "src/kernels/conv/ConvProblem.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// Adds im2col with CLBlast's GEMM to the other candidates, or throws why it cannot be.
void propose_clblast_conv(const std::shared_ptr<const ConvProblem> &problem, const DeviceFacts &facts,
                          std::vector<Candidate> &candidates);

}  // namespace arm_like
