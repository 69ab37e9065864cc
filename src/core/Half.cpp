#include "arm_like/core/Half.h"

#include "arm_like/core/CL/OpenCL.h"

#include <CL/cl_half.h>

#include <bit>
#include <cmath>

namespace arm_like {

half half::nearest(double value) {
    half result;
    result._bits = cl_half_from_double(value, CL_HALF_RTE);
    return result;
}

half::operator float() const { return cl_half_to_float(_bits); }

bfloat16::bfloat16(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    _bits = std::isnan(value) ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

bfloat16 bfloat16::nearest(double value) {
    // Of the two floats around an inexact value, the odd one is never a tie, and lies on the same side of any.
    const auto rounded = float(value);
    const auto bits = std::bit_cast<uint32_t>(rounded);
    if (rounded == value || !std::isfinite(rounded) || bits % 2 == 1) return rounded;
    return std::bit_cast<float>(std::abs(rounded) < std::abs(value) ? bits + 1 : bits - 1);
}

bfloat16::operator float() const { return std::bit_cast<float>(uint32_t{_bits} << 16); }

}  // namespace arm_like
