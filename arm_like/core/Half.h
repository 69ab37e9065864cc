#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace arm_like {

/// An IEEE 754 binary16 number as F16 tensors store it. Arithmetic goes through `float`.
class half {
public:
    half() = default;
    /// Rounds to nearest, ties to even.
    half(float value) {
        // Without branches, a loop that converts a model's weights is vectorised.
        constexpr int32_t least_normal = 0x38800000, infinity = 0x7f800000, exponent_shift = (127 - 15) << 23;
        const auto bits = std::bit_cast<int32_t>(value), magnitude = bits & INT32_MAX;
        const int32_t normal = std::min((magnitude - exponent_shift + 0xfff + (magnitude >> 13 & 1)) >> 13, 0x7c00);
        // The last place of a half is 2^-24, and so is that of 0.5 in a float: the addition does the rounding.
        const int32_t subnormal = std::bit_cast<int32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0x7ff;
        const int32_t nan = magnitude > infinity ? 0x200 | (magnitude >> 13 & 0x3ff) : 0;
        const int32_t is_subnormal = -int32_t{magnitude < least_normal};
        _bits = uint16_t((bits >> 16 & 0x8000) | (subnormal & is_subnormal) | (normal & ~is_subnormal) | nan);
    }
    /// The same for a double, which a float in between would round twice.
    static half nearest(double value);
    operator float() const;

private:
    uint16_t _bits = 0;
};

/// The upper half of a `float`, as BFLOAT16 tensors store it. It works as `half` does.
class bfloat16 {
public:
    bfloat16() = default;
    /// Rounds to nearest, ties to even.
    bfloat16(float value);
    /// The same for a double.
    static bfloat16 nearest(double value);
    operator float() const;

private:
    uint16_t _bits = 0;
};

}  // namespace arm_like
