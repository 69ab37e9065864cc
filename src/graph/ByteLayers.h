#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Gives the operators that stand between dequantising and quantising the bytes themselves, where they have a form for
/// those. The others stay in floats, and their names say so.
void find_byte_layers(Program &program, const DeviceFacts &facts);

/// Dequantises weights just before each use, and a tensor that only maps and reductions read for each of those, so that
/// neither is kept as floats.
void dequantize_late(Program &program);

}  // namespace arm_like::graph
