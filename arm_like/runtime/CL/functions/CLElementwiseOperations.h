#pragma once

#include "arm_like/core/Types.h"
#include "arm_like/runtime/CL/CLFunction.h"

namespace arm_like {

/// What a CLArithmeticLayer computes. MIN and MAX keep a NaN.
enum class ArithmeticOperation { ADD, SUB, DIV, MIN, MAX };

/// An operation on each pair of elements of two float or quantised tensors. An axis of size 1 is repeated to match the
/// other tensor's, and `dst` may be a source. The ConvertPolicy concerns integers, so it has no effect.
template <ArithmeticOperation Operation>
class CLArithmeticLayer : public CLLayer<CLArithmeticLayer<Operation>> {
public:
    using CLLayer<CLArithmeticLayer>::CLLayer;
    using CLLayer<CLArithmeticLayer>::configure;

    /// `activation` follows the operation. An empty `dst` is filled in.
    void configure(const ICLTensor *a, const ICLTensor *b, ICLTensor *dst, const ActivationLayerInfo &activation = {});
    void configure(const ICLTensor *a, const ICLTensor *b, ICLTensor *dst, ConvertPolicy,
                   const ActivationLayerInfo &activation = {}) {
        configure(a, b, dst, activation);
    }
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const TensorInfo *a, const TensorInfo *b, const TensorInfo *dst,
                           const ActivationLayerInfo &activation = {});
    static Status validate(const TensorInfo *a, const TensorInfo *b, const TensorInfo *dst, ConvertPolicy,
                           const ActivationLayerInfo &activation = {}) {
        return validate(a, b, dst, activation);
    }
};

using CLArithmeticAddition = CLArithmeticLayer<ArithmeticOperation::ADD>;
using CLArithmeticSubtraction = CLArithmeticLayer<ArithmeticOperation::SUB>;
using CLArithmeticDivision = CLArithmeticLayer<ArithmeticOperation::DIV>;
using CLElementwiseMin = CLArithmeticLayer<ArithmeticOperation::MIN>;
using CLElementwiseMax = CLArithmeticLayer<ArithmeticOperation::MAX>;

}  // namespace arm_like
