#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// a * b * scale, by the rules of CLArithmeticLayer. The policies concern integers, so they have no effect.
class CLPixelWiseMultiplication : public CLLayer<CLPixelWiseMultiplication> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `activation` follows the product. An empty `dst` is filled in.
    void configure(const ICLTensor *a, const ICLTensor *b, ICLTensor *dst, float scale = 1,
                   ConvertPolicy overflow = ConvertPolicy::SATURATE,
                   RoundingPolicy rounding = RoundingPolicy::TO_NEAREST_EVEN,
                   const ActivationLayerInfo &activation = {});
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *a, const TensorInfo *b, const TensorInfo *dst, float scale = 1,
                           ConvertPolicy overflow = ConvertPolicy::SATURATE,
                           RoundingPolicy rounding = RoundingPolicy::TO_NEAREST_EVEN,
                           const ActivationLayerInfo &activation = {});
};

}  // namespace arm_like
