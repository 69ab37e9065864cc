#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Reshapes each batch item into a row.
class CLFlattenLayer : public CLLayer<CLFlattenLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// An empty `dst` is filled in.
    void configure(const ICLTensor *src, ICLTensor *dst);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst);
};

}  // namespace arm_like
