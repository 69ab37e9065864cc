#pragma once

#include <string_view>

#include "arm_like/core/TensorInfo.h"

namespace arm_like {

/// Requires a tensor that is present, described and not empty. `role` names it in the message.
const TensorInfo &require_tensor(const TensorInfo *info, std::string_view role);

/// As require_tensor, for F32, F16 or BFLOAT16.
const TensorInfo &require_float_tensor(const TensorInfo *info, std::string_view role);

/// As require_tensor, for QASYMM8 or QASYMM8_SIGNED with one scale and at most one zero point. Weights of several
/// `filters` may have either for each, and may be QSYMM8_PER_CHANNEL.
const TensorInfo &require_quantized_tensor(const TensorInfo *info, std::string_view role, size_t filters = 0);

/// Requires a float, or what require_quantized_tensor does.
const TensorInfo &require_real_tensor(const TensorInfo *info, std::string_view role);

/// Requires the shape and type of `expected`.
void require_like(const TensorInfo *info, const TensorInfo &expected, std::string_view role);

/// What a destination will be: `expected` if it is still empty; else itself, which must have that shape and type.
TensorInfo resolve_destination(const TensorInfo *info, const TensorInfo &expected, std::string_view role = "dst");

}  // namespace arm_like
