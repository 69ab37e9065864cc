// The host's side of cl/conv/bytes.h.
#pragma once

#include "src/kernels/conv/Compilers.h"
#include "src/kernels/conv/ConvPlan.h"

namespace arm_like {

/// The terms that one product takes.
inline int per_product(const ConvProblem &p) { return p.is_quantized() ? 4 : 1; }

/// The instructions of one product. Mesa offers dot products on every Mali, but has an instruction only for Valhall.
inline double product_instructions(const ConvProblem &p, const DeviceFacts &facts) {
    const bool is_native = facts.has_dot_products() && (!is_panfrost(facts) || facts.target == GPUTarget::VALHALL);
    return p.is_quantized() && !is_native ? 6 : 1;
}

/// Weights are signed, so a Mali's dot product needs signed inputs, and an Adreno's unsigned ones.
inline bool flips_inputs(const ConvProblem &p, const DeviceFacts &facts) {
    return p.src.type == DataType::QASYMM8 ? facts.is_mali() : p.is_quantized() && facts.target == GPUTarget::ADRENO;
}

inline void define_products(ConvPlan &plan, bool flips) {
    plan.options.define("FLIPS_INPUTS", flips).define("WEIGHT_PARTS", plan.problem.weight_parts());
}

}  // namespace arm_like
