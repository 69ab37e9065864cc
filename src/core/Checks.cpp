#include "src/core/Checks.h"

#include <cmath>

#include "src/core/DataTypes.h"

namespace arm_like {

const TensorInfo &require_tensor(const TensorInfo *info, std::string_view role) {
    require(info != nullptr, "{} is null", role);
    if (info->total_size() == 0)
        throw Error(fmt::format("{} has no elements or no data type: it is {}", role, info->describe()));
    require(info->data_type() != DataType::F64, "{} is F64, which only the host has", role);
    if (!is_data_type_quantized(info->data_type())) return *info;
    for (const float scale : info->quantization_info().scale())
        require(scale > 0 && std::isfinite(scale), "{} has the scale {}, but a scale must be positive and finite", role,
                scale);
    const bool symmetric = info->data_type() == DataType::QSYMM8_PER_CHANNEL;
    const auto [least, greatest] = symmetric ? std::pair(0, 0) : byte_range(info->data_type());
    for (const int32_t zero : info->quantization_info().offset())
        require(zero >= least && zero <= greatest, "{} has the zero point {}, but that of {} must be from {} to {}",
                role, zero, string_from_data_type(info->data_type()), least, greatest);
    return *info;
}

const TensorInfo &require_float_tensor(const TensorInfo *info, std::string_view role) {
    const DataType type = require_tensor(info, role).data_type();
    require(is_data_type_float(type), "{} is {}, but must be F16 or F32, or BFLOAT16", role,
            string_from_data_type(type));
    return *info;
}

const TensorInfo &require_quantized_tensor(const TensorInfo *info, std::string_view role, size_t filters) {
    const DataType type = require_tensor(info, role).data_type();
    require(filters > 0 ? is_data_type_quantized(type) : is_data_type_quantized_asymmetric(type),
            "{} is {}, but must be QASYMM8 or QASYMM8_SIGNED{}", role, string_from_data_type(type),
            filters > 0 ? ", or QSYMM8_PER_CHANNEL" : "");
    const size_t scales = info->quantization_info().scale().size(), zeros = info->quantization_info().offset().size();
    require(scales > 0, "{} is {}, but has no scale: give it a QuantizationInfo", role, string_from_data_type(type));
    require((scales == 1 || scales == filters) && (zeros <= 1 || zeros == filters),
            "{} has {} scales and {} zero points, but must have one{}", role, scales, zeros,
            filters > 1 ? fmt::format(", or one for each of its {} filters", filters) : "");
    return *info;
}

const TensorInfo &require_real_tensor(const TensorInfo *info, std::string_view role) {
    const DataType type = require_tensor(info, role).data_type();
    if (is_data_type_quantized(type)) return require_quantized_tensor(info, role);
    require(is_data_type_float(type), "{} is {}, but must be F16 or F32, or BFLOAT16, QASYMM8 or QASYMM8_SIGNED", role,
            string_from_data_type(type));
    return *info;
}

void require_like(const TensorInfo *info, const TensorInfo &expected, std::string_view role) {
    require_tensor(info, role);
    if (info->tensor_shape() != expected.tensor_shape() || info->data_type() != expected.data_type())
        throw Error(fmt::format("{} is {}, but must be {}", role, info->describe(), expected.describe()));
}

TensorInfo resolve_destination(const TensorInfo *info, const TensorInfo &expected, std::string_view role) {
    require(info != nullptr, "{} is null", role);
    if (info->total_size() == 0) return expected;
    require_like(info, expected, role);
    return *info;
}

}  // namespace arm_like
