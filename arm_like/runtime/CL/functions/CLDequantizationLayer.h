#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Turns quantised elements into floats. The source may have a scale and a zero point for each channel of its layout.
class CLDequantizationLayer : public CLLayer<CLDequantizationLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// An empty `dst` becomes F32.
    void configure(const ICLTensor *src, ICLTensor *dst);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst);

private:
    std::shared_ptr<ICLTensor> _scales, _zeros;  ///< Where they differ from channel to channel
};

}  // namespace arm_like
