#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

/// Plain F64 definitions of the operators, and data to try them on. Nothing here uses the library.
namespace reference {

/// The largest error that a result may have, as a share of the largest output.
inline constexpr double f32_tolerance = 2e-5, reduced_tolerance = 2e-3;
/// BF16 has three bits fewer than F16, so its reduced tolerances are this many times as wide.
inline constexpr double bf16_coarseness = 8;

/// SplitMix64: the same numbers on every platform, and fast enough for a hundred million of them.
class Random {
public:
    /// `digits` are the significant bits of a value that is asked for as narrow. F16 has 11, and BF16 has 8.
    explicit Random(uint64_t seed, int digits = 11) : _state(seed), _kept_bits(~0U << (24 - digits)) {}

    uint64_t next() {
        uint64_t z = _state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        return z ^ z >> 31;
    }
    /// From `low` to `high`, both included.
    int between(int low, int high) { return low + static_cast<int>(next() % (high - low + 1)); }

    /// Bell-shaped values with deviation `scale`. With `narrow`, each is one that the 16-bit type holds exactly.
    std::vector<float> values(size_t count, bool narrow, float scale = 1) {
        std::vector<float> result(count);
        for (float &value : result) {
            const uint64_t bits = next();
            const auto sum = static_cast<int32_t>((bits & 0x1fffff) + (bits >> 21 & 0x1fffff) + (bits >> 43));
            value = (static_cast<float>(sum) * 0x1p-20F - 3) * scale;
            if (narrow) value = std::abs(value) < 0x1p-14F ? 0 : shortened(value);
        }
        return result;
    }

    /// Whole numbers from -limit to limit. Their sums are exact in any order.
    std::vector<float> integers(size_t count, int limit) {
        std::vector<float> result(count);
        for (float &value : result) value = static_cast<float>(between(-limit, limit));
        return result;
    }

private:
    float shortened(float value) const { return std::bit_cast<float>(std::bit_cast<uint32_t>(value) & _kept_bits); }

    uint64_t _state;
    uint32_t _kept_bits;
};

/// Finds the largest error and the largest expected value. A NaN or an infinity must match as it is.
class ErrorMeter {
public:
    void add(double actual, double expected) {
        if (std::isfinite(actual) && std::isfinite(expected)) {
            _error = std::max(_error, std::abs(actual - expected));
            _largest = std::max(_largest, std::abs(expected));
        } else if (actual != expected && !(std::isnan(actual) && std::isnan(expected))) {
            _error = INFINITY;
        }
    }
    double absolute() const { return _error; }
    double relative() const { return _error == 0 ? 0 : _error / _largest; }

private:
    double _error = 0, _largest = 0;
};

/// Depth, height, width.
using Dhw = std::array<int64_t, 3>;

/// A dense batch of volumes with channels.
struct Shape {
    struct Place {
        int64_t n, c;
        Dhw at;
    };

    int64_t batch = 1, channels = 1;
    Dhw size{1, 1, 1};
    bool channels_last = true;

    int64_t pixels() const { return size[0] * size[1] * size[2]; }
    int64_t count() const { return batch * channels * pixels(); }

    int64_t index(const Place &p) const {
        const int64_t pixel = (p.at[0] * size[1] + p.at[1]) * size[2] + p.at[2];
        return channels_last ? (p.n * pixels() + pixel) * channels + p.c : (p.n * channels + p.c) * pixels() + pixel;
    }
    Place place(int64_t index) const {
        const int64_t pixel = (channels_last ? index / channels : index) % pixels();
        return {index / pixels() / channels,
                (channels_last ? index : index / pixels()) % channels,
                {pixel / size[2] / size[1], pixel / size[2] % size[1], pixel % size[2]}};
    }
    bool holds(const Dhw &at) const {
        return at[0] >= 0 && at[0] < size[0] && at[1] >= 0 && at[1] < size[1] && at[2] >= 0 && at[2] < size[2];
    }
};

}  // namespace reference
