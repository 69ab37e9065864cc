#pragma once

#include "arm_like/function_info/FullyConnectedLayerInfo.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// A matrix product with a bias and an activation, in floats or quantised, on the convolution's kernels.
class CLFullyConnectedLayer : public CLLayer<CLFullyConnectedLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `src` is a batch of images or volumes with as many elements each as the layer has inputs, and then `dst` has a
    /// row for each; or it holds rows of that length in any shape, which `dst` keeps. `biases` may be null.
    void configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst,
                   const FullyConnectedLayerInfo &info = {});
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const FullyConnectedLayerInfo &info = {});
};

}  // namespace arm_like
