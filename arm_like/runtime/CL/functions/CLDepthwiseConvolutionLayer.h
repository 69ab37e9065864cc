#pragma once

#include "arm_like/runtime/CL/functions/CLConvolutionFunction.h"

namespace arm_like {

/// Convolution of each channel by itself, with `depth_multiplier` filters each.
/// Weights are [IFM * depth_multiplier, x, y] for NHWC and [x, y, IFM * depth_multiplier] for NCHW.
class CLDepthwiseConvolutionLayer : public CLLayer<CLDepthwiseConvolutionLayer, CLConvolutionFunction> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `biases` has one value for each filter, or is null. An empty `dst` is filled in.
    void configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst,
                   const PadStrideInfo &conv_info, unsigned depth_multiplier = 1,
                   const ActivationLayerInfo &act_info = {}, const Size2D &dilation = {1, 1});
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const PadStrideInfo &conv_info, unsigned depth_multiplier = 1,
                           const ActivationLayerInfo &act_info = {}, const Size2D &dilation = {1, 1});
};

}  // namespace arm_like
