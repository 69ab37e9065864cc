// A quantised model is a float one with a quantising and a dequantising step on each tensor:
//
//     bytes - dequantise - operator - quantise - bytes
//
// That is always right as it stands. The rules here move those steps past the operators that only choose elements,
// until they cancel, and hand them to the layers that compute on bytes. ByteEpilogue.h takes over after a product.
#include "src/graph/ByteLayers.h"

#include "src/core/DataTypes.h"
#include "src/graph/ByteBias.h"
#include "src/graph/Rewriter.h"

namespace arm_like::graph {
namespace {

enum ConversionInput { CONVERTED, CONVERSION_SCALE, CONVERSION_ZERO };

/// The scales and zero points of a node that is this conversion, to or from bytes, if they are constants.
std::optional<QuantizationInfo> known_quantization(const Program &program, const Node *node, Operation conversion) {
    if (!node || !node->is_map(conversion)) return {};
    const auto scales = program[node->inputs[CONVERSION_SCALE]].constant,
               zeros = program[node->inputs[CONVERSION_ZERO]].constant;
    if (!scales || !zeros || !is_byte(zeros->type)) return {};
    return QuantizationInfo(scales->values<float>(), zeros->values<int32_t>());
}

/// The same, if there is one of each.
std::optional<QuantizationInfo> uniform_quantization(const Program &program, const Node *node, Operation conversion) {
    const auto info = known_quantization(program, node, conversion);
    return info && info->scale().size() == 1 && info->offset().size() == 1 ? info : std::nullopt;
}

/// Holds a tensor whose zero point is -128 as U8, and one whose is 128 as S8. Both then have the zero point 0, so that
/// padding is what copy engines fill in.
void prefer_zero_points_of_zero(Program &program) {
    using enum Operation;
    const auto is_off_by_half = [&](const Node &node, Operation conversion) {
        const auto info = uniform_quantization(program, &node, conversion);
        return info && std::abs(info->uniform().offset) == 128;
    };
    std::vector<bool> flips(program.tensors.size());
    for (const Node &node : program.nodes) {
        flips[node.outputs[0].index] = is_off_by_half(node, QUANTIZE);
        for (const Value input : node.inputs)
            if (input && !is_off_by_half(node, DEQUANTIZE)) flips[input.index] = false;
    }
    for (Node &node : program.nodes) {
        const bool quantizes = flips[node.outputs[0].index];
        if (!quantizes && !(node.is_map(DEQUANTIZE) && flips[node.inputs[CONVERTED].index])) continue;
        Value &zero = node.inputs[CONVERSION_ZERO];
        const DataType type = byte_range(program[zero].type).first < 0 ? DataType::U8 : DataType::S8;
        zero = program.add_given({{}, type, {0}});
        if (quantizes) node.precision = program.tensors[node.outputs[0].index].type = type;
        Expression &expression = node.as<op::Map>()->expression;
        expression = {expression.operation(),
                      {Expression::source(CONVERTED, quantizes ? DataType::F32 : type),
                       Expression::source(CONVERSION_SCALE, DataType::F32), Expression::source(CONVERSION_ZERO, type)}};
    }
}

/// Adds a node like `model`, on other inputs and with a result of this type.
Value emit_like(Rewriter &r, const Node &model, const std::vector<Value> &inputs, DataType type,
                const std::optional<QuantizationInfo> &quantization = {}) {
    const Value result = r.program.emit(model.op, inputs, r.shape(model.outputs[0]), type);
    Node &added = r.program.nodes.back();
    added.name = model.name;
    if (model.as<op::Pooling>() || model.as<op::Resample>())
        added.quantization = {.src = quantization.value(), .dst = *quantization};
    return result;
}

bool is_max_pooling(const Node &node) {
    return node.as<op::Pooling>() && node.as<op::Pooling>()->info.pool_type == PoolingType::MAX &&
           node.outputs.size() == 1;
}

/// The scales or zero points of a tensor, for the view of it that a Pick or a Reshape makes; none if that takes a copy.
Value viewed_parameters(Rewriter &r, Value parameters, const Node &view) {
    const Array array = *r[parameters].constant;
    const Shape from = r.shape(view.inputs[0]), steps = broadcast_strides(array.shape, array.strides, from);
    Shape to = r.shape(view.outputs[0]);
    const op::Pick *pick = view.as<op::Pick>();
    const std::optional<Shape> strides = pick ? pick->strides(steps) : reshaped_strides(from, steps, to);
    if (!strides) return {};
    for (size_t axis = 0; axis < to.size(); ++axis)
        if ((*strides)[axis] == 0) to[axis] = 1;
    return r.program.add_folded(to, [&] { return view_of(array, to, *strides, pick ? pick->offset(steps) : 0); });
}

/// An operator that only chooses elements of a dequantised tensor chooses the bytes instead.
void dequantize_after_choosing(Rewriter &r, Node &node) {
    const Node *producer = r.producer(node.inputs[0]);
    const auto info = known_quantization(r.program, producer, Operation::DEQUANTIZE);
    if (!info || r[node.outputs[0]].port) return;
    const Node conversion = *producer;
    std::vector<Value> inputs = conversion.inputs;
    const Value bytes = inputs[CONVERTED];
    const Shape shape = r.shape(node.outputs[0]);

    if (const op::Pick *pick = node.as<op::Pick>(); pick || node.as<op::Reshape>()) {
        for (const size_t i : {CONVERSION_SCALE, CONVERSION_ZERO})
            if (inputs[i] = viewed_parameters(r, inputs[i], node); !inputs[i]) return;
        inputs[CONVERTED] = pick ? r.program.picked(bytes, *pick, shape) : r.program.reshaped(bytes, shape);
    } else {
        Node chooser = node;
        op::Resample *resample = chooser.as<op::Resample>();
        const op::Indexed *indexed = node.as<op::Indexed>();
        const bool chooses =
            is_max_pooling(node) || (indexed && indexed->kind == op::Indexed::Kind::GATHER) ||
            (resample && resample->fill == 0 && std::ranges::none_of(resample->axes, &Resampling::Axis::linear));
        if (!chooses || !uniform_quantization(r.program, &conversion, Operation::DEQUANTIZE)) return;
        if (resample) resample->fill = float(info->uniform().offset);
        chooser.inputs[0] = bytes;
        inputs[CONVERTED] = emit_like(r, chooser, chooser.inputs, r[bytes].type, info);
        for (const size_t i : {CONVERSION_SCALE, CONVERSION_ZERO}) inputs[i] = r.program.reshaped(inputs[i], {});
    }
    node = {conversion.op, inputs, node.outputs, conversion.name, node.precision};
}

/// The bytes that `conversion` would make of `x`, made as early as can be. `depth` bounds the search.
Value quantized_early(Rewriter &r, Value x, const Node &conversion, const QuantizationInfo &info, int depth) {
    const DataType type = r[conversion.outputs[0]].type;
    const Node *producer = r.producer(x);
    if (uniform_quantization(r.program, producer, Operation::DEQUANTIZE) == info && r[producer->inputs[0]].type == type)
        return producer->inputs[CONVERTED];

    if (producer = r.sole_producer(x); producer && producer->outputs.size() == 1 && depth > 0) {
        Node before = *producer;
        if (before.as<op::Concatenate>() || before.as<op::Reshape>() || is_max_pooling(before) ||
            (before.as<op::Pick>() && before.as<op::Pick>()->is_transposition)) {
            for (Value &input : before.inputs) input = quantized_early(r, input, conversion, info, depth - 1);
            return emit_like(r, before, before.inputs, type, info);
        }
        // These take the same weighted means of bytes as of what they stand for.
        const op::Pooling *pooling = before.as<op::Pooling>();
        const Node *source = r.producer(before.inputs[0]);
        const auto from = uniform_quantization(r.program, source, Operation::DEQUANTIZE);
        if (op::Resample *resample = before.as<op::Resample>();
            from && r[source->inputs[CONVERTED]].type == type &&
            (resample || (pooling && pooling->info.pool_type == PoolingType::AVG))) {
            if (resample) resample->fill = resample->fill / from->uniform().scale + float(from->uniform().offset);
            const Value result = emit_like(r, before, {source->inputs[CONVERTED]}, type, info);
            r.program.nodes.back().quantization->src = *from;
            return result;
        }
    }
    const std::vector inputs{x, r.program.reshaped(conversion.inputs[CONVERSION_SCALE], {}),
                             r.program.reshaped(conversion.inputs[CONVERSION_ZERO], {})};
    return r.program.emit(conversion.op, inputs, r.shape(x), type);
}

void quantize_early(Rewriter &r, Node &node) {
    const auto info = uniform_quantization(r.program, &node, Operation::QUANTIZE);
    if (!info) return;
    node.inputs = {quantized_early(r, node.inputs[CONVERTED], node, *info, 8)};
    node.op = op::Pick::transposition(all_axes(r.shape(node.outputs[0]).size()));
}

/// A reduction takes the conversions on both its sides into its one launch.
void reduce_global_means(Rewriter &r, Node &node) {
    const op::Pooling *pooling = node.as<op::Pooling>();
    const Node *producer = r.producer(node.inputs[0]);
    if (!pooling || !pooling->info.is_global_pooling || pooling->info.pool_type != PoolingType::AVG || !producer ||
        !producer->is_map(Operation::DEQUANTIZE))
        return;
    const Shape domain = r.shape(node.inputs[0]), axes = all_axes(domain.size());
    node.op = op::Reduce{Reducer::MEAN,
                         domain,
                         {axes.begin() + 2, axes.end()},
                         Expression::source(0, DataType::F32),
                         Expression::total(0)};
}

/// A product of dequantised rows and weights is a fully connected layer, as Graph::matmul makes of constant weights,
/// and a vector that is added to it is its bias.
void find_fully_connected(Rewriter &r, Node &node) {
    using enum op::Convolution::Input;
    const auto is_dequantized = [&](Value value) {
        return known_quantization(r.program, r.producer(value), Operation::DEQUANTIZE).has_value();
    };
    const Shape result = r.shape(node.outputs[0]);
    if (const op::MatMul *matmul = node.as<op::MatMul>()) {
        const Value rows = node.inputs[op::MatMul::A], matrix = node.inputs[op::MatMul::B];
        if (!is_dequantized(rows) || !is_dequantized(matrix) || !r[r.producer(matrix)->inputs[CONVERTED]].constant ||
            r.shape(matrix).size() != 2 || result.size() == MAX_DIMS)
            return;
        node.op = op::Convolution{{.enable_fast_math = matmul->fast_math}, true};
        node.inputs = {rows, r.program.transposed(matrix, {1, 0})};
        node.inputs.resize(INPUTS);
    } else if (node.is_map(Operation::ADD) && r[node.inputs[1]].constant && !result.empty() &&
               r.shape(node.inputs[1]) == Shape{result.back()} && r.shape(node.inputs[0]) == result) {
        const Node *product = r.sole_producer(node.inputs[0]);
        if (!product || !product->as<op::Convolution>() || !product->as<op::Convolution>()->dense ||
            product->as<op::Convolution>()->info.act_info.enabled() || product->inputs[BIAS] ||
            !is_dequantized(product->inputs[SRC]))
            return;
        Node both = *product;
        both.inputs[BIAS] = node.inputs[1], both.outputs = node.outputs;
        both.add_name(node.name);
        node = both;
    }
}

/// A product of dequantised operands multiplies their bytes, and gives the same floats.
void multiply_bytes(Rewriter &r, Node &node) {
    using enum op::Convolution::Input;
    static_assert(size_t{op::MatMul::A} == SRC && size_t{op::MatMul::B} == WEIGHTS);
    const bool has_filters = node.as<op::Convolution>() || node.as<op::Deconvolution>();
    if (node.quantization || (!has_filters && !node.as<op::MatMul>())) return;
    const Node *src = r.producer(node.inputs[SRC]), *filters = r.producer(node.inputs[WEIGHTS]);
    const auto from = uniform_quantization(r.program, src, Operation::DEQUANTIZE),
               weights =
                   (has_filters ? known_quantization : uniform_quantization)(r.program, filters, Operation::DEQUANTIZE);
    if (!from || !weights) return;
    for (const size_t i : {CONVERSION_SCALE, CONVERSION_ZERO}) {
        const Shape shape = r.shape(filters->inputs[i]);
        if (count_of(shape) > 1 && (shape.size() < r.shape(node.inputs[WEIGHTS]).size() || count_of(shape) != shape[0]))
            return;
    }
    Node product = node;
    product.inputs[SRC] = src->inputs[CONVERTED], product.inputs[WEIGHTS] = filters->inputs[CONVERTED];
    product.quantization = {*from, *weights};
    product.precision = r[product.inputs[SRC]].type;
    if (!has_filters || !node.inputs[BIAS] || quantize_bias(r.program, product)) node = product;
}

void name_float_layers(Rewriter &r, Node &node) {
    const op::Reduce *reduce = node.as<op::Reduce>();
    const bool is_arithmetic = node.as<op::Map>() && node.as<op::Map>()->expression.operation() <= Operation::MAX;
    if (is_arithmetic || (reduce && reduce->is_plain(Reducer::MEAN)) || r[node.outputs[0]].port) return;
    if (std::ranges::any_of(node.inputs, [&](Value input) {
            return r.producer(input) && r.producer(input)->is_map(Operation::DEQUANTIZE);
        }))
        node.name += node.name.empty() ? "(in float)" : " (in float)";
}

bool has_conversions(const Program &program) {
    return std::ranges::any_of(program.nodes, [](const Node &node) { return node.is_map(Operation::DEQUANTIZE); });
}

}  // namespace

void find_byte_layers(Program &program, const DeviceFacts &facts) {
    if (!has_conversions(program)) return;
    // A mobile GPU's dot products want operands of one sign, and nothing there fills in zeros.
    if (!facts.is_mobile()) prefer_zero_points_of_zero(program);
    for (Rewriter::Rule *rule :
         {&dequantize_after_choosing, &reduce_global_means, &quantize_early, &find_fully_connected,
          &dequantize_after_choosing, &multiply_bytes, &name_float_layers})
        Rewriter::apply(program, *rule);
}

void dequantize_late(Program &program) {
    if (!has_conversions(program)) return;
    std::vector<bool> needs_floats(program.tensors.size());
    for (const Node &node : program.nodes)
        for (const Value input : node.inputs)
            if (input && !node.as<op::Map>() && !node.as<op::Reduce>()) needs_floats[input.index] = true;
    std::vector<std::optional<Node>> conversions(program.tensors.size());
    for (Node &node : std::exchange(program.nodes, {})) {
        for (const Value input : std::vector(node.inputs)) {
            // Reductions of one tensor keep it in common, so that they can become one.
            if (!input || !conversions[input.index] || node.as<op::Reduce>()) continue;
            Node own = *conversions[input.index];
            std::ranges::replace(node.inputs, input, own.outputs[0] = program.add(program[input]));
            program.nodes.push_back(std::move(own));
        }
        const Value result = node.outputs[0];
        if (node.is_map(Operation::DEQUANTIZE) && (!needs_floats[result.index] || program[node.inputs[0]].constant))
            conversions[result.index] = node;
        program.nodes.push_back(std::move(node));
    }
    program.prune();
}

}  // namespace arm_like::graph
