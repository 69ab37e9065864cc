#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// x if x > 0, else alpha * x, for float or quantised tensors. An axis of size 1 is repeated to match the other
/// tensor's, and `dst` may be a source.
class CLPReluLayer : public CLLayer<CLPReluLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    void configure(const ICLTensor *src, const ICLTensor *alpha, ICLTensor *dst);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *alpha, const TensorInfo *dst);
};

}  // namespace arm_like
