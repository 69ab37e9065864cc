#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// The mean over some axes, for any type but BOOL.
class CLReduceMean : public CLLayer<CLReduceMean> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// A negative axis counts back from the slowest. With `keep_dims` the axes stay, with size 1.
    void configure(const ICLTensor *src, const Coordinates &axes, bool keep_dims, ICLTensor *dst);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const Coordinates &axes, bool keep_dims, const TensorInfo *dst);
};

}  // namespace arm_like
