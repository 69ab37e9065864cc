#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Gives a convolution of bytes its bias of floats as S32, in steps of its sums. Says whether it could.
bool quantize_bias(Program &program, Node &convolution);

}  // namespace arm_like::graph
