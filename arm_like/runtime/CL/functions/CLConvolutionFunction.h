#pragma once

#include <optional>

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// What the convolution layers share. Tensors have one type of float, or are quantised as docs/int8.md says, and may
/// have any strides. Fastest dimension first:
///
/// | Layout | src                  | weights                              |
/// | ------ | -------------------- | ------------------------------------ |
/// | NHWC   | [IFM, W, H, N]       | [IFM / groups, x, y, OFM]            |
/// | NCHW   | [W, H, IFM, N]       | [x, y, IFM / groups, OFM]            |
/// | NDHWC  | [IFM, W, H, D, N]    | [OFM, IFM / groups, x, y, z]         |
/// | NCDHW  | [W, H, D, IFM, N]    | [x, y, z, IFM / groups, OFM]         |
///
/// IFM and OFM count the input and output channels, and x, y and z the taps of a filter.
/// Biases are [OFM], or null. An empty `dst` is filled in.
class CLConvolutionFunction : public CLFunction {
public:
    using CLFunction::CLFunction;

    /// The method in use. method() and describe() say more.
    ConvolutionMethod convolution_method() const;

protected:
    using Method = std::optional<ConvolutionMethod>;

    void configure_with(Method method, const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases,
                        ICLTensor *dst, const Conv3dInfo &info);
    /// Also checks that the method can run on the current scheduler's device, if it has one.
    static Status validate_with(Method method, const TensorInfo *src, const TensorInfo *weights,
                                const TensorInfo *biases, const TensorInfo *dst, const Conv3dInfo &info);
    static Conv3dInfo planar(const PadStrideInfo &conv_info, const WeightsInfo &weights_info, const Size2D &dilation,
                             const ActivationLayerInfo &act_info, bool enable_fast_math, unsigned num_groups);
};

/// Gives a convolution layer the form of `configure` that takes every option, for 1D, 2D and 3D.
/// `Only` is the layer's one method, if it has no choice.
template <typename Layer, ConvolutionMethod... Only>
class CLConvolutionOf : public CLLayer<Layer, CLConvolutionFunction> {
    using Base = CLLayer<Layer, CLConvolutionFunction>;

public:
    using Base::Base;
    using Base::configure;

    /// CLConvolutionFunction lists the shapes.
    void configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst,
                   const Conv3dInfo &info) {
        this->configure_with({Only...}, src, weights, biases, dst, info);
    }
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const Conv3dInfo &info) {
        return Base::validate_with({Only...}, src, weights, biases, dst, info);
    }
};

/// Adds the short form of `configure`, for 2D with a window and an activation.
template <typename Layer, ConvolutionMethod Only>
class CLPlainConvolutionOf : public CLConvolutionOf<Layer, Only> {
    using Base = CLConvolutionOf<Layer, Only>;

public:
    using Base::Base;
    using Base::configure;
    using Base::validate;

    /// `conv_info` has the strides and the padding. The activation follows the bias.
    void configure(const ICLTensor *src, const ICLTensor *weights, const ICLTensor *biases, ICLTensor *dst,
                   const PadStrideInfo &conv_info, const ActivationLayerInfo &act_info = {}) {
        configure(src, weights, biases, dst, Conv3dInfo::planar(conv_info, act_info));
    }
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                           const TensorInfo *dst, const PadStrideInfo &conv_info,
                           const ActivationLayerInfo &act_info = {}) {
        return validate(src, weights, biases, dst, Conv3dInfo::planar(conv_info, act_info));
    }
};

}  // namespace arm_like
