#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// An activation function of each element of a float or quantised tensor.
class CLActivationLayer : public CLLayer<CLActivationLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// A null `dst` stands for `src`.
    void configure(ICLTensor *src, ICLTensor *dst, const ActivationLayerInfo &activation);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, const ActivationLayerInfo &activation);
};

}  // namespace arm_like
