#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Resizes the spatial axes of float or quantised signals, images or volumes, by nearest neighbour or linearly.
class CLScale : public CLLayer<CLScale> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `dst` gives the size.
    void configure(const ICLTensor *src, ICLTensor *dst, const ScaleKernelInfo &info);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, const ScaleKernelInfo &info);
};

}  // namespace arm_like
