#pragma once

#include "arm_like/kernels/ClConvKernel.h"
#include "arm_like/kernels/ClIndirectConv2dAddressPrecalculationKernel.h"

namespace arm_like::opencl::kernels {

/// Convolution in register tiles that finds its input through a table of offsets.
/// Pack: ACL_SRC_0 src, ACL_SRC_1 weights, ACL_SRC_2 biases (optional), ACL_SRC_3 the table, ACL_DST dst.
class ClIndirectConv2dKernel : public ClConvKernel {
public:
    /// For NHWC, `src` is [IFM, width, height, batch] and `weights` are [IFM, kernel_x, kernel_y, OFM].
    /// `off` is the table of ClIndirectConv2dAddressPrecalculationKernel. An empty `dst` is filled in.
    void configure(const CLCompileContext &compile_context, const TensorInfo *src, const TensorInfo *off,
                   const TensorInfo *weights, const TensorInfo *biases, TensorInfo *dst, const PadStrideInfo &conv_info,
                   const ActivationLayerInfo &act_info, const DirectConvComputeKernelInfo &desc) {
        configure(compile_context, src, off, weights, biases, dst, Conv3dInfo::planar(conv_info, act_info), desc);
    }
    static Status validate(const TensorInfo *src, const TensorInfo *off, const TensorInfo *weights,
                           const TensorInfo *biases, const TensorInfo *dst, const PadStrideInfo &conv_info,
                           const ActivationLayerInfo &act_info, const DirectConvComputeKernelInfo &desc) {
        return validate(src, off, weights, biases, dst, Conv3dInfo::planar(conv_info, act_info), desc);
    }

    /// 1D, 2D or 3D.
    void configure(const CLCompileContext &compile_context, const TensorInfo *src, const TensorInfo *off,
                   const TensorInfo *weights, const TensorInfo *biases, TensorInfo *dst, const Conv3dInfo &info,
                   const DirectConvComputeKernelInfo &desc);
    static Status validate(const TensorInfo *src, const TensorInfo *off, const TensorInfo *weights,
                           const TensorInfo *biases, const TensorInfo *dst, const Conv3dInfo &info,
                           const DirectConvComputeKernelInfo &desc);
};

}  // namespace arm_like::opencl::kernels
