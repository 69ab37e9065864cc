#pragma once

#include <cstdint>

namespace arm_like {

/// An IEEE 754 binary16 number as F16 tensors store it. Arithmetic goes through `float`.
class half {
public:
    half() = default;
    /// Rounds to nearest, ties to even.
    half(float value);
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
