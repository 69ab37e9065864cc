#pragma once

#include <vector>

#include "src/operators/Selection.h"

namespace arm_like {

/// Decides which candidates to time next, when there are too many to time them all.
///
/// A cost model errs alike for candidates that are alike, and their traits say how alike they are. So the error in
/// log time is taken as a Gaussian process over traits. Each pick has the best time that could still be hoped for: it
/// is predicted to be fast, resembles one that proved faster than predicted, or resembles none that was picked.
class Shortlist {
public:
    explicit Shortlist(const std::vector<Candidate> &candidates);

    /// The indices of up to `count` candidates that were not picked before.
    std::vector<size_t> pick(size_t count);
    /// Picks this one.
    void add_pick(size_t index);
    /// Takes the time of a picked candidate.
    void report(size_t index, double us) { _points[index].measured_us = us; }

private:
    struct Point {
        Traits traits;
        double predicted_us, measured_us = 0;
        /// Its row of the Cholesky factor of the covariance, with a column for each pick.
        std::vector<double> factor;
        double variance;
        bool picked = false;
    };

    /// The error that each pick revealed beyond what the earlier ones had, in deviations.
    std::vector<double> surprises() const;

    std::vector<Point> _points;
    std::vector<size_t> _picks;
};

}  // namespace arm_like
