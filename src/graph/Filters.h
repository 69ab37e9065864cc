#pragma once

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

/// For a `src` in NDHWC. Its weights and its result are only descriptions.
inline ConvProblem depthwise_problem(const op::Depthwise &depthwise, const TensorInfo &src) {
    const TensorInfo weights = packed_volume(depthwise.weights, src.data_type()), unknown;
    return ConvProblem::of(&src, &weights, nullptr, &unknown, depthwise.info);
}

/// Whether it is a constant with one value for each filter, such as the slopes of a PReLU. That of a result of one
/// pixel would be taken for an ordinary residual.
inline bool is_per_filter(const Tensor &tensor, const op::Convolution &convolution, const Shape &result) {
    const size_t from_end = convolution.dense ? 1 : result.size() - 1;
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
