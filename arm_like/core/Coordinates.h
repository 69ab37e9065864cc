#pragma once

#include "arm_like/core/Dimensions.h"

namespace arm_like {

/// The place of one element in a tensor, fastest dimension first.
using Coordinates = Dimensions<int>;

}  // namespace arm_like
