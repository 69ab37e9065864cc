#pragma once

#include <cstdint>
#include <vector>

#include "arm_like/core/CoreTypes.h"

namespace arm_like::graph {

/// Sizes or strides in reading order, slowest first. An image's axes are batch, channel, then one to three spatial
/// ones, wherever its elements lie in memory.
using Shape = std::vector<int64_t>;

/// A tensor on the host, in reading order. `type` says what the numbers stand for; S32 stands for any signed integer.
struct Array {
    Shape shape;
    DataType type = DataType::F32;
    std::vector<double> values;
};

}  // namespace arm_like::graph
