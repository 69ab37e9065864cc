#pragma once

#include "arm_like/runtime/CL/functions/CLConvolutionFunction.h"

namespace arm_like {

/// Convolution as im2col and a matrix product, in chunks of about 32 MiB.
class CLGEMMConvolutionLayer : public CLConvolutionOf<CLGEMMConvolutionLayer, ConvolutionMethod::GEMM> {
public:
    using CLConvolutionOf::CLConvolutionOf;
    using CLConvolutionOf::configure;
    using CLConvolutionOf::validate;

    /// The form for 2D; CLConvolutionFunction lists the shapes. `weights_info` must not say that they are reshaped.
    void configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst,
                   const PadStrideInfo &conv_info, const WeightsInfo &weights_info = {},
                   const Size2D &dilation = {1, 1}, const ActivationLayerInfo &act_info = {}, unsigned num_groups = 1) {
        configure(src, weights, biases, dst, planar(conv_info, weights_info, dilation, act_info, false, num_groups));
    }
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const PadStrideInfo &conv_info, const WeightsInfo &weights_info = {},
                           const Size2D &dilation = {1, 1}, const ActivationLayerInfo &act_info = {},
                           unsigned num_groups = 1);
};

}  // namespace arm_like
