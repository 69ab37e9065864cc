#pragma once

#include "arm_like/core/TensorInfo.h"

namespace arm_like {

/// Whether two tensors have a byte in common, when b's buffer starts `distance` bytes after a's. Tensors that only
/// interleave, as two halves of an image's channels do, have none.
bool overlap(const TensorInfo &a, const TensorInfo &b, int64_t distance = 0);

/// Whether a tensor's strides put two of its elements in one place.
bool overlaps_itself(const TensorInfo &info);

}  // namespace arm_like
