#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Turns floats, or quantised elements with another scale, into QASYMM8 or QASYMM8_SIGNED. It rounds to nearest, ties
/// to even, and saturates.
class CLQuantizationLayer : public CLLayer<CLQuantizationLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `dst` needs its type and its QuantizationInfo, but may lack a shape.
    void configure(const ICLTensor *src, ICLTensor *dst);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst);
};

}  // namespace arm_like
