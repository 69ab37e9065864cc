#pragma once

#include <optional>

#include "arm_like/core/CL/CLBuildOptions.h"
#include "arm_like/core/TensorInfo.h"
#include "src/kernels/layers/Expression.h"

namespace arm_like {

/// How the S32 sum of a product of quantised operands becomes an output. A kernel converts it to a float, multiplies
/// that by its filter's scale, runs the epilogue, and rounds and saturates as it stores.
///
/// The epilogue is often the busiest part of such a kernel. So what can be is folded into the scale, and a bound that
/// saturation already keeps is left out. Layers that differ only in their scales then share a program, too.
struct Requantization {
    /// `combination` is as in ConvProblem, of real numbers; without it a residual is added.
    Requantization(const TensorInfo &dst, const TensorInfo *residual, const std::optional<Expression> &combination,
                   const ActivationLayerInfo &activation);

    /// The scale of a sum whose operands have these. Throws if no float holds it.
    float scale(float a, float b) const;

    double unit = 1;  ///< The real number that a scaled sum of 1 stands for
    Expression epilogue;
};

/// A float stands for itself, with a scale of one.
UniformQuantizationInfo quantization_or_unit(const TensorInfo &info);

/// What a product of `src` and quantised weights may be stored as: `dst` if it is described, else `expected` in src's
/// type, with dst's quantisation or else src's.
TensorInfo resolve_quantized_destination(const TensorInfo *dst, TensorInfo expected, const TensorInfo &src);

/// The signed bytes that must be added up to make any of these weights less its zero point; see conv/weight_zeros.h.
int count_weight_parts(const TensorInfo &weights);
/// For conv/weight_zeros.h.
void define_weight_zeros(CLBuildOptions &options, const TensorInfo &weights);

}  // namespace arm_like
