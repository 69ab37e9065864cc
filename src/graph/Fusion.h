#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Merges nodes into the convolution or the Map beside them.
void fuse(Program &program, const DeviceFacts &facts);

}  // namespace arm_like::graph
