#pragma once

#include "arm_like/kernels/ClConvKernel.h"
#include "src/kernels/conv/ConvPlan.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// Every way to run a convolution, or those of one method. A candidate's name starts with its method's.
Selection select_conv(const ConvProblem &problem, const DeviceFacts &facts, std::optional<ConvolutionMethod> only = {});

/// The method of a candidate of select_conv.
ConvolutionMethod conv_method_of(const std::string &candidate_name);

/// For operators that are built on convolution: the direct options, best first.
std::vector<ConvOption> direct_options(const ConvProblem &problem, const DeviceFacts &facts);

/// Appends a plan's kernels and workspace to an operator. The workspace takes ConvPlan::NUM_ROLES roles from
/// `first_role` on. Returns the kernel that convolves.
opencl::kernels::ClConvKernel &append_conv(ClOperator &op, const CLCompileContext &context, ConvPlan plan,
                                           int first_role = ACL_INT_VEC);

}  // namespace arm_like
