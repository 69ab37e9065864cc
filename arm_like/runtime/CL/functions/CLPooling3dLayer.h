#pragma once

#include "arm_like/function_info/PoolingInfo.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Pooling of float or quantised volumes in NDHWC or NCDHW, or of images with a window of unit depth.
class CLPooling3dLayer : public CLLayer<CLPooling3dLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `indices` is as for CLPoolingLayer.
    void configure(const ICLTensor *src, ICLTensor *dst, const Pooling3dLayerInfo &info, ICLTensor *indices = nullptr);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, const Pooling3dLayerInfo &info,
                           const TensorInfo *indices = nullptr);
};

}  // namespace arm_like
