#pragma once

#include <optional>

#include "arm_like/core/TensorInfo.h"
#include "arm_like/graph/Array.h"
#include "src/core/HostArrays.h"

/// Arithmetic on shapes, and on strides that count elements.
namespace arm_like::graph {

/// Throws for a shape that no device could hold. Within its limits, arithmetic on sizes and strides does not wrap.
void require_reasonable(const Shape &shape);
/// An axis that may be negative, as an index.
size_t axis_of(int64_t axis, size_t rank);
/// 0, 1, ..., rank - 1.
Shape all_axes(size_t rank);
/// The transposition that undoes this one.
Shape inverse_order(const Shape &order);
Shape broadcast_shape(const Shape &a, const Shape &b);

/// Whether two sets of strides lead to the same elements.
bool same_strides(const Shape &shape, const Shape &a, const Shape &b);
/// The strides that repeat a tensor to the shape `to`.
Shape broadcast_strides(const Shape &shape, const Shape &strides, const Shape &to);
/// The strides that show a tensor's memory in the shape `to`, if there are any.
std::optional<Shape> reshaped_strides(const Shape &shape, const Shape &strides, const Shape &to);

/// Each dimension of a TensorInfo, fastest first, as an axis of a Shape; -1 for a unit dimension.
using Order = std::vector<int>;
Order reading_order(size_t rank);
/// For NCDHW or NDHWC. A signal or an image gets unit axes.
Order volume_order(size_t rank, DataLayout layout);

/// Describes elements that start `offset` elements into a buffer, which ends with the last of them.
TensorInfo info_in(const Order &order, const Shape &shape, const Shape &strides, DataType type, int64_t offset = 0,
                   DataLayout layout = DataLayout::NCHW);

TensorInfo packed_volume(const Shape &shape, DataType type, DataLayout layout = DataLayout::NCDHW);

/// Whether it is U8 or S8, under any of their names.
inline bool is_byte(DataType type) { return data_size_from_type(type) == 1 && type != DataType::BOOL; }

/// The type in which the device holds such a tensor.
inline DataType on_device(DataType type) { return type == DataType::F64 ? DataType::F32 : type; }

}  // namespace arm_like::graph
