#pragma once

#include "src/graph/Folding.h"
#include "src/graph/Program.h"

/// For passes that give a convolution's work to a kernel that does more.
namespace arm_like::graph {

/// Whether a node is a convolution or a matrix product of floats whose weights and bias are constants, and that has no
/// prologue.
inline bool has_constant_filters(const Program &program, const Node &node) {
    if (node.outputs.empty() || !node.as<op::Convolution>() || node.quantization) return false;
    const Value bias = node.inputs[op::Convolution::BIAS];
    return program[node.inputs[op::Convolution::WEIGHTS]].constant && (!bias || program[bias].constant) &&
           !node.inputs[op::Convolution::FACTORS];
}

/// In a convolution's input or result of this rank.
inline size_t channel_axis(const op::Convolution &convolution, size_t rank) { return convolution.dense ? rank - 1 : 1; }

/// Arithmetic with one constant for each channel, which the filters that make those channels could do instead.
struct PerChannel {
    /// Nothing unless the node adds, subtracts, multiplies or divides by such a constant, its second operand.
    static std::optional<PerChannel> of(const Program &program, const Node &node, size_t axis) {
        using enum Operation;
        const auto is_just = [&](Operation operation) { return node.is_map(operation); };
        if (std::ranges::none_of(std::array{ADD, SUBTRACT, MULTIPLY, DIVIDE}, is_just)) return {};
        const auto constant = program[node.inputs[1]].constant;
        if (!constant) return {};
        const Shape &shape = program[node.outputs[0]].shape;
        Shape strides = broadcast_strides(constant->shape, constant->strides, shape);
        const int64_t step = std::exchange(strides[axis], 0);
        if (strides != Shape(shape.size())) return {};
        return PerChannel{node.as<op::Map>()->expression.operation(), view_of(*constant, {shape[axis]}, {step})};
    }

    bool scales() const { return operation == Operation::MULTIPLY || operation == Operation::DIVIDE; }
    /// Applies it to weights or to a bias, whose first axis is the filters.
    Array on_filters(const Array &filters, DataType type) const {
        Shape shape(filters.shape.size(), 1), steps(shape.size());
        shape[0] = values.shape[0], steps[0] = values.strides[0];
        return combined(operation, {filters, view_of(values, shape, steps)}, type);
    }

    Operation operation;
    Array values;
};

/// A convolution's constant bias, or zeros if it has none.
inline Array bias_of(const Program &program, const Node &convolution) {
    if (const Value bias = convolution.inputs[op::Convolution::BIAS]) return *program[bias].constant;
    return view_of({{}, DataType::F32, {0}}, {program[convolution.inputs[op::Convolution::WEIGHTS]].shape[0]}, {0});
}

/// For a `src` in NDHWC. Its weights and its result are only descriptions.
inline ConvProblem depthwise_problem(const op::Depthwise &depthwise, const TensorInfo &src) {
    const TensorInfo weights = packed_volume(depthwise.weights, src.data_type()), unknown;
    return ConvProblem::of(&src, &weights, nullptr, &unknown, depthwise.info);
}

/// Whether it is a constant with one value for each filter, such as the slopes of a PReLU. That of a result of one
/// pixel would be taken for an ordinary residual.
inline bool is_per_filter(const Tensor &tensor, const op::Convolution &convolution, const Shape &result) {
    const size_t from_end = result.size() - channel_axis(convolution, result.size());
    const int64_t filters = result[result.size() - from_end];
    return tensor.constant && count_of(result) > filters && count_of(tensor.shape) == filters &&
           tensor.shape.size() >= from_end && tensor.shape[tensor.shape.size() - from_end] == filters;
}

/// Appends a node's constant weights with a column for each filter, then a row for its bias.
inline void append_rows(std::vector<float> &rows, const Program &program, const Node &convolution, size_t pitch) {
    const Array &filters = *program[convolution.inputs[op::Convolution::WEIGHTS]].constant;
    const std::vector<float> weights = filters.values<float>();
    const size_t terms = weights.size() / filters.shape[0], start = rows.size();
    rows.resize(start + (terms + 1) * pitch);
    for (size_t i = 0; i < weights.size(); ++i) rows[start + i % terms * pitch + i / terms] = weights[i];
    if (const Value bias = convolution.inputs[op::Convolution::BIAS])
        std::ranges::copy(program[bias].constant->values<float>(), &rows[start + terms * pitch]);
}

}  // namespace arm_like::graph
