#include "src/graph/Program.h"

#include <numeric>
#include <ranges>

#include "src/core/Require.h"

namespace arm_like::graph {
namespace {

constexpr size_t max_graph_tensors = 1 << 18;
constexpr int64_t folded_per_given = 64;

Tensor constant_tensor(Array array) {
    require(count_of(array.shape) == std::ssize(array.values), "a constant of shape {} has {} values", array.shape,
            array.values.size());
    const auto shared = std::make_shared<const Array>(std::move(array));
    return {shared->shape, shared->type, shared};
}

}  // namespace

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
    require(tensors.size() < max_graph_tensors, "a graph has at most {} tensors, constants included",
            max_graph_tensors);
    require_reasonable(tensor.shape);
    tensors.push_back(std::move(tensor));
    return {int(tensors.size()) - 1};
}

Value Program::add_given(Array constant) {
    folding_allowance += folded_per_given * std::ssize(constant.values);
    return add(constant_tensor(std::move(constant)));
}

Value Program::add_folded(const Shape &shape, const std::function<Array()> &compute) {
    require_reasonable(shape);
    require(count_of(shape) <= folding_allowance,
            "a constant of shape {} is too much: constants that are computed may hold 2^26 values in all, and {} more "
            "for each that is given",
            shape, folded_per_given);
    folding_allowance -= count_of(shape);
    return add(constant_tensor(compute()));
}

Value Program::emit(Node::Operation operation, std::vector<Value> operands, Shape shape, DataType type) {
    require(shape.size() <= MAX_DIMS && count_of(shape) > 0,
            "the result has the shape {}, but a tensor has at most six axes, and no empty one", shape);
    const Value result = add(Tensor{std::move(shape), type});
    nodes.push_back({std::move(operation), std::move(operands), {result}, layer_name});
    return result;
}

DataType Program::common_type(const std::vector<Value> &operands) const {
    std::optional<DataType> type;
    for (const Value value : operands) {
        if (!value) continue;
        const Tensor &tensor = (*this)[value];
        if (tensor.constant || (tensor.port && tensor.port->is_by_value())) continue;
        require(type.value_or(tensor.type) == tensor.type, "the operands are {} and {}, but their types must agree",
                string_from_data_type(type.value_or(tensor.type)), string_from_data_type(tensor.type));
        type = tensor.type;
    }
    return type.value_or((*this)[operands.front()].type);
}

DataType Program::common_float_type(const std::vector<Value> &operands) const {
    const DataType type = common_type(operands);
    require(is_float(type), "an operand is {}, but must be F16 or F32", string_from_data_type(type));
    return type;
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
