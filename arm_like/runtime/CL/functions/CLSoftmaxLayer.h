#pragma once

#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// The softmax of beta * src along one axis, or its logarithm, for float or quantised tensors.
template <bool Logarithm>
class CLSoftmaxLayerGeneric : public CLLayer<CLSoftmaxLayerGeneric<Logarithm>> {
public:
    using CLLayer<CLSoftmaxLayerGeneric>::CLLayer;
    using CLLayer<CLSoftmaxLayerGeneric>::configure;

    /// `axis` counts from the fastest dimension or, if negative, back from `num_dimensions()`. `dst` may be `src`.
    void configure(const ICLTensor *src, ICLTensor *dst, float beta = 1, int32_t axis = 0);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, float beta = 1, int32_t axis = 0);
};

using CLSoftmaxLayer = CLSoftmaxLayerGeneric<false>;
using CLLogSoftmaxLayer = CLSoftmaxLayerGeneric<true>;

}  // namespace arm_like
