#include "src/graph/Program.h"

#include <numeric>
#include <ranges>

#include "src/core/Require.h"

namespace arm_like::graph {
namespace {

constexpr size_t max_graph_tensors = 1 << 18;
constexpr int64_t folded_per_given = 64;

Tensor constant_tensor(Array array) {
    const auto shared = std::make_shared<const Array>(std::move(array));
    return {shared->shape, shared->type, shared};
}

auto range_of(DataType type) {
    return std::tuple(is_data_type_float(type), type != DataType::BOOL, data_size_from_type(type));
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

void Node::add_name(const std::string &later) {
    if (!later.empty() && !(" + " + name).ends_with(" + " + later)) name += (name.empty() ? "" : " + ") + later;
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
    require_reasonable(constant.shape);
    folding_allowance += folded_per_given * constant.size();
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

Value Program::emit(Node::Op op, std::vector<Value> operands, Shape shape, DataType type) {
    if (count_of(shape) == 0) return add_given({shape, type, {}});
    require(shape.size() <= MAX_DIMS, "the result has the shape {}, but a tensor has at most six axes", shape);
    for (const Value operand : operands)
        require(!operand || count_of((*this)[operand].shape) > 0, "an operand has no elements, but the result is {}",
                shape);
    const Value result = add(Tensor{std::move(shape), on_device(type)});
    nodes.push_back({std::move(op), std::move(operands), {result}, layer_name, on_device(type)});
    return result;
}

DataType Program::common_type(const std::vector<Value> &operands) const {
    std::optional<DataType> type;
    DataType widest = (*this)[operands.front()].type;
    for (const Value value : operands) {
        if (!value) continue;
        const Tensor &tensor = (*this)[value];
        if (range_of(tensor.type) > range_of(widest)) widest = tensor.type;
        if (tensor.constant || (tensor.port && tensor.port->is_by_value())) continue;
        require(type.value_or(tensor.type) == tensor.type, "the operands are {} and {}, but their types must agree",
                string_from_data_type(type.value_or(tensor.type)), string_from_data_type(tensor.type));
        type = tensor.type;
    }
    return type.value_or(widest);
}

DataType Program::common_float_type(const std::vector<Value> &operands) const {
    const DataType type = common_type(operands);
    require(is_data_type_float(type), "an operand is {}, but must be F16 or F32, or BFLOAT16",
            string_from_data_type(type));
    return on_device(type);
}

std::vector<int> Program::read_counts() const {
    std::vector<int> counts(tensors.size());
    for (const Node &node : nodes)
        for (const Value value : node.inputs)
            if (value) ++counts[value.index];
    return counts;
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
