#pragma once

#include "src/core/CL/RunTimeSizes.h"
#include "src/operators/Selection.h"

namespace arm_like {

/// Chooses among ranked candidates for a layer that serves many sizes, and makes the operator. `sizes.outcome` then
/// describes that candidate's programs. The choice depends on RunTimeSizes::mode():
///
///     LEARN    the best predicted
///     REUSE    the best whose programs and packed weights the layer already has; failing that, as for BUILD
///     BUILD    the best whose programs would serve other sizes too; failing that, the best predicted
std::pair<const Candidate *, std::unique_ptr<ClOperator>> choose_for_range(const Selection &selection,
                                                                           const CLCompileContext &context,
                                                                           RunTimeSizes &sizes);

}  // namespace arm_like
