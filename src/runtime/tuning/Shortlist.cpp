#include "src/runtime/tuning/Shortlist.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace arm_like {
namespace {

/// The variances of the error's parts: one common to all candidates, one shared by similar ones, and each one's own.
constexpr double common_variance = 1, shared_variance = 0.04, own_variance = 0.01;
/// What a differing flag, or a doubled size, leaves of the shared part. Another method counts as several.
constexpr double trait_correlation = 0.85, method_weight = 5;
/// How many deviations better than expected a candidate is hoped to be.
constexpr double optimism = 1;

/// From zero for equal values to one for those that differ by a factor of two or more.
double difference(int64_t a, int64_t b) {
    return a == b ? 0 : std::min(1.0, std::log2(double(std::max(a, b)) / std::max(0.5, double(std::min(a, b)))));
}

double error_covariance(const Traits &a, const Traits &b) {
    if (a.kernel != b.kernel) return common_variance;
    double distance = a.method == b.method ? 0 : method_weight;
    // One kernel always has the same choices.
    for (size_t i = 0; i < a.choices.size(); ++i) distance += difference(a.choices[i].value, b.choices.at(i).value);
    return common_variance + shared_variance * std::pow(trait_correlation, distance);
}

double dot(const std::vector<double> &a, const std::vector<double> &b) {
    return std::inner_product(a.begin(), a.begin() + std::min(a.size(), b.size()), b.begin(), 0.0);
}

}  // namespace

Shortlist::Shortlist(const std::vector<Candidate> &candidates) {
    for (const Candidate &candidate : candidates)
        _points.push_back({.traits = candidate.traits,
                           .predicted_us = std::max(candidate.predicted_us, 1e-3),
                           .variance = common_variance + shared_variance + own_variance});
}

std::vector<size_t> Shortlist::pick(size_t count) {
    const std::vector<double> known = surprises();
    const auto hope = [&](const Point &point) {
        return point.picked
                   ? INFINITY
                   : std::log(point.predicted_us) + dot(point.factor, known) - optimism * std::sqrt(point.variance);
    };
    const size_t first = _picks.size();
    while (_picks.size() < std::min(first + count, _points.size()))
        add_pick(std::ranges::min_element(_points, {}, hope) - _points.begin());
    return {_picks.begin() + first, _picks.end()};
}

void Shortlist::add_pick(size_t index) {
    Point &pick = _points[index];
    pick.picked = true;
    const double deviation = std::sqrt(pick.variance);
    for (Point &point : _points) {
        if (point.picked) continue;
        const double share = (error_covariance(point.traits, pick.traits) - dot(point.factor, pick.factor)) / deviation;
        point.factor.push_back(share);
        point.variance = std::max(own_variance, point.variance - share * share);
    }
    pick.factor.push_back(deviation);
    _picks.push_back(index);
}

std::vector<double> Shortlist::surprises() const {
    std::vector<double> known;
    for (const size_t index : _picks) {
        const Point &pick = _points[index];
        const double unexplained =
            pick.measured_us > 0 ? std::log(pick.measured_us / pick.predicted_us) - dot(pick.factor, known) : 0;
        known.push_back(unexplained / pick.factor.back());
    }
    return known;
}

}  // namespace arm_like
