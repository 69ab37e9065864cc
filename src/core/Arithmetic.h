#pragma once

#include <algorithm>
#include <cstdint>

#include "src/core/Require.h"

namespace arm_like {

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }
/// The largest part, when `total` is cut as evenly as can be into the fewest parts of at most `most`.
constexpr int64_t even_part(int64_t total, int64_t most) { return ceil_div(total, ceil_div(total, most)); }

/// The largest divisor of `value` that is at most `limit`, or one.
constexpr int64_t largest_divisor(int64_t value, int64_t limit) {
    int64_t divisor = std::clamp<int64_t>(limit, 1, value);
    while (value % divisor != 0) --divisor;
    return divisor;
}

/// The product of two sizes. It stays below 2^62, so that sums of a few sizes cannot wrap either.
inline uint64_t checked_product(uint64_t a, uint64_t b) {
    require(double(a) * double(b) < 0x1p62, "a size of {} x {} is beyond the limit of 2^62", a, b);
    return a * b;
}

}  // namespace arm_like
