#pragma once

#include "arm_like/core/Dimensions.h"

namespace arm_like {

/// The bytes between neighbours along each dimension, fastest dimension first.
using Strides = Dimensions<size_t>;

}  // namespace arm_like
