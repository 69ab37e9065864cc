#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// (src - mean) / sqrt(var + epsilon) * gamma + beta, with one of each parameter for each channel.
class CLBatchNormalizationLayer : public CLLayer<CLBatchNormalizationLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// A null `dst` stands for `src`. The parameters are vectors of floats, and are read on every run.
    void configure(ICLTensor *src, ICLTensor *dst, const ICLTensor *mean, const ICLTensor *var,
                   const ICLTensor *beta = nullptr, const ICLTensor *gamma = nullptr, float epsilon = 0.001F,
                   const ActivationLayerInfo &activation = {});
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *src, const TensorInfo *dst, const TensorInfo *mean, const TensorInfo *var,
                           const TensorInfo *beta = nullptr, const TensorInfo *gamma = nullptr, float epsilon = 0.001F,
                           const ActivationLayerInfo &activation = {});
};

}  // namespace arm_like
