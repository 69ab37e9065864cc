#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Turns each x * sigmoid(x) into one activation, which a convolution can take.
void find_swishes(Program &program);

/// Makes one map of each piece of element-wise work whose intermediate results nothing else reads.
void merge_maps(Program &program);

}  // namespace arm_like::graph
