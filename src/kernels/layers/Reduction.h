#pragma once

#include <bitset>

#include "src/kernels/layers/Expression.h"
#include "src/kernels/layers/View.h"

namespace arm_like {

/// What is found of each line, as Expression::total(0) and what the comments name. Totals have the elements' type.
enum class Reducer {
    SUM,
    MEAN,
    PRODUCT,
    MIN,
    MAX,
    /// @name The extreme, and as total(2, S32) its place along the one reduced axis. A NaN is the extreme
    /// @{
    FIRST_MIN,
    LAST_MIN,
    FIRST_MAX,
    LAST_MAX,
    /// @}
    MOMENTS,      ///< Of floats: the mean, and as total(1) the variance
    EXPONENTIALS  ///< Of floats: the largest, and as total(1) the sum of exp(element - largest)
};

/// Some axes of tensors of one shape form lines, and each line is reduced to its totals.
struct Reduction {
    /// Of beta * src, along one axis.
    static Reduction softmax(const View &dst, const View &src, size_t axis, float beta, bool logarithm);
    /// That of x, from the totals of EXPONENTIALS.
    static Expression softmax_of(const Expression &x, bool logarithm);

    TensorShape shape() const { return sources.at(0).shape(); }
    bool finds_place() const { return reducer >= Reducer::FIRST_MIN && reducer <= Reducer::LAST_MAX; }
    /// Whether each element has a result, rather than each line.
    bool is_elementwise() const { return dst.shape() == shape(); }
    std::string describe() const;

    /// It has the sources' shape, or else one element along the reduced axes.
    View dst;
    std::vector<View> sources;
    std::bitset<MAX_DIMS> axes;
    Reducer reducer = Reducer::SUM;
    /// The element that is reduced, from the sources.
    Expression before = Expression::source(0, sources.at(0).info.data_type());
    /// The result, from the totals and the sources. That of a line reads the sources at the line's first element.
    Expression after = Expression::total(0, before.type());
    /// For describe(), in place of the expressions.
    std::string name;
};

}  // namespace arm_like
