#pragma once

#include "arm_like/core/HostArray.h"

namespace arm_like::graph {

/// Sizes or strides in reading order, slowest first. An image's axes are batch, channel, then one to three spatial
/// ones, wherever its elements lie in memory.
using Shape = HostArray::Sizes;

/// A constant of a graph.
using Array = HostArray;

}  // namespace arm_like::graph
