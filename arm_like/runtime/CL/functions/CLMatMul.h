#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// The products of two batches of matrices, floats or quantised, then an activation. A row runs along dimension 0.
class CLMatMul : public CLLayer<CLMatMul> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// The dimensions from 2 on are the batch, and are repeated where they have size 1.
    void configure(const ICLTensor *lhs, const ICLTensor *rhs, ICLTensor *dst, const MatMulInfo &info,
                   const GpuMatMulSettings &settings = {}, const ActivationLayerInfo &activation = {});
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *lhs, const TensorInfo *rhs, const TensorInfo *dst, const MatMulInfo &info,
                           const ActivationLayerInfo &activation = {});
};

}  // namespace arm_like
