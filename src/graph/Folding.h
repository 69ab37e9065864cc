#pragma once

#include "arm_like/graph/Graph.h"

/// Operators on constants, computed on the host in F64.
namespace arm_like::graph {

/// The elements at these strides from `offset` on.
Array gathered(const Array &array, const Shape &shape, const Shape &strides, int64_t offset = 0);
Array combined(Arithmetic operation, const Array &a, const Array &b);
Array joined(const std::vector<const Array *> &parts, size_t axis, const Shape &shape);
/// Rounds and saturates as a cast on the device does, except that S32 stands for any signed integer.
Array converted(Array array, DataType type);

/// Whether `activated` takes a function. The others are left to the device.
bool is_folded(ActivationFunction function);
Array activated(Array array, const ActivationLayerInfo &info);

}  // namespace arm_like::graph
