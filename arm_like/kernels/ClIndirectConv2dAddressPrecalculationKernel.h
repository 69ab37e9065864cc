#pragma once

#include "arm_like/core/CL/ICLKernel.h"
#include "arm_like/core/KernelDescriptors.h"
#include "arm_like/function_info/ConvolutionInfo.h"

namespace arm_like {

struct ConvProblem;

namespace opencl::kernels {

/// Fills the S32 table that ClIndirectConv2dKernel reads. Pack: ACL_DST the table.
///
/// The table is [output pixels of one image, taps], x fastest in both. An entry is the offset, in elements from the
/// start of an image, of the input under that tap, or -1 in the padding. It depends on shapes and strides alone.
class ClIndirectConv2dAddressPrecalculationKernel : public ICLKernel {
public:
    /// 1D, 2D or 3D. An empty `dst` is filled in.
    void configure(const CLCompileContext &compile_context, const TensorInfo *src, const TensorInfo *weights,
                   TensorInfo *dst, const Conv3dInfo &info);
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *dst,
                           const Conv3dInfo &info);

    /// The table is the same for every `desc`.
    void configure(const CLCompileContext &compile_context, const TensorInfo *src, const TensorInfo *weights,
                   TensorInfo *dst, const PadStrideInfo &conv_info, const DirectConvComputeKernelInfo & /*desc*/ = {}) {
        configure(compile_context, src, weights, dst, Conv3dInfo::planar(conv_info));
    }
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *dst,
                           const PadStrideInfo &conv_info, const DirectConvComputeKernelInfo & /*desc*/ = {}) {
        return validate(src, weights, dst, Conv3dInfo::planar(conv_info));
    }

    /// For operators.
    void configure(const CLCompileContext &compile_context, const ConvProblem &problem, int table_role);

private:
    void enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) override;

    int _role = ACL_DST;
};

}  // namespace opencl::kernels
}  // namespace arm_like
