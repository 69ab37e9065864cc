#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Spreads the channels of each pixel over a square of `block` x `block` pixels. With C channels in the result, channel
/// (y * block + x) * C + c becomes channel c of the pixel at (x, y) in the square.
class CLDepthToSpaceLayer : public CLLayer<CLDepthToSpaceLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    void configure(const ICLTensor *src, ICLTensor *dst, int32_t block);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, int32_t block);
};

}  // namespace arm_like
