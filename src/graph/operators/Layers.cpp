// The graph's operators that have weights or windows. The library's own layers check them and give their shapes.
#include "arm_like/runtime/CL/functions/CLLSTMSequenceLayer.h"
#include "src/graph/Program.h"
#include "src/kernels/layers/PhaseKernels.h"
#include "src/kernels/pool/PoolProblem.h"

namespace arm_like::graph {
namespace {

/// The shape of a result, with the rank and the batch of `input`.
Shape shape_of_volume(const TensorInfo &info, const Shape &input) {
    const size_t rank = input.size();
    const Order order = volume_order(rank, DataLayout::NCDHW);
    Shape shape(rank);
    for (size_t d = 0; d < order.size(); ++d) {
        require(order[d] >= 0 || info.dimension(d) == 1, "the padding reaches into an axis that the input lacks");
        if (order[d] >= 0) shape[order[d]] = info.dimension(d);
    }
    shape[0] = input[0];
    return shape;
}

/// A batch of no items has the shapes that one item gives.
TensorInfo volume_of_an_item(Shape shape, DataType type) {
    if (!shape.empty()) shape[0] = std::max<int64_t>(shape[0], 1);
    require(count_of(shape) > 0, "a tensor of shape {} has an empty axis besides the batch", shape);
    return packed_volume(shape, type);
}

void require_bias(const Program &program, Value bias, int64_t filters) {
    if (bias)
        require(program[bias].shape == Shape{filters}, "the bias is {}, but there are {} filters", program[bias].shape,
                filters);
}

/// Adds a convolution or a transposed one. `infer` checks the source and the weights, and describes the result.
template <typename Infer>
Value emit_filtering(Program &program, Node::Op operation, std::vector<Value> inputs, const Infer &infer) {
    const DataType type = program.common_float_type(inputs);
    const Shape &x = program[inputs[0]].shape, &weights = program[inputs[1]].shape;
    require(x.size() == weights.size(), "the input is {} and the weights are {}, but they need as many axes", x,
            weights);
    const Shape shape = shape_of_volume(infer(volume_of_an_item(x, type), volume_of_an_item(weights, type)), x);
    require_bias(program, inputs[2], shape[1]);
    inputs.resize(op::Convolution::INPUTS);
    return program.emit(std::move(operation), std::move(inputs), shape, type);
}

}  // namespace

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
    if (matrix[1] == 0) {
        const Value zeros = broadcast(constant({{}, _program->common_type({x, weights, bias}), {0}}), result);
        return bias ? add(zeros, bias) : zeros;
    }
    if (rows.size() == MAX_DIMS) {
        const Value flat = reshape(x, {count_of(rows) / matrix[1], matrix[1]});
        return reshape(fully_connected(flat, weights, bias, enable_fast_math), result);
    }
    std::vector inputs{x, weights, bias};
    inputs.resize(op::Convolution::INPUTS);
    return _program->emit(op::Convolution{{.enable_fast_math = enable_fast_math}, true}, inputs, result,
                          _program->common_float_type(inputs));
}

Value Graph::pooling(Value x, const Pooling3dLayerInfo &info, Value *indices) {
    const DataType type = _program->common_float_type({x});
    const TensorInfo src = volume_of_an_item(shape(x), type), unknown;
    const PoolProblem problem(&src, &unknown, info, indices ? &unknown : nullptr);
    const Shape pooled = shape_of_volume(problem.dst_info, shape(x));
    const Value result = _program->emit(op::Pooling{info}, {x}, pooled, type);
    if (!indices) return result;
    *indices = known(result)
                   ? constant({pooled, DataType::U32, {}})
                   : _program->nodes.back().outputs.emplace_back(_program->add(Tensor{pooled, DataType::U32}));
    return result;
}

LSTMResults Graph::lstm(Value x, const std::vector<LSTMDirection> &weights, const LSTMSequenceInfo &info,
                        Value initial_hidden, Value initial_cell) {
    require(shape(x).size() == 3 && count_of(shape(x)) > 0 && info.layout != SequenceLayout::PACKED && !weights.empty(),
            "an LSTM needs weights and padded sequences with three axes, none of them empty, but the input is {}",
            shape(x));
    std::vector<Value> inputs{x, initial_hidden, {}};
    for (const LSTMDirection &w : weights)
        inputs.insert(inputs.end(), {w.weight_ih, w.weight_hh, w.bias_ih, w.bias_hh, w.peepholes});
    const DataType type = _program->common_float_type(inputs);
    if (initial_cell) inputs[op::Recurrence::CELL] = cast(initial_cell, DataType::F32);

    std::vector<TensorInfo> infos(inputs.size());
    const auto described = [&](size_t i) -> const TensorInfo * {
        if (!inputs[i]) return nullptr;
        const Shape sizes = shape(inputs[i]);
        require(count_of(sizes) > 0, "an operand of an LSTM is {}, which has no elements", sizes);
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

}  // namespace arm_like::graph
