#include "src/kernels/layers/Reduction.h"

#include "src/core/Require.h"

namespace arm_like {

Expression Reduction::softmax_of(const Expression &x, bool logarithm) {
    const Expression shifted = x - Expression::total(0), sum = Expression::total(1);
    if (logarithm) return shifted - Expression(Operation::LOG, {sum});
    return Expression(Operation::EXP, {shifted}) * (Expression::constant(1) / sum);
}

Reduction Reduction::softmax(const View &dst, const View &src, size_t axis, float beta, bool logarithm) {
    Expression x = Expression::real_source(0, src.info);
    if (beta != 1) x = x * Expression::constant(beta);
    return {dst, {src}, 1U << axis, Reducer::EXPONENTIALS, x, softmax_of(x, logarithm).stored_in(dst.info), "softmax"};
}

std::string Reduction::describe() const {
    constexpr std::array reducers{"sum",      "mean",      "product",  "min",     "max",         "first_min",
                                  "last_min", "first_max", "last_max", "moments", "exponentials"};
    std::vector<std::string> tensors, along;
    for (const View &source : sources) tensors.push_back(source.info.describe());
    for (size_t d = 0; d < MAX_DIMS; ++d)
        if (axes[d]) along.push_back(std::to_string(d));
    const std::string work =
        fmt::format("{}{}{}", before.operands().empty() ? "" : before.name() + "_", reducers.at(size_t(reducer)),
                    after.operands().empty() ? "" : "_" + after.name());
    return fmt::format("{} {} axis={}{}", name.empty() ? work : name, fmt::join(tensors, " and "),
                       fmt::join(along, "+"), name.empty() ? " to " + dst.info.describe() : "");
}

}  // namespace arm_like
