#include "src/graph/Idioms.h"

#include <cmath>
#include <numbers>

#include "src/graph/AttentionIdiom.h"
#include "src/graph/Movements.h"

namespace arm_like::graph {
namespace {

// ---- Activations ----

/// The second operand of a product whose two operands match, in either order.
template <typename Test>
Value factor_beside(const Node *product, const Test &matches) {
    for (size_t i = 0; product && product->is_map(Operation::MULTIPLY) && i < 2; ++i)
        if (matches(product->inputs[i], product->inputs[1 - i])) return product->inputs[1 - i];
    return {};
}

bool is_about(float value, double wanted) { return std::abs(value - wanted) <= 3e-4 * wanted; }

/// x * sigmoid(x), and x * (1 + erf(x / sqrt(2))) / 2 wherever it has its half.
void find_activations(Rewriter &r, Node &node) {
    if (!node.is_map(Operation::MULTIPLY) && !node.is_map(Operation::DIVIDE)) return;
    const auto become = [&](Value x, ActivationFunction function) {
        if (!x || r.shape(x) != r.shape(node.outputs[0])) return;
        node.op = op::Map{Expression::source(0, node.precision).activated(function)};
        node.inputs = {x};
    };
    become(factor_beside(&node,
                         [&](Value gate, Value x) {
                             const Node *sigmoid = r.activation(gate, ActivationFunction::LOGISTIC);
                             return sigmoid && sigmoid->inputs[0] == x;
                         }),
           ActivationFunction::SWISH);
    if (node.inputs.size() < 2) return;

    const std::optional<float> last = r.scalar(node.inputs[1]);
    const float outer = !last ? 1 : node.is_map(Operation::DIVIDE) ? 1 / *last : *last;
    Value x;
    const auto is_gelu = [&](Value gate, Value other) {
        float half = outer, inner = 1;
        x = r.unscaled(other, half);
        const Node *sum = r.map(r.unscaled(gate, half), Operation::ADD);
        const Node *erf = sum && r.scalar(sum->inputs[1]) == 1 ? r.map(sum->inputs[0], Operation::ERF) : nullptr;
        return erf && r.unscaled(erf->inputs[0], inner) == x && half == 0.5F &&
               is_about(inner, 1 / std::numbers::sqrt2);
    };
    if (factor_beside(last ? r.producer(node.inputs[0]) : &node, is_gelu)) become(x, ActivationFunction::GELU);
}

// ---- Statistics that one pass can find ----

/// The node that computes a value, if it finds only this total.
const Node *plain_reduction(const Rewriter &r, Value value, Reducer reducer) {
    const Node *node = r.producer(value);
    return node && node->as<op::Reduce>() && node->as<op::Reduce>()->is_plain(reducer) ? node : nullptr;
}

/// x, if the value is x minus this total of x along these axes.
Value before_centring(const Rewriter &r, Value value, Reducer reducer, const Shape &axes) {
    const Node *difference = r.map(value, Operation::SUBTRACT);
    const Node *total = difference ? plain_reduction(r, difference->inputs[1], reducer) : nullptr;
    return total && total->inputs[0] == difference->inputs[0] && total->as<op::Reduce>()->axes == axes
               ? total->inputs[0]
               : Value{};
}

/// x, if the value is x * x.
Value before_squaring(const Rewriter &r, Value value) {
    const Node *square = r.map(value, Operation::MULTIPLY);
    return square && square->inputs[0] == square->inputs[1] ? square->inputs[0] : Value{};
}

/// The sum of (x - mean)^2 and that of exp(x - max) take a second pass over x as they stand. And the mean of x^2 less
/// the square of the mean loses the variance of data far from zero.
void find_statistics(Rewriter &r, Node &node) {
    if (!is_data_type_float(node.precision)) return;
    const auto become = [&](op::Reduce reduce, Reducer reducer, Value x, float factor) {
        reduce.reducer = reducer;
        reduce.after = factor == 1 ? Expression::total(1) : Expression::total(1) * Expression::constant(factor);
        node.op = reduce;
        node.inputs = {x};
    };
    if (node.is_map(Operation::SUBTRACT)) {
        const Node *power = plain_reduction(r, node.inputs[0], Reducer::MEAN);
        const Node *mean = plain_reduction(r, before_squaring(r, node.inputs[1]), Reducer::MEAN);
        if (power && mean && before_squaring(r, power->inputs[0]) == mean->inputs[0] &&
            power->as<op::Reduce>()->axes == mean->as<op::Reduce>()->axes)
            become(*mean->as<op::Reduce>(), Reducer::MOMENTS, mean->inputs[0], 1);
        return;
    }
    const op::Reduce *sum = node.as<op::Reduce>();
    if (!sum || (!sum->is_plain(Reducer::SUM) && !sum->is_plain(Reducer::MEAN))) return;
    const float length = double(count_of(sum->domain)) / double(count_of(r.shape(node.outputs[0])));
    const bool is_mean = sum->reducer == Reducer::MEAN;
    const Node *exp = r.map(node.inputs[0], Operation::EXP);
    if (const Value x = before_centring(r, before_squaring(r, node.inputs[0]), Reducer::MEAN, sum->axes))
        become(*sum, Reducer::MOMENTS, x, is_mean ? 1 : length);
    else if (const Value logits = exp ? before_centring(r, exp->inputs[0], Reducer::MAX, sum->axes) : Value{})
        become(*sum, Reducer::EXPONENTIALS, logits, is_mean ? 1 / length : 1);
}

}  // namespace

void recognise_idioms(Program &program) {
    for (Rewriter::Rule *rule :
         {&find_transpositions, &find_activations, &find_statistics, &find_attention, &shorten_rearrangements,
          &drop_copies, &join_parts, &hoist_maps, &shorten_rearrangements, &drop_copies})
        Rewriter::apply(program, *rule);
}

}  // namespace arm_like::graph
