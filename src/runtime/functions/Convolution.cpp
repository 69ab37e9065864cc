#include "arm_like/runtime/CL/functions/CLConvolutionLayer.h"
#include "arm_like/runtime/CL/functions/CLDepthwiseConvolutionLayer.h"
#include "arm_like/runtime/CL/functions/CLGEMMConvolutionLayer.h"
#include "src/core/Require.h"
#include "src/operators/ConvSelection.h"

namespace arm_like {
namespace {

ITensorPack conv_pack(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst) {
    return {{ACL_SRC_0, src}, {ACL_SRC_1, weights}, {ACL_SRC_2, biases}, {ACL_DST, dst}};
}

ConvProblem depthwise_problem(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                              const TensorInfo *dst, const Conv3dInfo &info, unsigned depth_multiplier) {
    ConvProblem problem = ConvProblem::of(src, weights, biases, dst, info, ConvProblem::Weights::DEPTHWISE);
    require(problem.filters() == depth_multiplier, "there are {} filters for {} channels, but depth_multiplier is {}",
            problem.dst.size.channel, problem.groups, depth_multiplier);
    return problem;
}

}  // namespace

ConvolutionMethod CLConvolutionFunction::convolution_method() const { return conv_method_of(method()); }

void CLConvolutionFunction::configure_with(Method method, const ICLTensor *src, const ICLTensor *weights,
                                           const ICLTensor *biases, ICLTensor *dst, const Conv3dInfo &info) {
    const ConvProblem problem = ConvProblem::of(info_of(src), info_of(weights), info_of(biases), info_of(dst), info);
    *dst->info() = problem.dst.info;
    adopt(select_conv(problem, compile_context().facts(), method), conv_pack(src, weights, biases, dst));
}

Status CLConvolutionFunction::validate_with(Method method, const TensorInfo *src, const TensorInfo *weights,
                                            const TensorInfo *biases, const TensorInfo *dst, const Conv3dInfo &info) {
    return Status::of([&] {
        const ConvProblem problem = ConvProblem::of(src, weights, biases, dst, info);
        if (CLScheduler::get().is_initialised()) select_conv(problem, CLScheduler::get().facts(), method).rank();
    });
}

Conv3dInfo CLConvolutionFunction::planar(const PadStrideInfo &conv_info, const WeightsInfo &weights_info,
                                         const Size2D &dilation, const ActivationLayerInfo &act_info,
                                         bool enable_fast_math, unsigned num_groups) {
    require(!weights_info.are_reshaped(), "the weights are marked as reshaped: pass them as they are");
    return Conv3dInfo::planar(conv_info, act_info, dilation, enable_fast_math, num_groups);
}

Status CLConvolutionLayer::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                                    const TensorInfo *dst, const PadStrideInfo &conv_info,
                                    const WeightsInfo &weights_info, const Size2D &dilation,
                                    const ActivationLayerInfo &act_info, bool enable_fast_math, unsigned num_groups) {
    return Status::of([&] {
        const Conv3dInfo info = planar(conv_info, weights_info, dilation, act_info, enable_fast_math, num_groups);
        validate(src, weights, biases, dst, info).throw_if_error();
    });
}

ConvolutionMethod CLConvolutionLayer::get_convolution_method(const TensorInfo *src, const TensorInfo *weights,
                                                             const TensorInfo *dst, const PadStrideInfo &conv_info,
                                                             const WeightsInfo &weights_info,
                                                             const ActivationLayerInfo &act_info,
                                                             GPUTarget /*gpu_target*/, const Size2D &dilation,
                                                             bool enable_fast_math) {
    const Conv3dInfo info = planar(conv_info, weights_info, dilation, act_info, enable_fast_math, 1);
    Selection selection = select_conv(ConvProblem::of(src, weights, nullptr, dst, info), CLScheduler::get().facts());
    selection.rank();
    return conv_method_of(selection.candidates.front().name);
}

Status CLGEMMConvolutionLayer::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                                        const TensorInfo *dst, const PadStrideInfo &conv_info,
                                        const WeightsInfo &weights_info, const Size2D &dilation,
                                        const ActivationLayerInfo &act_info, unsigned num_groups) {
    return Status::of([&] {
        const Conv3dInfo info = planar(conv_info, weights_info, dilation, act_info, false, num_groups);
        validate(src, weights, biases, dst, info).throw_if_error();
    });
}

void CLDepthwiseConvolutionLayer::configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases,
                                            ICLTensor *dst, const PadStrideInfo &conv_info, unsigned depth_multiplier,
                                            const ActivationLayerInfo &act_info, const Size2D &dilation) {
    const ConvProblem problem = depthwise_problem(info_of(src), info_of(weights), info_of(biases), info_of(dst),
                                                  Conv3dInfo::planar(conv_info, act_info, dilation), depth_multiplier);
    *dst->info() = problem.dst.info;
    adopt(select_conv(problem, compile_context().facts()), conv_pack(src, weights, biases, dst));
}

Status CLDepthwiseConvolutionLayer::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                                             const TensorInfo *dst, const PadStrideInfo &conv_info,
                                             unsigned depth_multiplier, const ActivationLayerInfo &act_info,
                                             const Size2D &dilation) {
    const Conv3dInfo info = Conv3dInfo::planar(conv_info, act_info, dilation);
    return Status::of([&] { depthwise_problem(src, weights, biases, dst, info, depth_multiplier); });
}

}  // namespace arm_like
