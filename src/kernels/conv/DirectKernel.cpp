#include "arm_like/kernels/ClDirectConv2dKernel.h"
#include "src/kernels/conv/ConvPlan.h"

namespace arm_like::opencl::kernels {
namespace {

Conv3dInfo with_image_of(const DirectConvComputeKernelInfo &desc, Conv3dInfo info) {
    info.export_weights_to_cl_image = desc.export_weights_to_cl_image;
    return info;
}

}  // namespace

void ClDirectConv2dKernel::configure(const CLCompileContext &compile_context, const TensorInfo *src,
                                     const TensorInfo *weights, const TensorInfo *biases, TensorInfo *dst,
                                     const Conv3dInfo &info) {
    const ConvProblem problem = standalone_problem(src, weights, biases, dst, info);
    ClConvKernel::configure(compile_context, standalone_plan(problem, compile_context.facts(), Addressing::HALO));
    *dst = problem.dst.info;
}

Status ClDirectConv2dKernel::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                                      const TensorInfo *dst, const Conv3dInfo &info) {
    return Status::of([&] { standalone_problem(src, weights, biases, dst, info); });
}

void ClDirectConv2dKernel::configure(const CLCompileContext &compile_context, const TensorInfo *src,
                                     const TensorInfo *weights, const TensorInfo *biases, TensorInfo *dst,
                                     const PadStrideInfo &conv_info, const ActivationLayerInfo &act_info,
                                     const DirectConvComputeKernelInfo &desc) {
    configure(compile_context, src, weights, biases, dst, with_image_of(desc, Conv3dInfo::planar(conv_info, act_info)));
}

Status ClDirectConv2dKernel::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                                      const TensorInfo *dst, const PadStrideInfo &conv_info,
                                      const ActivationLayerInfo &act_info, const DirectConvComputeKernelInfo &desc) {
    return validate(src, weights, biases, dst, with_image_of(desc, Conv3dInfo::planar(conv_info, act_info)));
}

}  // namespace arm_like::opencl::kernels
