#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Reduces one axis of a tensor of any type but BOOL: to a sum, a mean, a product, an extreme or its place.
class CLReductionOperation : public CLLayer<CLReductionOperation> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// With `keep_dims` the axis stays, with size 1. A place is S32, unless `dst` has another integer type.
    void configure(const ICLTensor *src, ICLTensor *dst, unsigned axis, ReductionOperation operation,
                   bool keep_dims = true);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, unsigned axis, ReductionOperation operation,
                           bool keep_dims = true);
};

}  // namespace arm_like
