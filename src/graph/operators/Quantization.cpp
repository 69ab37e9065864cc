// The graph's operators between floats and integers, and its exact products of bytes.
#include <cmath>

#include "src/graph/Folding.h"
#include "src/graph/Program.h"

namespace arm_like::graph {
namespace {

void require_parameters(const Graph &graph, Value x, Value scale, Value zero) {
    require(is_data_type_float(graph.data_type(scale)), "the scale is {}, but must be a float",
            string_from_data_type(graph.data_type(scale)));
    const DataType type = graph.data_type(zero);
    require(!is_data_type_float(type) && type != DataType::BOOL && data_size_from_type(type) <= 4,
            "the zero point is {}, but must be an integer of at most 32 bits", string_from_data_type(type));
    for (const Value parameter : {scale, zero})
        require(broadcast_shape(graph.shape(x), graph.shape(parameter)) == graph.shape(x),
                "the scale is {} and the zero point {}, but they must broadcast to {}", graph.shape(scale),
                graph.shape(zero), graph.shape(x));
    if (const auto scales = graph.known(scale))
        for (const float step : scales->values<float>())
            require(step > 0 && std::isfinite(step), "the scale is {}, but must be positive and finite", step);
}

Value emit_conversion(Program &program, Operation operation, const std::vector<Value> &operands, DataType type) {
    std::vector<Expression> sources(operands.size());
    for (size_t i = 0; i < sources.size(); ++i)
        sources[i] = Expression::source(i, on_device(program[operands[i]].type));
    return program.emit(op::Map{{operation, sources}}, operands, program[operands[0]].shape, type);
}

void require_bytes(const Graph &graph, const Quantized &operand, const char *role) {
    const DataType type = graph.data_type(operand.bytes);
    require(is_byte(type), "{} is {}, but must be U8 or S8", role, string_from_data_type(type));
    if (operand.zero)
        require(graph.data_type(operand.zero) == type, "{} is {}, but its zero point is {}", role,
                string_from_data_type(type), string_from_data_type(graph.data_type(operand.zero)));
}

/// Makes the sums of bytes and weights whose zero points the host knows.
using ByteProduct = std::function<Value(Value x, Value weights, const Node::Quantization &)>;
/// The same for an input of ones.
using WeightSums = std::function<Value(Value weights, const QuantizationInfo &)>;

Value ones(Graph &graph, const Shape &shape) { return graph.broadcast(graph.constant({{}, DataType::S8, {1}}), shape); }

/// The sums of (x - its zero point) * (w - its zero point). A zero point that no kernel takes is multiplied out.
/// The sums of weights and their zero points broadcast to the result. A product that `has_filters` takes a zero point
/// for each.
Value centred_sums(Graph &graph, Quantized x, Quantized w, bool has_filters, const ByteProduct &product,
                   const WeightSums &weight_sums) {
    const auto take_known = [&](Value &zero, bool may_be_many) {
        const auto known = zero ? graph.known(zero) : nullptr;
        if (!known || (known->size() > 1 && !may_be_many)) return QuantizationInfo(1);
        zero = {};
        return QuantizationInfo({1}, known->values<int32_t>());
    };
    const QuantizationInfo x_known = take_known(x.zero, false), w_known = take_known(w.zero, has_filters);
    const auto less = [&](Value sums, Value zero, Value counts) {
        return graph.arithmetic(Arithmetic::SUBTRACT, sums, graph.multiply(graph.cast(zero, DataType::S32), counts));
    };
    const auto with = [&](Value weights, const QuantizationInfo &known) {
        const Value sums = product(x.bytes, weights, {x_known, known});
        return x.zero ? less(sums, x.zero, weight_sums(weights, known)) : sums;
    };
    const Value sums = with(w.bytes, w_known);
    return w.zero ? less(sums, w.zero, with(ones(graph, graph.shape(w.bytes)), 1)) : sums;
}

Value emit_sums(Program &program, const Node::Op &operation, Value x, Value weights, const Shape &shape,
                const Node::Quantization &quantization) {
    std::vector inputs{x, weights};
    inputs.resize(std::holds_alternative<op::MatMul>(operation) ? op::MatMul::ADDEND + 1 : op::Convolution::INPUTS);
    const Value sums = program.emit(operation, inputs, shape, DataType::S32);
    if (!program[sums].constant) program.nodes.back().quantization = quantization;
    return sums;
}

}  // namespace

Value Graph::quantize(Value x, Value scale, Value zero) {
    using enum DataType;
    _program->common_float_type({x});
    require_parameters(*this, x, scale, zero);
    if (!known(x) || !known(scale) || !known(zero))
        return emit_conversion(*_program, Operation::QUANTIZE, {x, scale, zero}, data_type(zero));
    const Value steps = function(Function::ROUND, arithmetic(Arithmetic::DIVIDE, cast(x, F32), cast(scale, F32)));
    return cast(add(steps, cast(zero, F32)), data_type(zero));
}

Value Graph::dequantize(Value x, Value scale, Value zero) {
    using enum DataType;
    if (!zero) zero = constant({{}, data_type(x), {0}});
    require_parameters(*this, x, scale, zero);
    require(data_type(x) == data_type(zero), "the input is {}, but its zero point is {}",
            string_from_data_type(data_type(x)), string_from_data_type(data_type(zero)));
    const bool is_weights = is_byte(data_type(x)) && shape(x).size() > 1 && count_of(shape(x)) > 1;
    if (known(x) && known(scale) && known(zero) && !is_weights)
        return cast(multiply(arithmetic(Arithmetic::SUBTRACT, cast(x, F32), cast(zero, F32)), cast(scale, F32)),
                    data_type(scale));
    const Value real = emit_conversion(*_program, Operation::DEQUANTIZE, {x, scale, zero}, data_type(scale));
    _program->tensors[real.index].is_foldable = false;
    return real;
}

Value Graph::integer_convolution(Quantized x, Quantized weights, const Conv3dInfo &info) {
    require_bytes(*this, x, "the input");
    require_bytes(*this, weights, "the weights");
    require(!info.act_info.enabled(), "a convolution of integers takes no activation");
    // Nothing reads this convolution of floats, which checks the shapes and gives the result's.
    const auto floats = [&](Value like) { return _program->add({shape(like), DataType::F32}); };
    const Shape result = shape(convolution(floats(x.bytes), floats(weights.bytes), {}, info));
    require(!x.zero || count_of(shape(x.zero)) == 1, "the input must have one zero point");
    if (x.zero) x.zero = reshape(x.zero, {});
    if (weights.zero) {
        Shape along_filters(result.size() - 1, 1);
        along_filters[0] = count_of(shape(weights.zero));
        require(along_filters[0] == 1 || along_filters[0] == result[1], "{} filters cannot have {} zero points",
                result[1], along_filters[0]);
        weights.zero = reshape(weights.zero, along_filters);
    }
    Shape one_image = shape(x.bytes);
    one_image[0] = 1;
    const auto product = [&](Value images, Value filters, const Node::Quantization &zeros) {
        Shape sums = result;
        sums[0] = shape(images)[0];
        return emit_sums(*_program, op::Convolution{info}, images, filters, sums, zeros);
    };
    return centred_sums(*this, x, weights, true, product, [&](Value filters, const QuantizationInfo &zeros) {
        return product(ones(*this, one_image), filters, {1, zeros});
    });
}

Value Graph::integer_matmul(Quantized a, Quantized b) {
    require_bytes(*this, a, "the first operand");
    require_bytes(*this, b, "the second operand");
    const Shape left = shape(a.bytes), right = shape(b.bytes);
    const auto is_along = [&](const Quantized &operand, size_t from_end) {
        const Shape zeros = operand.zero ? shape(operand.zero) : Shape{};
        return zeros.size() < from_end || zeros[zeros.size() - from_end] == 1;
    };
    for (const Quantized &operand : {a, b})
        require(!operand.zero || broadcast_shape(shape(operand.bytes), shape(operand.zero)) == shape(operand.bytes),
                "an operand is {}, to which its zero points do not broadcast", shape(operand.bytes));
    if (left.size() < 2 || right.size() < 2 || left.back() != right[right.size() - 2] || left.back() == 0 ||
        !is_along(a, 1) || !is_along(b, 2)) {
        const auto centred = [&](const Quantized &operand) {
            const Value wide = cast(operand.bytes, DataType::S32);
            return operand.zero ? arithmetic(Arithmetic::SUBTRACT, wide, cast(operand.zero, DataType::S32)) : wide;
        };
        return matmul(centred(a), centred(b));
    }
    const bool has_filters = right.size() == 2 && left.size() < MAX_DIMS && known(b.bytes);
    const auto product = [&](Value rows, Value matrix, const Node::Quantization &zeros) {
        const Shape from = shape(rows);
        Shape sums = broadcast_shape({from.begin(), from.end() - 2}, {right.begin(), right.end() - 2});
        sums.insert(sums.end(), {from[from.size() - 2], right.back()});
        if (!has_filters) return emit_sums(*_program, op::MatMul{}, rows, matrix, sums, zeros);
        return emit_sums(*_program, op::Convolution{.dense = true}, rows, transpose(matrix, {1, 0}), sums, zeros);
    };
    // The host adds up constant weights, which spares building and running a network for each product.
    return centred_sums(*this, a, b, has_filters, product, [&](Value matrix, const QuantizationInfo &zeros) {
        if (!has_filters) return product(ones(*this, {1, left.back()}), matrix, {1, zeros});
        const Value sums = constant(column_sums(*known(matrix)));
        if (zeros.offset().empty()) return sums;
        const Value offsets = constant(Array::of({std::ssize(zeros.offset())}, zeros.offset()));
        const Value terms = constant({{}, DataType::S32, {double(left.back())}});
        return arithmetic(Arithmetic::SUBTRACT, sums, multiply(offsets, terms));
    });
}

}  // namespace arm_like::graph
