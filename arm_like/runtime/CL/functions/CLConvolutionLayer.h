#pragma once

#include "arm_like/runtime/CL/functions/CLConvolutionFunction.h"

namespace arm_like {

/// Convolution by the method predicted to be fastest.
class CLConvolutionLayer : public CLConvolutionOf<CLConvolutionLayer> {
public:
    using CLConvolutionOf::CLConvolutionOf;
    using CLConvolutionOf::configure;
    using CLConvolutionOf::validate;

    /// The form for 2D; CLConvolutionFunction lists the shapes. `weights_info` must not say that they are reshaped.
    void configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst,
                   const PadStrideInfo &conv_info, const WeightsInfo &weights_info = {},
                   const Size2D &dilation = {1, 1}, const ActivationLayerInfo &act_info = {},
                   bool enable_fast_math = false, unsigned num_groups = 1) {
        configure(src, weights, biases, dst,
                  planar(conv_info, weights_info, dilation, act_info, enable_fast_math, num_groups));
    }
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const PadStrideInfo &conv_info, const WeightsInfo &weights_info = {},
                           const Size2D &dilation = {1, 1}, const ActivationLayerInfo &act_info = {},
                           bool enable_fast_math = false, unsigned num_groups = 1);

    /// The method that `configure` would choose on the current scheduler's device, whatever `gpu_target` says.
    static ConvolutionMethod get_convolution_method(const TensorInfo *src, const TensorInfo *weights,
                                                    const TensorInfo *dst, const PadStrideInfo &conv_info,
                                                    const WeightsInfo &weights_info = {},
                                                    const ActivationLayerInfo &act_info = {},
                                                    GPUTarget gpu_target = GPUTarget::UNKNOWN,
                                                    const Size2D &dilation = {1, 1}, bool enable_fast_math = false);
};

}  // namespace arm_like
