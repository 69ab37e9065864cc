#pragma once

#include <functional>

#include "arm_like/core/HostArray.h"

/// Making and reading the elements of a HostArray.
namespace arm_like {

int64_t count_of(const HostArray::Sizes &shape);
HostArray::Sizes packed_strides(const HostArray::Sizes &shape, bool channels_last = false);

/// For an array over memory that outlives it.
inline std::shared_ptr<const void> unowned(const void *first) { return {std::shared_ptr<void>(), first}; }

/// A packed array whose bytes `fill` writes.
HostArray make_array(HostArray::Sizes shape, DataType type, const std::function<void(std::byte *)> &fill);
/// The elements at these strides from `offset` on, without a copy.
HostArray view_of(const HostArray &array, HostArray::Sizes shape, HostArray::Sizes strides, int64_t offset = 0);
/// Writes the elements at these strides from `to` on.
void copy_elements(const HostArray &from, std::byte *to, const HostArray::Sizes &strides);

/// `count` elements in reading order, from `first` on, as a packed vector.
HostArray piece_of(const HostArray &array, int64_t first, int64_t count);
/// Visits a whole array in such pieces, each with the number of its first element. Only one is in memory at a time,
/// even if the array lies in a mapped file.
void for_each_piece(const HostArray &array, const std::function<void(const HostArray &, int64_t)> &visit);

}  // namespace arm_like
