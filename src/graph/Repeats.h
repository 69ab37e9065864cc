#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// Computes once the maps and views that several nodes compute alike, as a transformer's layers each do with its mask.
/// It follows the merging of maps, since a map that has one reader can join that, and one that is shared cannot.
void drop_repeats(Program &program);

}  // namespace arm_like::graph
