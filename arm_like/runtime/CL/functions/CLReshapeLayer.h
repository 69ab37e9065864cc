#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Copies the elements of a tensor of any type, in reading order, into one of another shape.
class CLReshapeLayer : public CLLayer<CLReshapeLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `dst` gives the shape. To reshape a dense tensor without copying it, use a CLSubTensor.
    void configure(const ICLTensor *src, ICLTensor *dst);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst);
};

}  // namespace arm_like
