#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Surrounds a float or quantised tensor with new elements, which PaddingMode describes.
class CLPadLayer : public CLLayer<CLPadLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `padding` lists the fastest dimension first, and may stop before the last. An empty `dst` is filled in.
    void configure(const ICLTensor *src, ICLTensor *dst, const PaddingList &padding, PixelValue constant = {},
                   PaddingMode mode = PaddingMode::CONSTANT);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, const PaddingList &padding,
                           PixelValue constant = {}, PaddingMode mode = PaddingMode::CONSTANT);
};

}  // namespace arm_like
