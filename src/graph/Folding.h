#pragma once

#include "arm_like/graph/Graph.h"

/// Operators on constants, computed on the host in F64.
namespace arm_like::graph {

/// The elements at these strides from `offset` on.
Array gathered(const Array &array, const Shape &shape, const Shape &strides, int64_t offset = 0);
Array combined(Arithmetic operation, const Array &a, const Array &b);
Array joined(const std::vector<const Array *> &parts, size_t axis, const Shape &shape);
/// Nothing for the functions that are left to the device.
std::optional<Array> activated(Array array, const ActivationLayerInfo &info);

}  // namespace arm_like::graph
