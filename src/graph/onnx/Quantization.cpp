// Quantised operators. Those with scales are their float operator between conversions, which the graph then fuses.
#include "src/core/Arithmetic.h"
#include "src/graph/onnx/Call.h"

namespace arm_like::graph {
namespace {

/// The scales or zero points in an input, so that they broadcast to `shape`: one, one for each place of an axis, or one
/// for each block of places.
Value laid_along(const Call &call, size_t input, const Shape &shape, int64_t given_axis, int64_t block = 0) {
    Graph &graph = call.graph;
    if (!call.optional(input)) return {};
    const Shape sizes = call.shape(input);
    if (count_of(sizes) == 1) return graph.reshape(call[input], {});
    if (block == 0 && sizes.size() > 1) return call[input];
    const size_t axis = axis_of(given_axis, shape.size());
    Shape wanted = block == 0 ? Shape{shape[axis]} : shape;
    if (block > 0) wanted[axis] = ceil_div(shape[axis], block);
    require(block >= 0 && sizes == wanted, "its input \"{}\" is {}, but must be one number or {}",
            call.node.inputs[input], sizes, wanted);
    if (block == 0) {
        wanted.resize(shape.size() - axis, 1);
        return graph.reshape(call[input], wanted);
    }
    const Value places = graph.reshape(call.coordinates(shape, axis), {shape[axis]});
    const Value length = call.scalar(double(std::min(block, shape[axis])), DataType::S32);
    return graph.gather(call[input], graph.arithmetic(Arithmetic::DIVIDE, places, length), int64_t(axis));
}

/// An input, which its scale and its zero point follow, as floats.
Value dequantized_input(const Call &call, size_t input, int64_t axis = 1) {
    const Shape shape = call.shape(input);
    return call.graph.dequantize(call[input], laid_along(call, input + 1, shape, axis),
                                 laid_along(call, input + 2, shape, axis));
}

/// Quantises by the scale in this input and the zero point in the next, which defaults to 0 of this type.
Value quantized_by(const Call &call, Value x, size_t scale, DataType otherwise, int64_t axis = 1, int64_t block = 0) {
    const Shape shape = call.graph.shape(x);
    const Value zero = laid_along(call, scale + 1, shape, axis, block);
    return call.graph.quantize(x, laid_along(call, scale, shape, axis, block), zero ? zero : call.scalar(0, otherwise));
}

/// Imports a standard operator with the node's attributes.
Value as_standard(const Call &call, std::string_view name, std::vector<Value> inputs) {
    Call standard = call;
    standard.inputs = std::move(inputs);
    return standard_operator(name).import(standard).at(0);
}

Values import_quantize(const Call &call) {
    const int64_t named = call.integer("output_dtype", 0);
    const DataType type = named ? type_from_onnx(named) : DataType::U8;
    require(!named || !call.optional(2) || call.type(2) == type, "output_dtype is not the type of its zero point");
    const Value x = is_data_type_float(call.type()) ? call[0] : call.graph.cast(call[0], DataType::F32);
    return {quantized_by(call, x, 1, type, call.integer("axis", 1), call.integer("block_size", 0))};
}

Values import_dequantize(const Call &call) {
    const int64_t axis = call.integer("axis", 1), block = call.integer("block_size", 0);
    const Value real = call.graph.dequantize(call[0], laid_along(call, 1, call.shape(), axis, block),
                                             laid_along(call, 2, call.shape(), axis, block));
    const int64_t named = call.integer("output_dtype", 0);
    return {named ? call.graph.cast(real, type_from_onnx(named)) : real};
}

Values import_dynamic_quantize(const Call &call) {
    using enum Arithmetic;
    Graph &graph = call.graph;
    const Value x = graph.cast(call[0], DataType::F32), nought = call.scalar(0);
    const Shape axes = all_axes(call.shape().size());
    const Value least = graph.arithmetic(MIN, graph.reduce(Statistic::MIN, x, axes), nought);
    const Value greatest = graph.arithmetic(MAX, graph.reduce(Statistic::MAX, x, axes), nought);
    const Value step = graph.arithmetic(DIVIDE, graph.arithmetic(SUBTRACT, greatest, least), call.scalar(255));
    // A tensor of zeros has no range. It gets the scale that ONNX Runtime gives it.
    const Value scale = graph.select(graph.compare(Comparison::EQUAL, step, nought), call.scalar(1), step);
    const Value zero = graph.quantize(graph.arithmetic(SUBTRACT, nought, least), scale, call.scalar(0, DataType::U8));
    return {graph.quantize(x, scale, zero), graph.reshape(scale, {}), graph.reshape(zero, {})};
}

/// An S32 bias in steps of the product of two scales, as floats.
Value real_bias(const Call &call, size_t bias, size_t first_scale, size_t second_scale) {
    if (!call.optional(bias)) return {};
    Graph &graph = call.graph;
    const auto scale = [&](size_t i) { return graph.cast(laid_along(call, i, call.shape(bias), -1), DataType::F32); };
    const Value steps = graph.multiply(scale(first_scale), scale(second_scale));
    return graph.cast(graph.multiply(graph.cast(call[bias], DataType::F32), steps), call.type(first_scale));
}

Values import_quantized_conv(const Call &call) {
    const Value result = as_standard(
        call, "Conv", {dequantized_input(call, 0), dequantized_input(call, 3, 0), real_bias(call, 8, 1, 4)});
    return {quantized_by(call, result, 6, call.type())};
}

Values import_quantized_mat_mul(const Call &call) {
    const Value result = as_standard(call, "MatMul", {dequantized_input(call, 0, -2), dequantized_input(call, 3, -1)});
    return {quantized_by(call, result, 6, call.type(), -2)};
}

Values import_quantized_gemm(const Call &call) {
    Graph &graph = call.graph;
    Value bias = real_bias(call, 6, 1, 4);
    if (bias) bias = graph.multiply(bias, call.scalar(call.real("alpha", 1)));
    const Value weights = dequantized_input(call, 3, !call.integer("transB", 0));
    const Value result = as_standard(call, "Gemm", {dequantized_input(call, 0), weights, bias});
    return {call.optional(7) ? quantized_by(call, result, 7, call.type()) : result};
}

Values import_quantized_concat(const Call &call) {
    std::vector<Value> parts;
    for (size_t i = 2; i < call.inputs.size(); i += 3) parts.push_back(dequantized_input(call, i));
    return {quantized_by(call, as_standard(call, "Concat", parts), 0, call.type(2))};
}

/// One whose `operands` each have a scale and a zero point, which the result's follow.
Operator between_conversions(std::string_view name, size_t operands, std::string attributes = {}) {
    return {std::move(attributes), [=](const Call &call) -> Values {
                std::vector<Value> inputs(operands);
                for (size_t i = 0; i < operands; ++i) inputs[i] = dequantized_input(call, 3 * i);
                return {quantized_by(call, as_standard(call, name, inputs), 3 * operands, call.type())};
            }};
}

Values import_quantized_softmax(const Call &call) {
    Call standard = call;
    standard.opset = call.integer("opset", call.opset);
    return between_conversions("Softmax", 1).import(standard);
}

Values import_conv_integer(const Call &call) {
    return {call.graph.integer_convolution({call[0], call.optional(2)}, {call[1], call.optional(3)},
                                           convolution_info(call))};
}

Values import_mat_mul_integer(const Call &call) {
    return {call.graph.integer_matmul({call[0], laid_along(call, 2, call.shape(0), -2)},
                                      {call[1], laid_along(call, 3, call.shape(1), -1)})};
}

}  // namespace

Operators quantization_operators() {
    const Operators layers = layer_operators();
    const std::string &convolution = layers.at("Conv").attributes, &pooling = layers.at("AveragePool").attributes;
    return {
        {"QuantizeLinear", {"axis block_size output_dtype saturate precision=0|1", import_quantize}},
        {"DequantizeLinear", {"axis block_size output_dtype", import_dequantize}},
        {"DynamicQuantizeLinear", {"", import_dynamic_quantize}},
        {"QLinearConv", {convolution, import_quantized_conv}},
        {"QLinearMatMul", {"", import_quantized_mat_mul}},
        {"ConvInteger", {convolution, import_conv_integer}},
        {"MatMulInteger", {"", import_mat_mul_integer}},
        // ONNX Runtime's quantiser writes these beside QLinearConv.
        {"com.microsoft.QGemm", {"alpha transA transB", import_quantized_gemm}},
        {"com.microsoft.QLinearConcat", {"axis", import_quantized_concat}},
        {"com.microsoft.QLinearSoftmax", {"axis opset", import_quantized_softmax}},
        {"com.microsoft.QLinearAdd", between_conversions("Add", 2)},
        {"com.microsoft.QLinearMul", between_conversions("Mul", 2)},
        {"com.microsoft.QLinearSigmoid", between_conversions("Sigmoid", 1)},
        {"com.microsoft.QLinearLeakyRelu", between_conversions("LeakyRelu", 1, "alpha")},
        {"com.microsoft.QLinearAveragePool", between_conversions("AveragePool", 1, pooling + " channels_last=0")},
        {"com.microsoft.QLinearGlobalAveragePool", between_conversions("GlobalAveragePool", 1, "channels_last=0")},
    };
}

}  // namespace arm_like::graph
