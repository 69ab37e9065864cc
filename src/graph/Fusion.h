#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Joins nodes to the convolution beside them, where its kernel can do their work on the way.
void fuse_into_layers(Program &program, const DeviceFacts &facts, bool joins_separables);

}  // namespace arm_like::graph
