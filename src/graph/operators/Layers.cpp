// The graph's operators that have weights or windows. The library's own layers check them and give their shapes.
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
    if (!is_byte(data_type(x)) || info.pool_type != PoolingType::MAX || indices) _program->common_float_type({x});
    const TensorInfo src = volume_of_an_item(shape(x), DataType::F32), unknown;
    const PoolProblem problem(&src, &unknown, info, indices ? &unknown : nullptr);
    const Shape pooled = shape_of_volume(problem.dst_info, shape(x));
    const Value result = _program->emit_in_same_type(op::Pooling{info}, x, pooled);
    if (indices) *indices = _program->add_output(pooled, DataType::U32);
    return result;
}

}  // namespace arm_like::graph
