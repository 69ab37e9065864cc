#include "src/graph/Program.h"

#include <numeric>
#include <ranges>

#include "src/core/Require.h"

namespace arm_like::graph {

Shape op::Pick::strides(const Shape &input) const {
    Shape result = steps;
    for (size_t axis = 0; axis < result.size(); ++axis)
        if (steps[axis] != 0) result[axis] *= input[sources[axis]];
    return result;
}

int64_t op::Pick::offset(const Shape &input) const {
    return std::inner_product(first.begin(), first.end(), input.begin(), int64_t{0});
}

SeparableProblem op::Separable::problem(const TensorInfo &src, const TensorInfo &dst) const {
    const TensorInfo unknown, first = packed_volume(depthwise_weights, src.data_type());
    const TensorInfo second = packed_volume({int64_t(dst.dimension(0)), depthwise_weights[0], 1}, src.data_type());
    const ConvProblem inner = ConvProblem::of(&src, &first, nullptr, &unknown, depthwise);
    return {inner, ConvProblem::of(&inner.dst.info, &second, nullptr, &dst, pointwise)};
}

const Tensor &Program::operator[](Value value) const {
    require(size_t(value.index) < tensors.size(), "an operand is missing, or belongs to another graph");
    return tensors[value.index];
}

Value Program::add(Tensor tensor) {
    tensors.push_back(std::move(tensor));
    return {int(tensors.size()) - 1};
}

Value Program::add(Array constant) {
    require(count_of(constant.shape) == std::ssize(constant.values), "a constant of shape {} has {} values",
            constant.shape, constant.values.size());
    const auto shared = std::make_shared<const Array>(std::move(constant));
    return add(Tensor{shared->shape, shared->type, shared});
}

Value Program::emit(Node::Operation operation, std::vector<Value> operands, Shape shape, DataType type) {
    require(shape.size() <= MAX_DIMS && count_of(shape) > 0,
            "the result has the shape {}, but a tensor has at most six axes, and no empty one", shape);
    const Value result = add(Tensor{std::move(shape), type});
    nodes.push_back({std::move(operation), std::move(operands), {result}, layer_name});
    return result;
}

std::vector<Node *> Program::producers() {
    std::vector<Node *> found(tensors.size());
    for (Node &node : nodes)
        for (const Value value : node.outputs) found[value.index] = &node;
    return found;
}

void Program::prune() {
    std::vector<bool> read(tensors.size());
    const auto is_needed = [&](Value value) { return read[value.index] || (*this)[value].port; };
    for (Node &node : std::views::reverse(nodes)) {
        if (std::ranges::none_of(node.outputs, is_needed)) node.outputs.clear();
        for (const Value value : node.inputs)
            if (value && !node.outputs.empty()) read[value.index] = true;
    }
    std::erase_if(nodes, [](const Node &node) { return node.outputs.empty(); });
    for (size_t i = 0; i < tensors.size(); ++i)
        if (!read[i]) tensors[i].constant = nullptr;
}

}  // namespace arm_like::graph
