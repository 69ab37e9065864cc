#pragma once

#include <functional>
#include <vector>

namespace arm_like {

struct RaceResult {
    size_t winner;
    /// Each contestant's median time.
    std::vector<double> us;
};

/// Times contestants in turn, so that a drifting clock or another load hits them alike, and drops the hopeless early.
/// `time(i)` takes one sample of contestant i. Contestant 0 wins unless another is faster by more than the noise.
RaceResult race(size_t contestants, const std::function<double(size_t)> &time);

}  // namespace arm_like
