#pragma once

#include "src/kernels/conv/ConvPlan.h"
#include "src/operators/ClOperator.h"

namespace arm_like {

/// The most rows of an im2col matrix to hold at once. Throws if the device cannot hold even one tile's.
int64_t im2col_chunk_rows(const ConvProblem &problem, const DeviceFacts &facts);

/// Microseconds for copying the whole input into such chunks.
double predict_im2col(const ConvProblem &problem, const DeviceFacts &facts, int64_t chunk_rows);

/// For each chunk of output pixels, im2col and then the plan's matrix product.
std::unique_ptr<ClOperator> make_im2col_conv(const CLCompileContext &context, const ConvPlan &plan, int64_t chunk_rows);

}  // namespace arm_like
