#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Joins nodes to the convolution beside them, where its kernel can do their work on the way.
void fuse_into_layers(Program &program);
/// Joins each pointwise convolution to the depthwise one before it, where one kernel is predicted to be faster.
void fuse_separables(Program &program, const DeviceFacts &facts);

}  // namespace arm_like::graph
