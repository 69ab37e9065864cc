#pragma once

#include "arm_like/function_info/PoolingInfo.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Pooling of float or quantised images in NHWC or NCHW. A 1D signal is an image of height 1.
class CLPoolingLayer : public CLLayer<CLPoolingLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `indices`, for max pooling, is U32 with the shape of `dst`. It receives the place of each maximum among the
    /// elements of its own batch item, counted in the layout's order as if the source were dense.
    void configure(const ICLTensor *src, ICLTensor *dst, const PoolingLayerInfo &info, ICLTensor *indices = nullptr);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, const PoolingLayerInfo &info,
                           const TensorInfo *indices = nullptr);
};

}  // namespace arm_like
