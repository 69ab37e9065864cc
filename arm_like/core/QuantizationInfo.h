#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace arm_like {

/// An element q stands for the number (q - offset) * scale. The offset is also called the zero point.
struct UniformQuantizationInfo {
    UniformQuantizationInfo() = default;
    UniformQuantizationInfo(float step, int32_t zero_point) : scale(step), offset(zero_point) {}
    bool empty() const { return scale == 0 && offset == 0; }
    bool operator==(const UniformQuantizationInfo &) const = default;

    float scale = 0;
    int32_t offset = 0;
};

/// The scale and the zero point of a quantised tensor. Weights may have one of either for each filter.
class QuantizationInfo {
public:
    QuantizationInfo() = default;
    QuantizationInfo(float scale) : _scale{scale} {}
    QuantizationInfo(float scale, int offset) : _scale{scale}, _offset{offset} {}
    /// Without offsets, they are zeros.
    QuantizationInfo(std::vector<float> scale, std::vector<int32_t> offset = {})
        : _scale(std::move(scale)), _offset(std::move(offset)) {}

    const std::vector<float> &scale() const { return _scale; }
    const std::vector<int32_t> &offset() const { return _offset; }
    bool empty() const { return _scale.empty() && _offset.empty(); }
    /// Those of one filter.
    UniformQuantizationInfo at(size_t filter) const { return {pick(_scale, filter), pick(_offset, filter)}; }
    /// Those of the first.
    UniformQuantizationInfo uniform() const { return at(0); }
    bool operator==(const QuantizationInfo &) const = default;

private:
    template <typename T>
    static T pick(const std::vector<T> &values, size_t filter) {
        return values.empty() ? T{} : values.at(values.size() > 1 ? filter : 0);
    }

    std::vector<float> _scale;
    std::vector<int32_t> _offset;
};

/// @name One element on the host. Quantising rounds to nearest, ties to even, and saturates.
/// @{
uint8_t quantize_qasymm8(float value, const QuantizationInfo &info);
int8_t quantize_qasymm8_signed(float value, const QuantizationInfo &info);
float dequantize_qasymm8(uint8_t element, const QuantizationInfo &info);
float dequantize_qasymm8_signed(int8_t element, const QuantizationInfo &info);
/// @}

}  // namespace arm_like
