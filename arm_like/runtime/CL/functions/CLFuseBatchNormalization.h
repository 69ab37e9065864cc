#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// Where the weights have their output channels.
enum class FuseBatchNormalizationType {
    CONVOLUTION,           ///< On the batch axis of their layout
    DEPTHWISECONVOLUTION,  ///< On the channel axis of their layout
    CONVOLUTION_3D         ///< In dimension 0, as CLConv3D takes them
};

/// Folds a batch normalisation into the weights and bias of the convolution before it.
class CLFuseBatchNormalization : public CLLayer<CLFuseBatchNormalization> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// A null `fused_weights` stands for `weights`, and a null `fused_bias` for `bias`; then run it only once.
    void configure(const ICLTensor *weights, const ICLTensor *mean, const ICLTensor *var, ICLTensor *fused_weights,
                   ICLTensor *fused_bias, const ICLTensor *bias = nullptr, const ICLTensor *beta = nullptr,
                   const ICLTensor *gamma = nullptr, float epsilon = 0.001F,
                   FuseBatchNormalizationType type = FuseBatchNormalizationType::CONVOLUTION);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *weights, const TensorInfo *mean, const TensorInfo *var,
                           const TensorInfo *fused_weights, const TensorInfo *fused_bias,
                           const TensorInfo *bias = nullptr, const TensorInfo *beta = nullptr,
                           const TensorInfo *gamma = nullptr, float epsilon = 0.001F,
                           FuseBatchNormalizationType type = FuseBatchNormalizationType::CONVOLUTION);
};

}  // namespace arm_like
