#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Joins two products that have one vector for each image, with the global mean before them and the scaling of
/// channels after them, as far as that is predicted to be faster.
void fuse_gates(Program &program, const DeviceFacts &facts);

}  // namespace arm_like::graph
