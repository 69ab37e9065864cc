#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Adds a map between F16 and F32 wherever a node's kernel cannot take a tensor in the type in which it is stored.
void insert_conversions(Program &program);

}  // namespace arm_like::graph
