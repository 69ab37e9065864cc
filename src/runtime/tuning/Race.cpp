#include "src/runtime/tuning/Race.h"

#include <algorithm>
#include <numeric>

namespace arm_like {
namespace {

constexpr int least_rounds = 4, most_rounds = 11;
constexpr double least_gain = 1.015, hopeless_gap = 1.08;

class Samples {
public:
    void add(double us) { _sorted.insert(std::ranges::upper_bound(_sorted, us), us); }
    double median() const { return _sorted[_sorted.size() / 2]; }
    /// The quartiles, which are the extremes while there are few samples.
    double low() const { return _sorted[(_sorted.size() - 1) / 4]; }
    double high() const { return _sorted[_sorted.size() - 1 - (_sorted.size() - 1) / 4]; }

private:
    std::vector<double> _sorted;
};

}  // namespace

RaceResult race(size_t contestants, const std::function<double(size_t)> &time) {
    std::vector<Samples> samples(contestants);
    std::vector<size_t> field(contestants);
    std::iota(field.begin(), field.end(), 0);
    size_t leader = 0;
    for (int round = 1; round <= least_rounds || (round <= most_rounds && field.size() > 1); ++round) {
        for (const size_t i : field) samples[i].add(time(i));
        std::ranges::reverse(field);  // Nobody always follows the same rival.
        leader = std::ranges::min(field, {}, [&](size_t i) { return samples[i].median(); });
        if (round >= least_rounds)
            std::erase_if(field, [&](size_t i) { return samples[i].low() > hopeless_gap * samples[leader].high(); });
    }

    const bool clear =
        samples[leader].high() < samples[0].low() && samples[leader].median() * least_gain < samples[0].median();
    RaceResult result{clear ? leader : 0, std::vector<double>(contestants)};
    std::ranges::transform(samples, result.us.begin(), &Samples::median);
    return result;
}

}  // namespace arm_like
