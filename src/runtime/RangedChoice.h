#pragma once

#include "src/core/CL/RunTimeSizes.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// Chooses among ranked candidates for a layer that serves many sizes, and leaves the outcome of that one in `sizes`.
/// To REUSE, it takes the best whose programs and packed weights the layer has; to BUILD, the best whose programs
/// suit other sizes too.
std::pair<const Candidate *, std::unique_ptr<ClOperator>> choose_for_range(const Selection &selection,
                                                                           const CLCompileContext &context,
                                                                           RunTimeSizes &sizes);

}  // namespace arm_like
