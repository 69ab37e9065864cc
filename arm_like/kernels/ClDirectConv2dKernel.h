#pragma once

#include "arm_like/core/KernelDescriptors.h"
#include "arm_like/function_info/ConvolutionInfo.h"
#include "arm_like/kernels/ClConvKernel.h"

namespace arm_like::opencl::kernels {

/// Direct convolution from a halo tile, with no workspace.
/// Pack: ACL_SRC_0 src, ACL_SRC_1 weights, ACL_SRC_2 biases (optional), ACL_DST dst.
///
/// It reads the weights as they lie on every run. CLDirectConvolutionLayer packs them once, and is faster.
class ClDirectConv2dKernel : public ClConvKernel {
public:
    /// 1D, 2D or 3D. An empty `dst` is filled in.
    void configure(const CLCompileContext &compile_context, const TensorInfo *src, const TensorInfo *weights,
                   const TensorInfo *biases, TensorInfo *dst, const Conv3dInfo &info);
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const Conv3dInfo &info);

    /// The kernel chooses its own tile, so of `desc` only the image counts.
    void configure(const CLCompileContext &compile_context, const TensorInfo *src, const TensorInfo *weights,
                   const TensorInfo *biases, TensorInfo *dst, const PadStrideInfo &conv_info,
                   const ActivationLayerInfo &act_info = {}, const DirectConvComputeKernelInfo &desc = {});
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const PadStrideInfo &conv_info,
                           const ActivationLayerInfo &act_info = {}, const DirectConvComputeKernelInfo &desc = {});
};

using ClDirectConv3dKernel = ClDirectConv2dKernel;

}  // namespace arm_like::opencl::kernels
