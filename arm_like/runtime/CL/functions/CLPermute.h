#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Reorders the axes of a tensor of any type: dimension i of `dst` is dimension `order[i]` of `src`.
class CLPermute : public CLLayer<CLPermute> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// An empty `dst` gets the layout of `src`, or the other one if `order` moves just the channels to the other side.
    void configure(const ICLTensor *src, ICLTensor *dst, const PermutationVector &order);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, const PermutationVector &order);
};

}  // namespace arm_like
