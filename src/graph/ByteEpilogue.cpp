#include "src/graph/ByteEpilogue.h"

#include "src/core/DataTypes.h"
#include "src/graph/Filters.h"

namespace arm_like::graph {
namespace {

constexpr size_t most_byte_epilogue_steps = 64;

/// The sources of an epilogue, and one that stands for the residual's bytes until they have a scale.
enum ByteEpilogueSource : size_t { REAL_SUM, REAL_RESIDUAL, RESIDUAL_BYTES };

/// What dequantising makes of bytes that have just been quantised, without leaving floats.
Expression as_if_stored(const Expression &quantized, const UniformQuantizationInfo &back) {
    // Adding this rounds to a whole number, and is several times faster on a GPU than converting.
    constexpr float rounder = 0x1.8p23F;
    const auto [scale, zero] = *quantized.quantization();
    const auto [least, greatest] = byte_range(quantized.type());
    const auto shifted = [&](int byte) { return Expression::constant(rounder + float(byte - zero)); };
    const Expression steps = quantized.operands()[0] * Expression::constant(1 / scale) + Expression::constant(rounder);
    const Expression saturated(Operation::CLAMP, {steps, shifted(least), shifted(greatest)});
    return (saturated - shifted(back.offset)) * Expression::constant(back.scale);
}

/// Moves the conversions at the edges of an epilogue into `quantization`. Nothing if one of them cannot be.
std::optional<Expression> on_real_numbers(Expression whole, DataType result, Node::Quantization &quantization) {
    quantization.dst = {};
    if (!is_data_type_float(result)) {
        if (!is_byte(result) || whole.operation() != Operation::QUANTIZE || !whole.quantization()) return {};
        quantization.dst = {whole.quantization()->scale, whole.quantization()->offset};
        whole = Expression(whole.operands()[0]);
    }
    whole = whole.rewritten([&](const Expression &step) {
        const auto info = step.operation() == Operation::DEQUANTIZE ? step.quantization() : std::nullopt;
        if (!info) return step;
        const Expression &bytes = step.operands()[0];
        if (bytes.operation() == Operation::QUANTIZE && bytes.quantization() && is_byte(bytes.type()))
            return as_if_stored(bytes, *info);
        if (bytes.operation() != Operation::SOURCE) return step;
        if (quantization.residual.empty()) quantization.residual = {info->scale, info->offset};
        return quantization.residual.uniform() == *info ? Expression::source(REAL_RESIDUAL, DataType::F32) : step;
    });
    if (whole.reads(RESIDUAL_BYTES) || whole.has_long() || whole.steps().size() > most_byte_epilogue_steps) return {};
    return whole;
}

}  // namespace

std::optional<Node> map_into_byte_product(const Program &program, const Node &product, const Node &map) {
    const Tensor &stored = program[product.outputs[0]], &result = program[map.outputs[0]];
    if (!product.quantization || !product.is_product() || !map.as<op::Map>() || stored.shape != result.shape ||
        stored.type == DataType::S32)
        return {};

    Node both = product;
    op::Convolution *convolution = both.as<op::Convolution>();
    op::MatMul *matmul = both.as<op::MatMul>();
    Value &residual = both.inputs[matmul ? size_t{op::MatMul::ADDEND} : size_t{op::Convolution::RESIDUAL}];
    const Expression sum = Expression::source(REAL_SUM, DataType::F32),
                     real = Expression::source(REAL_RESIDUAL, DataType::F32);
    Expression so_far = matmul ? matmul->epilogue : sum;
    if (convolution) so_far = convolution->combination.value_or(residual ? sum + real : sum);
    ActivationLayerInfo *activation = both.activation();
    if (activation) so_far = so_far.activated(*activation);
    if (is_byte(stored.type)) so_far = so_far.quantized(product.quantization->dst.uniform(), stored.type);

    std::vector<Expression> operands;
    for (const Value input : map.inputs) {
        const Tensor &tensor = program[input];
        if (input == product.outputs[0]) {
            operands.push_back(so_far);
        } else if (tensor.constant && tensor.constant->size() == 1) {
            operands.push_back(Expression::constant(*tensor.constant));
        } else {
            const bool is_float = is_data_type_float(tensor.type);
            const bool fits = matmul || (!tensor.constant && tensor.shape == result.shape) ||
                              (is_float && convolution && is_per_filter(tensor, *convolution, result.shape));
            if (!fits || !(is_float || is_byte(tensor.type)) || (residual && residual != input)) return {};
            residual = input;
            operands.push_back(is_float ? real : Expression::source(RESIDUAL_BYTES, tensor.type));
        }
    }
    auto whole = on_real_numbers(map.as<op::Map>()->expression.with_sources(operands), result.type, *both.quantization);
    if (!whole) return {};

    both.outputs = map.outputs;
    both.add_name(map.name);
    if (matmul) {
        matmul->epilogue = *whole;
        return both;
    }

    // Convolutions have a faster form for a sum, an added residual and an activation.
    *activation = whole->operation() == Operation::ACTIVATE ? whole->activation() : ActivationLayerInfo();
    if (activation->enabled()) whole = Expression(whole->operands()[0]);
    if (whole->is(residual ? Operation::ADD : Operation::SOURCE) && whole->reads(REAL_SUM)) whole.reset();
    if (!convolution && (whole || residual)) return {};
    if (convolution) convolution->combination = whole;
    return both;
}

}  // namespace arm_like::graph
