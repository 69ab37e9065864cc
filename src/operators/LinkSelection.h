#pragma once

#include "src/operators/Selection.h"

namespace arm_like {

/// The selection for a layer that may run in a megakernel (src/core/CL/Megakernel.h), ranked. If it is predicted to be
/// faster there, the candidates that suit a megakernel come first. The others stay, so that every tuning result still
/// applies.
Selection select_for_linking(Selection alone, DeviceFacts facts);

}  // namespace arm_like
