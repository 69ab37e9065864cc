// Counted from a's first byte and back from b's last, a common byte is a sum of whole steps along the axes of both.
// So this is a bounded subset-sum problem, and the strides of real tensors leave few choices to try.
#include "src/core/Overlap.h"

#include <numeric>
#include <span>
#include <vector>

namespace arm_like {
namespace {

/// Any multiple of `bytes` from 0 to `most` times.
struct Steps {
    int64_t bytes, most;
};

/// Those of a tensor's first `rank` axes, and of the bytes within an element.
std::vector<Steps> steps_of(const TensorInfo &info, size_t rank = MAX_DIMS) {
    std::vector<Steps> steps{{1, int64_t(info.element_size()) - 1}};
    for (size_t d = 0; d < rank; ++d)
        if (info.dimension(d) > 1)
            steps.push_back({int64_t(info.strides_in_bytes()[d]), int64_t(info.dimension(d)) - 1});
    return steps;
}

int64_t reach_of(std::span<const Steps> steps) {
    return std::accumulate(steps.begin(), steps.end(), int64_t{0},
                           [](int64_t sum, const Steps &step) { return sum + step.bytes * step.most; });
}

/// Tries each number of the last and longest steps. Gives up on a search that has used its `budget`.
bool adds_up(std::span<const Steps> steps, int64_t sum, int64_t &budget) {
    if (steps.empty()) return sum == 0;
    const auto [bytes, most] = steps.back();
    const auto rest = steps.first(steps.size() - 1);
    const int64_t reach = reach_of(rest);
    for (int64_t count = std::min(most, sum / bytes); count >= 0 && sum - count * bytes <= reach && --budget > 0;
         --count)
        if (adds_up(rest, sum - count * bytes, budget)) return true;
    return false;
}

/// Whether two sets of bytes meet, when b's first lies `distance` after a's.
bool meet(std::vector<Steps> a, const std::vector<Steps> &b, int64_t distance) {
    const int64_t sum = distance + reach_of(b);
    a.insert(a.end(), b.begin(), b.end());
    std::ranges::sort(a, {}, &Steps::bytes);
    std::vector<Steps> merged;
    for (const Steps &step : a)
        if (Steps *last = merged.empty() ? nullptr : &merged.back();
            last && step.bytes % last->bytes == 0 && step.bytes / last->bytes <= last->most + 1)
            last->most += step.bytes / last->bytes * step.most;
        else
            merged.push_back(step);
    int64_t budget = 1 << 22;
    return sum >= 0 && adds_up(merged, sum, budget);
}

}  // namespace

bool overlap(const TensorInfo &a, const TensorInfo &b, int64_t distance) {
    return meet(steps_of(a), steps_of(b),
                distance + int64_t(b.offset_first_element_in_bytes()) - int64_t(a.offset_first_element_in_bytes()));
}

bool overlaps_itself(const TensorInfo &info) {
    if (info.is_dense()) return false;
    // Along the slowest axis in which two such elements differ, the first slice meets a later one.
    for (size_t d = 1; d < MAX_DIMS; ++d) {
        if (info.dimension(d) == 1) continue;
        std::vector<Steps> later = steps_of(info, d + 1);
        --later.back().most;
        if (meet(steps_of(info, d), later, later.back().bytes)) return true;
    }
    return false;
}

}  // namespace arm_like
