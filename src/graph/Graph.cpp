// Checks each operator as it is added, infers its shape, and folds it if its inputs are constants.
#include "arm_like/graph/Graph.h"

#include <cmath>
#include <numeric>

#include "arm_like/runtime/CL/functions/CLLSTMSequenceLayer.h"
#include "src/core/Arithmetic.h"
#include "src/graph/Folding.h"
#include "src/graph/Program.h"
#include "src/kernels/layers/PhaseKernels.h"
#include "src/kernels/pool/PoolProblem.h"

namespace arm_like::graph {
namespace {

/// The type that these operands agree on. Constants and by-value scalars go along with the others.
DataType common_type(const Program &program, const std::vector<Value> &operands) {
    std::optional<DataType> type;
    for (const Value value : operands) {
        if (!value) continue;
        const Tensor &tensor = program[value];
        if (tensor.constant || (tensor.port && tensor.port->is_by_value())) continue;
        require(type.value_or(tensor.type) == tensor.type, "the operands are {} and {}, but their types must agree",
                string_from_data_type(type.value_or(tensor.type)), string_from_data_type(tensor.type));
        type = tensor.type;
    }
    return type.value_or(program[operands.front()].type);
}

DataType common_float_type(const Program &program, const std::vector<Value> &operands) {
    const DataType type = common_type(program, operands);
    require(is_float(type), "an operand is {}, but must be F16 or F32", string_from_data_type(type));
    return type;
}

Shape shape_of_volume(const TensorInfo &info, size_t rank) {
    const Order order = volume_order(rank, DataLayout::NCDHW);
    Shape shape(rank);
    for (size_t d = 0; d < order.size(); ++d) {
        require(order[d] >= 0 || info.dimension(d) == 1, "the padding reaches into an axis that the input lacks");
        if (order[d] >= 0) shape[order[d]] = info.dimension(d);
    }
    return shape;
}

void require_bias(const Program &program, Value bias, int64_t filters) {
    if (bias)
        require(program[bias].shape == Shape{filters}, "the bias is {}, but there are {} filters", program[bias].shape,
                filters);
}

/// Adds a convolution or a transposed one. `infer` checks the source and the weights, and describes the result.
template <typename Infer>
Value emit_filtering(Program &program, Node::Operation operation, std::vector<Value> inputs, const Infer &infer) {
    const DataType type = common_float_type(program, inputs);
    const Shape &x = program[inputs[0]].shape, &weights = program[inputs[1]].shape;
    require(x.size() == weights.size(), "the input is {} and the weights are {}, but they need as many axes", x,
            weights);
    const Shape shape = shape_of_volume(infer(packed_volume(x, type), packed_volume(weights, type)), x.size());
    require_bias(program, inputs[2], shape[1]);
    inputs.resize(op::Convolution::INPUTS);
    return program.emit(std::move(operation), std::move(inputs), shape, type);
}

Value emit_pick(Program &program, Value x, const op::Pick &pick, const Shape &shape) {
    if (pick.is_copy() && shape == program[x].shape) return x;
    if (const auto array = program[x].constant) {
        const Shape strides = packed_strides(array->shape);
        return program.add(gathered(*array, shape, pick.strides(strides), pick.offset(strides)));
    }
    return program.emit(pick, {x}, shape, program[x].type);
}

void claim_identity(Program &program, const TensorDescriptor &descriptor) {
    require(std::ranges::count(program.ids, descriptor.id()) == 0, "two tensors have the id {}", descriptor.id());
    for (const auto *ports : {&program.inputs, &program.outputs})
        require(std::ranges::count(*ports, descriptor.name(), &TensorDescriptor::name) == 0,
                "two tensors have the name {}", descriptor.name());
    program.ids.push_back(descriptor.id());
}

TensorDescriptor::Builder named_tensor(const Program &program, const std::string &name) {
    int64_t id = -1;
    while (std::ranges::count(program.ids, id) > 0) --id;
    return TensorDescriptor::Builder().id(id).name(name);
}

/// The dimensions of a vectorised tensor, with the vectorised one split into blocks and their elements.
Shape split_shape(const TensorDescriptor &descriptor) {
    Shape shape = descriptor.dimensions();
    shape[descriptor.vector_dimension()] /= descriptor.vector_count();
    shape.insert(shape.begin() + descriptor.vector_dimension() + 1, descriptor.vector_count());
    return shape;
}

/// Checks a value against its descriptor, and gives it the axes that the descriptor has in memory.
Value as_stored(Graph &graph, Value value, const TensorDescriptor &descriptor) {
    require(!descriptor.is_by_value(), "tensor {} is passed by value, so it can only be an input", descriptor.name());
    require(graph.shape(value) == descriptor.dimensions() &&
                (graph.known(value) || graph.data_type(value) == descriptor.data_type()),
            "the result is {} {}, but its descriptor is {}", string_from_data_type(graph.data_type(value)),
            graph.shape(value), descriptor.describe());
    if (descriptor.vector_count() == 1) return value;
    Shape order = all_axes(descriptor.dimensions().size() + 1);
    const auto lanes = order.begin() + descriptor.vector_dimension() + 1;
    std::rotate(lanes, lanes + 1, order.end());
    return graph.transpose(graph.reshape(value, split_shape(descriptor)), order);
}

void emit_output(Program &program, Node::Operation operation, const std::vector<Value> &inputs,
                 const TensorDescriptor &descriptor) {
    claim_identity(program, descriptor);
    if (descriptor.is_virtual()) return;
    const Value port = program.emit(std::move(operation), inputs, program[inputs[0]].shape, descriptor.data_type());
    program.tensors[port.index].port = descriptor;
    program.nodes.back().name = descriptor.name();
    program.outputs.push_back(descriptor);
}

Resampling::Axis resized_axis(int64_t inputs, int64_t outputs, std::pair<int64_t, int64_t> scale,
                              const ResizeInfo &info) {
    auto [up, down] = scale;
    require(std::min(up, down) > 0 && std::max(up, down) < 1 << 28, "a scale of {} / {} is out of range", up, down);
    if (inputs == outputs && up == down) return {};
    if (info.grid == ResizeInfo::Grid::CORNERS) {
        if (outputs == 1) return {};
        up = outputs - 1, down = inputs - 1;
    }
    // In halves of an input, so that the shifts that round are whole.
    Resampling::Axis axis{2 * down, info.grid == ResizeInfo::Grid::CENTRES ? down - up : 0, 2 * up,
                          info.sampling == ResizeInfo::Sampling::LINEAR};
    axis.shift += std::array<int64_t, 5>{0, 0, 2 * up - 1, up - 1, up}.at(static_cast<size_t>(info.sampling));
    return axis;
}

}  // namespace

Graph::Graph() : _program(std::make_unique<Program>()) {}
Graph::Graph(Graph &&) noexcept = default;
Graph &Graph::operator=(Graph &&) noexcept = default;
Graph::~Graph() = default;

void Graph::set_layer_name(std::string name) { _program->layer_name = std::move(name); }
Shape Graph::shape(Value value) const { return (*_program)[value].shape; }
DataType Graph::data_type(Value value) const { return (*_program)[value].type; }
std::shared_ptr<const Array> Graph::known(Value value) const { return (*_program)[value].constant; }
Value Graph::constant(Array array) { return _program->add(std::move(array)); }

Value Graph::input(const TensorDescriptor &descriptor) {
    require(!descriptor.is_virtual(), "tensor {} is virtual, so it cannot be an input", descriptor.name());
    claim_identity(*_program, descriptor);
    _program->inputs.push_back(descriptor);
    Tensor port{.shape = descriptor.dimensions(), .type = descriptor.data_type(), .port = descriptor};
    if (descriptor.vector_count() == 1) return _program->add(port);

    port.shape[descriptor.vector_dimension()] /= descriptor.vector_count();
    port.shape.push_back(descriptor.vector_count());
    Shape order = all_axes(port.shape.size());
    std::rotate(order.begin() + descriptor.vector_dimension() + 1, order.end() - 1, order.end());
    return reshape(transpose(_program->add(port), order), descriptor.dimensions());
}

Value Graph::input(const std::string &name, const Shape &shape, DataType type, bool channels_last) {
    return input(named_tensor(*_program, name).dimensions(shape).data_type(type).channels_last(channels_last).build());
}

void Graph::output(Value value, const TensorDescriptor &descriptor) {
    const Value stored = as_stored(*this, value, descriptor);
    emit_output(*_program, op::Pick(shape(stored).size()), {stored}, descriptor);
}

void Graph::output(Value value, const std::string &name) {
    output(value, named_tensor(*_program, name).dimensions(shape(value)).data_type(data_type(value)).build());
}

void Graph::output(Value value, const TensorDescriptor &dst, Value alpha, Value beta) {
    require(!dst.is_virtual() && is_float(dst.data_type()),
            "only an F16 or F32 tensor with memory can be blended into");
    for (const Value scale : {alpha, beta}) {
        const auto &port = (*_program)[scale].port;
        require(port && port->is_by_value(), "alpha and beta must be inputs that are passed by value");
    }
    emit_output(*_program, op::Blend{}, {as_stored(*this, value, dst), alpha, beta}, dst);
}

Value Graph::convolution(Value x, Value weights, Value bias, const Conv3dInfo &info) {
    return emit_filtering(*_program, op::Convolution{info}, {x, weights, bias},
                          [&](const TensorInfo &src, const TensorInfo &filters) {
                              const TensorInfo unknown;
                              return ConvProblem::of(&src, &filters, nullptr, &unknown, info).dst.info;
                          });
}

Value Graph::deconvolution(Value x, Value weights, Value bias, const DeconvolutionInfo &info) {
    return emit_filtering(*_program, op::Deconvolution{info}, {x, weights, bias},
                          [&](const TensorInfo &src, const TensorInfo &filters) {
                              const TensorInfo unknown;
                              return DeconvProblem(&src, &filters, nullptr, &unknown, info).user.dst.info;
                          });
}

Value Graph::fully_connected(Value x, Value weights, Value bias, bool enable_fast_math) {
    const Shape rows = shape(x), matrix = shape(weights);
    require(matrix.size() == 2 && !rows.empty() && rows.back() == matrix[1],
            "the input is {} and the weights are {}, but they must be [..., inputs] and [outputs, inputs]", rows,
            matrix);
    require_bias(*_program, bias, matrix[0]);
    Shape result = rows;
    result.back() = matrix[0];
    if (rows.size() == MAX_DIMS) {
        const Value flat = reshape(x, {count_of(rows) / matrix[1], matrix[1]});
        return reshape(fully_connected(flat, weights, bias, enable_fast_math), result);
    }
    std::vector inputs{x, weights, bias};
    inputs.resize(op::Convolution::INPUTS);
    return _program->emit(op::Convolution{{.enable_fast_math = enable_fast_math}, true}, inputs, result,
                          common_float_type(*_program, inputs));
}

Value Graph::pooling(Value x, const Pooling3dLayerInfo &info, Value *indices) {
    const TensorInfo src = packed_volume(shape(x), data_type(x)), unknown;
    const PoolProblem problem(&src, &unknown, info, indices ? &unknown : nullptr);
    const Shape pooled = shape_of_volume(problem.dst_info, shape(x).size());
    const Value result = _program->emit(op::Pooling{info}, {x}, pooled, data_type(x));
    if (indices) *indices = _program->nodes.back().outputs.emplace_back(_program->add(Tensor{pooled, DataType::U32}));
    return result;
}

LSTMResults Graph::lstm(Value x, const std::vector<LSTMDirection> &weights, const LSTMSequenceInfo &info,
                        Value initial_hidden, Value initial_cell) {
    require(shape(x).size() == 3 && info.layout != SequenceLayout::PACKED && !weights.empty(),
            "an LSTM needs weights and padded sequences with three axes, but the input is {}", shape(x));
    std::vector<Value> inputs{x, initial_hidden, {}};
    for (const LSTMDirection &w : weights)
        inputs.insert(inputs.end(), {w.weight_ih, w.weight_hh, w.bias_ih, w.bias_hh, w.peepholes});
    const DataType type = common_float_type(*_program, inputs);
    if (initial_cell) inputs[op::Recurrence::CELL] = cast(initial_cell, DataType::F32);

    std::vector<TensorInfo> infos(inputs.size());
    const auto described = [&](size_t i) -> const TensorInfo * {
        if (!inputs[i]) return nullptr;
        const Shape sizes = shape(inputs[i]);
        return &(infos[i] = info_in(reading_order(sizes.size()), sizes, packed_strides(sizes),
                                    i == op::Recurrence::CELL ? DataType::F32 : type));
    };
    const TensorInfo unknown;
    CLLSTMSequenceLayer::validate(described(op::Recurrence::SRC),
                                  op::Recurrence::weights<TensorInfo>(inputs.size(), described), &unknown, info,
                                  {described(op::Recurrence::HIDDEN), described(op::Recurrence::CELL)})
        .throw_if_error();

    Shape sequence = shape(x);
    const int64_t units = shape(weights.front().weight_hh).back();
    sequence.back() = units * (info.bidirectional ? 2 : 1);
    const Shape state{std::ssize(weights), sequence[info.layout == SequenceLayout::TIME_MAJOR ? 1 : 0], units};
    const LSTMResults results{_program->emit(op::Recurrence{info}, inputs, sequence, type),
                              _program->add(Tensor{state, type}), _program->add(Tensor{state, DataType::F32})};
    _program->nodes.back().outputs = {results.sequence, results.final_hidden, results.final_cell};
    return {results.sequence, results.final_hidden, cast(results.final_cell, type)};
}

Value Graph::activation(Value x, const ActivationLayerInfo &info) {
    if (info.activation() == ActivationFunction::IDENTITY) return x;
    if (const auto array = known(x))
        if (std::optional<Array> folded = activated(*array, info)) return constant(std::move(*folded));
    return _program->emit(op::Map{"activate", info}, {x}, shape(x), common_float_type(*_program, {x}));
}

Value Graph::arithmetic(Arithmetic operation, Value a, Value b) {
    if (known(a) && known(b)) return constant(combined(operation, *known(a), *known(b)));
    // With the constant second, fusion has one pattern to look for.
    if (known(a) && (operation == Arithmetic::ADD || operation == Arithmetic::MULTIPLY)) std::swap(a, b);
    return _program->emit(op::Map{op::Map::arithmetic.at(static_cast<size_t>(operation))}, {a, b},
                          broadcast_shape(shape(a), shape(b)), common_float_type(*_program, {a, b}));
}

Value Graph::batch_normalisation(Value x, Value mean, Value variance, Value beta, Value gamma, float epsilon) {
    Shape along_channels = shape(x);
    require(along_channels.size() >= 2, "the input is {}, which has no channel axis", along_channels);
    along_channels.erase(along_channels.begin());
    std::fill(along_channels.begin() + 1, along_channels.end(), 1);
    for (const Value parameter : {mean, variance, beta, gamma})
        require(shape(parameter) == Shape{along_channels[0]}, "a parameter is {}, but there are {} channels",
                shape(parameter), along_channels[0]);

    const Value deviation =
        activation(activation(variance, {ActivationFunction::LINEAR, 1, epsilon}), ActivationFunction::SQRT);
    const Value scale = arithmetic(Arithmetic::DIVIDE, gamma, deviation);
    const Value shift = reshape(arithmetic(Arithmetic::SUBTRACT, beta, multiply(mean, scale)), along_channels);
    return add(multiply(x, reshape(scale, along_channels)), shift);
}

Value Graph::softmax(Value x, int64_t axis, bool logarithm) {
    return _program->emit(op::Softmax{axis_of(axis, shape(x).size()), logarithm}, {x}, shape(x),
                          common_float_type(*_program, {x}));
}

Value Graph::cast(Value x, DataType type) {
    require(type != DataType::UNKNOWN, "a cast needs the data type to cast to");
    if (data_type(x) == type) return x;
    if (!known(x)) return _program->emit(op::Map{"cast_saturating"}, {x}, shape(x), type);
    Array array = *known(x);
    array.type = type;
    for (double &value : array.values)
        value = type == DataType::F16 ? float(half(float(value))) : is_float(type) ? value : std::trunc(value);
    return constant(std::move(array));
}

Value Graph::pad(Value x, const Shape &before, const Shape &after, PaddingMode mode, float fill) {
    using enum Border;
    Shape padded = shape(x);
    require(before.size() == padded.size() && after.size() == padded.size(),
            "the padding is {} and {}, but the input is {}", before, after, padded);
    op::Resample pad{{}, std::array{CONSTANT, REFLECT, SYMMETRIC, REPLICATE}.at(static_cast<size_t>(mode)), fill};
    for (size_t axis = 0; axis < padded.size(); ++axis) {
        const int64_t limit = pad.border == REFLECT     ? padded[axis] - 1
                              : pad.border == SYMMETRIC ? padded[axis]
                                                        : 1 << 29;
        for (const int64_t amount : {before[axis], after[axis]})
            require(amount >= 0 && amount <= limit, "axis {} of {} can be padded by 0 to {} in this mode, not {}", axis,
                    shape(x), limit, amount);
        pad.axes.push_back({.shift = -before[axis]});
        padded[axis] += before[axis] + after[axis];
    }
    return padded == shape(x) ? x : _program->emit(pad, {x}, padded, common_float_type(*_program, {x}));
}

Value Graph::resize(Value x, const Shape &to, const ResizeInfo &info) {
    const Shape from = shape(x);
    require(to.size() == from.size() && (info.scales.empty() || info.scales.size() == from.size()),
            "the input is {}, and needs a new size, and a scale if any, for each axis", from);
    op::Resample resample{{}, Border::REPLICATE, 0};
    for (size_t i = 0; i < from.size(); ++i)
        resample.axes.push_back(
            resized_axis(from[i], to[i], info.scales.empty() ? std::pair(to[i], from[i]) : info.scales[i], info));
    return _program->emit(resample, {x}, to, common_float_type(*_program, {x}));
}

Value Graph::concatenate(const std::vector<Value> &parts, int64_t axis) {
    require(!parts.empty(), "there is nothing to concatenate");
    Shape whole = shape(parts.front());
    const size_t along = axis_of(axis, whole.size());
    whole[along] = 0;
    std::vector<const Array *> constants;
    std::vector<Value> filled;
    for (const Value part : parts) {
        Shape sizes = shape(part);
        const int64_t length = sizes.size() == whole.size() ? std::exchange(sizes[along], whole[along]) : 0;
        require(sizes == whole, "{} and {} cannot be joined along axis {}", shape(parts.front()), shape(part), axis);
        whole[along] += length;
        if (known(part)) constants.push_back(known(part).get());
        if (length > 0) filled.push_back(part);
    }
    if (constants.size() == parts.size()) return constant(joined(constants, along, whole));
    if (filled.size() == 1) return filled.front();
    return _program->emit(op::Concatenate{along}, filled, whole, common_type(*_program, parts));
}

Value Graph::reshape(Value x, const Shape &to) {
    require(count_of(to) == count_of(shape(x)), "{} cannot be reshaped to {}", shape(x), to);
    if (to == shape(x)) return x;
    if (const auto array = known(x)) return constant({to, array->type, array->values});
    return _program->emit(op::Reshape{}, {x}, to, data_type(x));
}

Value Graph::transpose(Value x, const Shape &order) {
    const Shape from = shape(x);
    op::Pick pick(from.size());
    require(std::ranges::is_permutation(order, pick.sources), "the order {} must name each axis of {} once", order,
            from);
    pick.sources = order;
    Shape to;
    for (const int64_t axis : order) to.push_back(from[axis]);
    return emit_pick(*_program, x, pick, to);
}

Value Graph::slice(Value x, int64_t axis, int64_t first, int64_t count, int64_t step) {
    Shape to = shape(x);
    const size_t along = axis_of(axis, to.size());
    if (count <= 1) step = 1;
    const auto is_inside = [&](int64_t i) { return i >= 0 && i < to[along]; };
    require(count == 0 || (is_inside(count - 1) && is_inside(first) && is_inside(std::abs(step) - 1) &&
                           is_inside(first + (count - 1) * step)),
            "{} elements from {} on, {} apart, do not fit in axis {} of {}", count, first, step, axis, to);
    op::Pick pick(to.size());
    pick.first[along] = first;
    pick.steps[along] = step;
    to[along] = count;
    return emit_pick(*_program, x, pick, to);
}

Value Graph::broadcast(Value x, const Shape &to) {
    const Shape from = shape(x);
    require(broadcast_shape(from, to) == to, "{} cannot be broadcast to {}", from, to);
    if (count_of(from) == count_of(to)) return reshape(x, to);
    op::Pick pick(from.size());
    pick.steps = broadcast_strides(from, pick.steps, to);
    pick.sources.insert(pick.sources.begin(), to.size() - from.size(), 0);
    return emit_pick(*_program, x, pick, to);
}

Network Graph::build(const BuildOptions &options) const {
    require(!_program->outputs.empty(), "the graph has no output");
    Program program = *_program;
    program.prune();
    if (options.fuse) fuse(program, CLScheduler::get().facts());
    return Network(std::move(program));
}

}  // namespace arm_like::graph
