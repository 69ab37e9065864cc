#pragma once

#include "arm_like/graph/Array.h"
#include "src/kernels/layers/Expression.h"

/// Operators on constants, computed on the host as the device would compute them.
namespace arm_like::graph {

/// An operation on arrays that are broadcast to each other. The operands are of `type`, or else they and it are
/// floats. So is the result, unless it is a comparison's.
Array combined(Operation operation, const std::vector<Array> &operands, DataType type);
Array activated(const Array &array, const ActivationLayerInfo &info);
/// The parts have one type.
Array joined(const std::vector<Array> &parts, size_t axis, const Shape &shape);
/// The same for weights of any types, which become `type`. Matrices that lie transposed stay so.
Array stacked(const std::vector<Array> &parts, size_t axis, DataType type);
/// Zeros of this shape, with the array from `corner` on.
Array among_zeros(const Array &array, const Shape &shape, const Shape &corner);
/// Filters of one tap that copy each channel, with the groups and the rank of weights of this shape.
Array identity_filters(const Shape &weights);

/// The largest magnitude in each of `rows` equal parts of the elements, as F32. A NaN counts as larger than infinity.
std::vector<float> largest_magnitudes(const Array &array, int64_t rows = 1);
/// Of integers, in S32, which wraps.
Array column_sums(const Array &matrix);

}  // namespace arm_like::graph
