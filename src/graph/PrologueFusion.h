#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// On a mobile GPU, lets a pointwise convolution make its own inputs as it goes, where that is predicted to be faster:
/// from a scaling of each image's channels, or from a depthwise convolution.
void fuse_prologues(Program &program, const DeviceFacts &facts);

/// What a scaling would add to the time of the convolution that reads it. Infinite if it cannot be its prologue.
double prologue_us(const Program &program, const Node &scaling, const DeviceFacts &facts);

}  // namespace arm_like::graph
