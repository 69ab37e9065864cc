#pragma once

#include "arm_like/function_info/ConvolutionInfo.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Transposed convolution in 1D to 3D, in floats or quantised. The weights are laid out as those of the convolution
/// with the same input and output channels, and `biases` may be null.
class CLDeconvolutionLayer : public CLLayer<CLDeconvolutionLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// An empty `dst` is filled in.
    void configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst,
                   const DeconvolutionInfo &info);
    /// The form for 2D, where the padding counts the outputs to drop.
    void configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst,
                   const PadStrideInfo &window, const WeightsInfo &weights_info = {});
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const DeconvolutionInfo &info);
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const PadStrideInfo &window, const WeightsInfo &weights_info = {});
};

}  // namespace arm_like
