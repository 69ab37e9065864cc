#include "arm_like/core/QuantizationInfo.h"

#include <cmath>

#include "src/core/DataTypes.h"

namespace arm_like {
namespace {

int quantize_one(float value, const UniformQuantizationInfo &info, DataType type) {
    const auto [least, greatest] = byte_range(type);
    return int(std::fmin(std::fmax(std::nearbyint(value / info.scale) + info.offset, least), greatest));
}

float dequantize_one(int element, const UniformQuantizationInfo &info) { return (element - info.offset) * info.scale; }

}  // namespace

uint8_t quantize_qasymm8(float value, const QuantizationInfo &info) {
    return quantize_one(value, info.uniform(), DataType::QASYMM8);
}

int8_t quantize_qasymm8_signed(float value, const QuantizationInfo &info) {
    return quantize_one(value, info.uniform(), DataType::QASYMM8_SIGNED);
}

float dequantize_qasymm8(uint8_t element, const QuantizationInfo &info) {
    return dequantize_one(element, info.uniform());
}

float dequantize_qasymm8_signed(int8_t element, const QuantizationInfo &info) {
    return dequantize_one(element, info.uniform());
}

}  // namespace arm_like
