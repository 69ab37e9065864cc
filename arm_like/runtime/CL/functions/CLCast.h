#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Converts between any two types but F64. A float becomes an integer by rounding toward zero, and saturates. Quantised
/// elements count as plain integers; CLQuantizationLayer and CLDequantizationLayer apply their scales.
class CLCast : public CLLayer<CLCast> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `dst` needs a type, but may lack a shape. `policy` says what becomes of an integer that does not fit.
    void configure(const ICLTensor *src, ICLTensor *dst, ConvertPolicy policy);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, ConvertPolicy policy);
};

}  // namespace arm_like
