#pragma once

#include "reference/Data.h"

namespace reference {

/// How far a quantised result may be from the unrounded one, in steps: a half, and what F32 loses on the way.
inline constexpr double step_tolerance = 0.501;

/// The byte q stands for (q - zero) * scale.
struct Quantization {
    float scale = 1;
    int zero = 0;
    bool is_signed = true;

    int least() const { return is_signed ? -128 : 0; }
    int greatest() const { return least() + 255; }
    /// Saturated, but not rounded. A NaN has the bits of a zero.
    double steps(double real) const {
        return std::isnan(real) ? 0 : std::clamp<double>(real / scale + zero, least(), greatest());
    }
    /// The root of the mean square of a random byte less the zero point.
    double spread() const { return std::hypot(256 / std::sqrt(12.0), least() + 127.5 - zero); }
    /// A random byte less the zero point.
    float centred(Random &random) const { return float(least() + int(random.next() >> 56) - zero); }
    /// Random bytes as they are stored.
    std::vector<float> bytes(Random random, size_t count) const {
        std::vector<float> values(count);
        for (float &value : values) value = centred(random) + float(zero);
        return values;
    }
};

}  // namespace reference
