// The host's side of cl/conv/bytes.h.
#pragma once

#include "src/kernels/conv/ConvPlan.h"

namespace arm_like {

/// The terms that one product takes.
inline int per_product(const ConvProblem &p) { return p.is_quantized() ? 4 : 1; }

/// The instructions of one product.
inline double product_instructions(const ConvProblem &p, const DeviceFacts &facts) {
    return p.is_quantized() && !facts.has_dot_products() ? 6 : 1;
}

/// Weights are signed, so a Mali's dot product needs signed inputs, and an Adreno's unsigned ones.
inline bool flips_inputs(const ConvProblem &p, const DeviceFacts &facts) {
    return p.src.type == DataType::QASYMM8 ? facts.is_mali() : p.is_quantized() && facts.target == GPUTarget::ADRENO;
}

inline void define_products(ConvPlan &plan, bool flips) {
    plan.options.define("FLIPS_INPUTS", flips).define("WEIGHT_PARTS", plan.problem.weight_parts());
}

}  // namespace arm_like
