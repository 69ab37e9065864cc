#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// x / sqrt(max(the sum of the squares along one axis, epsilon)), for floats.
class CLL2NormalizeLayer : public CLLayer<CLL2NormalizeLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// A negative axis counts back from 3, whatever the rank: -1 is dimension 2.
    void configure(const ICLTensor *src, ICLTensor *dst, int axis, float epsilon = 1e-12F);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, int axis, float epsilon = 1e-12F);
};

}  // namespace arm_like
