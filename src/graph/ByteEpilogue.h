#pragma once

#include "src/graph/Program.h"

namespace arm_like::graph {

/// A product of bytes that also does the work of a map of its result, if its epilogue can. That may quantise, and
/// dequantise a residual. A tensor that is quantised on the way is rounded just as if it had been stored.
std::optional<Node> map_into_byte_product(const Program &program, const Node &product, const Node &map);

}  // namespace arm_like::graph
