#include "src/runtime/tuning/Shortlist.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <sstream>

namespace arm_like {
namespace {

/// The variances of the error's parts: one common to all candidates, one shared by similar ones, and each one's own.
constexpr double common_variance = 1, shared_variance = 0.04, own_variance = 0.01;
/// What a differing word, or a doubled number, leaves of the shared part. Another method counts as several.
constexpr double trait_correlation = 0.85, method_weight = 5;
/// How many deviations better than expected a candidate is hoped to be.
constexpr double optimism = 1;

/// "direct mma 64x32 teams=2" has the method "direct", the word "mma", and the numbers "mma 0", "mma 1" and "teams= 0".
Shortlist::Traits traits_of(const std::string &name) {
    Shortlist::Traits traits;
    std::istringstream text(name);
    text >> traits.method;
    std::string label = traits.method;
    for (std::string word; text >> word;) {
        const size_t digits = word.find_first_of("0123456789");
        if (digits > 0) label = word.substr(0, digits);
        if (digits == std::string::npos) traits.values[word] = 0;
        const char *next = word.c_str() + std::min(digits, word.size());
        for (int i = 0; *next; ++i, next += std::strcspn(next, "0123456789")) {
            traits.values[label + ' ' + std::to_string(i)] =
                std::log2(std::max(0.5, double(std::strtoul(next, nullptr, 10))));
            next += std::strspn(next, "0123456789");
        }
    }
    return traits;
}

double error_covariance(const Shortlist::Traits &a, const Shortlist::Traits &b) {
    double distance = a.method == b.method ? 0 : method_weight;
    for (const auto &[trait, value] : a.values) {
        const auto twin = b.values.find(trait);
        distance += twin == b.values.end() ? 0.5 : std::min(1., std::abs(value - twin->second));
    }
    for (const auto &[trait, value] : b.values) distance += a.values.contains(trait) ? 0 : 0.5;
    return common_variance + shared_variance * std::pow(trait_correlation, distance);
}

double dot(const std::vector<double> &a, const std::vector<double> &b) {
    return std::inner_product(a.begin(), a.begin() + std::min(a.size(), b.size()), b.begin(), 0.0);
}

}  // namespace

Shortlist::Shortlist(const std::vector<Candidate> &candidates) {
    for (const Candidate &candidate : candidates)
        _points.push_back({.traits = traits_of(candidate.name),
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
