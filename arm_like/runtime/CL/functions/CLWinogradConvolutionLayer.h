#pragma once

#include "arm_like/runtime/CL/functions/CLConvolutionFunction.h"

namespace arm_like {

/// Convolution by Winograd's F(4, 3), F(3, 4) or F(2, 5), in F32 whatever the tensors' type. The kernel's width and
/// height must each be 3 to 5, with stride 1, or 1. Its depth, the dilation and the groups are free.
class CLWinogradConvolutionLayer : public CLConvolutionOf<CLWinogradConvolutionLayer, ConvolutionMethod::WINOGRAD> {
public:
    using CLConvolutionOf::CLConvolutionOf;
    using CLConvolutionOf::configure;
    using CLConvolutionOf::validate;

    /// The result is as accurate as F32 requires, with or without `enable_fast_math`.
    void configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst,
                   const PadStrideInfo &conv_info, const ActivationLayerInfo &act_info = {},
                   bool enable_fast_math = false) {
        configure(src, weights, biases, dst, Conv3dInfo::planar(conv_info, act_info, {1, 1}, enable_fast_math));
    }
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const PadStrideInfo &conv_info,
                           const ActivationLayerInfo &act_info = {}, bool enable_fast_math = false) {
        return validate(src, weights, biases, dst, Conv3dInfo::planar(conv_info, act_info, {1, 1}, enable_fast_math));
    }
};

}  // namespace arm_like
