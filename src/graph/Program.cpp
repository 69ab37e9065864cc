#include "src/graph/Program.h"

#include <numeric>
#include <ranges>

#include "src/core/Require.h"
#include "src/graph/Folding.h"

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

op::Pick op::Pick::transposition(const Shape &order) {
    Pick pick(order.size());
    pick.sources = order;
    pick.is_transposition = true;
    return pick;
}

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

bool Node::multiplies(size_t input) const {
    if (as<op::Recurrence>()) return op::Recurrence::type_of(input, DataType::F16) == DataType::F16;
    if (as<op::MatMul>()) return input != op::MatMul::ADDEND;
    return as<op::Attention>() ? input != op::Attention::MASK : is_product();
}

ActivationLayerInfo *Node::activation() {
    if (auto *convolution = as<op::Convolution>()) return &convolution->info.act_info;
    auto *deconvolution = as<op::Deconvolution>();
    return deconvolution ? &deconvolution->info.act_info : nullptr;
}

void Node::add_name(const std::string &later) {
    if (!later.empty() && (" + " + name + " + ").find(" + " + later + " + ") == std::string::npos)
        name += (name.empty() ? "" : " + ") + later;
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
    const auto is_fixed = [&](Value operand) {
        return !operand || (*this)[operand].constant || (*this)[operand].is_foldable;
    };
    require_reasonable(shape);
    const bool is_foldable = std::ranges::all_of(operands, is_fixed) && count_of(shape) <= folding_allowance;
    if (is_foldable) folding_allowance -= count_of(shape);
    const Value result = add({.shape = std::move(shape), .type = on_device(type), .is_foldable = is_foldable});
    nodes.push_back({std::move(op), std::move(operands), {result}, layer_name, on_device(type)});
    return result;
}

Value Program::emit_in_same_type(Node::Op op, Value x, Shape shape) {
    const DataType type = (*this)[x].type;
    const Value result = emit(std::move(op), {x}, std::move(shape), type);
    if (is_byte(type) && !(*this)[result].constant) nodes.back().quantization = {.src = 1, .dst = 1};
    return result;
}

Value Program::add_output(Shape shape, DataType type) {
    if (count_of(shape) == 0) return add_given({shape, type, {}});
    std::vector<Value> &results = nodes.back().outputs;
    return results.emplace_back(
        add({.shape = std::move(shape), .type = type, .is_foldable = (*this)[results[0]].is_foldable}));
}

Value Program::picked(Value x, const op::Pick &pick, const Shape &shape) {
    if (pick.is_copy() && shape == (*this)[x].shape) return x;
    const auto array = (*this)[x].constant;
    if (!array) return emit(pick, {x}, shape, (*this)[x].type);
    return add_folded(
        shape, [&] { return view_of(*array, shape, pick.strides(array->strides), pick.offset(array->strides)); });
}

Value Program::transposed(Value x, const Shape &order) {
    Shape shape;
    for (const int64_t axis : order) shape.push_back((*this)[x].shape[axis]);
    return picked(x, op::Pick::transposition(order), shape);
}

Value Program::reshaped(Value x, const Shape &shape) {
    if (shape == (*this)[x].shape) return x;
    const auto array = (*this)[x].constant;
    if (!array) return emit(op::Reshape{}, {x}, shape, (*this)[x].type);
    return add_folded(shape, [&] { return view_of(array->packed(), shape, packed_strides(shape)); });
}

Value Program::mapped(Operation operation, const std::vector<Value> &operands, DataType type) {
    Shape shape;
    std::vector<Array> constants;
    std::vector<Expression> sources;
    for (const Value operand : operands) {
        const bool is_condition = operation == Operation::SELECT && sources.empty();
        shape = broadcast_shape(shape, (*this)[operand].shape);
        if (const auto constant = (*this)[operand].constant) constants.push_back(*constant);
        sources.push_back(Expression::source(sources.size(), is_condition ? DataType::BOOL : on_device(type)));
    }
    if (constants.size() == operands.size())
        return add_folded(shape, [&] { return combined(operation, constants, type); });
    return emit(op::Map{{operation, sources}}, operands, shape, is_comparison(operation) ? DataType::BOOL : type);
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
