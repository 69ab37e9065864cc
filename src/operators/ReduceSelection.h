#pragma once

#include "src/kernels/layers/ReduceKernel.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// The ways to share a reduction's lines among work-items: in one launch, or split over work-groups in two.
Selection select_reduction(const Reduction &reduction, const DeviceFacts &facts);
/// The launches of one way to run it.
std::unique_ptr<ClOperator> make_reduction(const CLCompileContext &context, const Reduction &reduction,
                                           const ReduceTile &tile);

}  // namespace arm_like
