#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Decides which nodes compute in F16 and which tensors are stored in it. A node may then have operands of other types
/// than its precision; see insert_conversions.
void choose_precisions(Program &program);

/// Whether weights whose largest magnitude is this keep their digits in a type.
bool weights_fit(double largest, DataType type);

}  // namespace arm_like::graph
