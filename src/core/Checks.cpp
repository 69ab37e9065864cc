#include "src/core/Checks.h"

#include "src/core/Require.h"

namespace arm_like {

const TensorInfo &require_tensor(const TensorInfo *info, std::string_view role) {
    require(info != nullptr, "{} is null", role);
    require(info->total_size() > 0, "{} has no elements or no data type: it is {}", role, info->describe());
    require(info->data_type() != DataType::F64, "{} is F64, which only the host has", role);
    return *info;
}

const TensorInfo &require_float_tensor(const TensorInfo *info, std::string_view role) {
    const DataType type = require_tensor(info, role).data_type();
    require(is_data_type_float(type), "{} is {}, but must be F16 or F32, or BFLOAT16", role,
            string_from_data_type(type));
    return *info;
}

void require_like(const TensorInfo *info, const TensorInfo &expected, std::string_view role) {
    require_tensor(info, role);
    require(info->tensor_shape() == expected.tensor_shape() && info->data_type() == expected.data_type(),
            "{} is {}, but must be {}", role, info->describe(), expected.describe());
}

TensorInfo resolve_destination(const TensorInfo *info, const TensorInfo &expected, std::string_view role) {
    require(info != nullptr, "{} is null", role);
    if (info->total_size() == 0) return expected;
    require_like(info, expected, role);
    return *info;
}

}  // namespace arm_like
