#pragma once

#include "utils/tool/Problem.h"

namespace arm_like::tool {

/// The small layers in typical uses, to check and time them on random data.
std::shared_ptr<Problem> make_layer_problem();

}  // namespace arm_like::tool
