#pragma once

#include <string_view>

#include "arm_like/core/TensorInfo.h"

namespace arm_like {

/// Requires a tensor that is present, described and not empty. `role` names it in the message.
const TensorInfo &require_tensor(const TensorInfo *info, std::string_view role);

/// Requires that too, and F16 or F32.
const TensorInfo &require_float_tensor(const TensorInfo *info, std::string_view role);

/// Requires the shape and type of `expected`.
void require_like(const TensorInfo *info, const TensorInfo &expected, std::string_view role);

/// What a destination will be: `expected` if it is still empty; else itself, which must have that shape and type.
TensorInfo resolve_destination(const TensorInfo *info, const TensorInfo &expected, std::string_view role = "dst");

}  // namespace arm_like
