#include "src/runtime/tuning/Shortlist.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <sstream>

namespace arm_like {
namespace {

/// The variances of the error's parts: one common to all candidates, one shared by similar ones, and each one's own.
constexpr double common_variance = 1, shared_variance = 0.09, own_variance = 0.004;
/// What a differing word leaves of the shared part. The first word is the method.
constexpr double method_correlation = 0.3, word_correlation = 0.75;
/// How many deviations better than expected a candidate is hoped to be.
constexpr double optimism = 1;

/// The words of a name, with "64x128" as two.
std::vector<std::string> words_of(std::string name) {
    for (size_t i = 1; i < name.size(); ++i)
        if (name[i] == 'x' && std::isdigit(static_cast<unsigned char>(name[i - 1]))) name[i] = ' ';
    std::istringstream text(name);
    return {std::istream_iterator<std::string>(text), {}};
}

double error_covariance(const std::vector<std::string> &a, const std::vector<std::string> &b) {
    double shared = shared_variance;
    for (size_t i = 0; i < std::max(a.size(), b.size()); ++i)
        if (i >= std::min(a.size(), b.size()) || a[i] != b[i]) shared *= i == 0 ? method_correlation : word_correlation;
    return common_variance + shared;
}

double dot(const std::vector<double> &a, const std::vector<double> &b) {
    return std::inner_product(a.begin(), a.begin() + std::min(a.size(), b.size()), b.begin(), 0.0);
}

}  // namespace

Shortlist::Shortlist(const std::vector<Candidate> &candidates) {
    for (const Candidate &candidate : candidates)
        _points.push_back({.words = words_of(candidate.name),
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
        const double share = (error_covariance(point.words, pick.words) - dot(point.factor, pick.factor)) / deviation;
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
