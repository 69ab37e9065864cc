#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Joins tensors of any one type along an axis, which counts from the fastest dimension.
class CLConcatenateLayer : public CLLayer<CLConcatenateLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// The sources must agree in every other dimension. An empty `dst` is filled in.
    void configure(const std::vector<const ICLTensor *> &sources, ICLTensor *dst, size_t axis);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const std::vector<const TensorInfo *> &sources, const TensorInfo *dst, size_t axis);
};

}  // namespace arm_like
