#include <cmath>

#include "src/core/DataTypes.h"
#include "src/graph/onnx/Call.h"

namespace arm_like::graph {
namespace {

Operator arithmetic_operator(Arithmetic operation) {
    const auto import = [operation](const Call &call) -> Values {
        Graph &graph = call.graph;
        Value result = call[0];
        for (size_t i = 1; i < call.inputs.size(); ++i) {
            Shape shape = call.shape(i);
            // Opset 6 lines the second operand up from an axis, not from the end.
            if (const size_t rank = call.shape().size(); call.find("axis"))
                shape.resize(std::max(shape.size(), rank - axis_of(call.integer("axis", 0), rank)), 1);
            result = graph.arithmetic(operation, result, graph.reshape(call[i], shape));
        }
        return {result};
    };
    return {"broadcast axis", import};
}

/// The exponent may have another type than the base, whose type the result has.
Values import_pow(const Call &call) {
    Graph &graph = call.graph;
    const DataType type = call.type();
    const auto exponent = graph.known(call[1]);
    const bool as_base = is_data_type_float(type) ? exponent || call.type(1) == type
                         : exponent               ? bool(Status::of([&] { exponent->converted(type); }))
                                                  : !is_data_type_float(call.type(1));
    Call same = call;
    if (!as_base) same.inputs[0] = graph.cast(call[0], DataType::F64);
    if (!exponent || !is_data_type_float(type)) same.inputs[1] = graph.cast(call[1], same.type());
    return {graph.cast(arithmetic_operator(Arithmetic::POWER).import(same)[0], type)};
}

/// `alpha` is the default of the attribute of that name, for a function that has it.
Operator activation_operator(ActivationFunction function, std::optional<float> alpha = {}) {
    const auto import = [=](const Call &call) -> Values {
        return {call.graph.activation(call[0], {function, alpha ? call.real("alpha", *alpha) : alpha})};
    };
    return {alpha ? "alpha" : function == ActivationFunction::GELU ? "approximate=none" : "", import};
}

Values import_clip(const Call &call) {
    Graph &graph = call.graph;
    const auto bound = [&](size_t i, const char *name) {
        return call.find(name) ? call.scalar(call.real(name, 0)) : call.optional(i);
    };
    const auto number = [&](Value value, float otherwise) -> std::optional<float> {
        if (!value) return otherwise;
        const auto array = graph.known(value);
        return array && array->size() == 1 ? std::optional(array->values<float>()[0]) : std::nullopt;
    };
    const Value low = bound(1, "min"), high = bound(2, "max");
    const std::optional<float> least = number(low, -INFINITY), most = number(high, INFINITY);
    if (least && most && (is_narrow_float(call.type()) || call.type() == DataType::F32))
        return {graph.activation(call[0], {ActivationFunction::LU_BOUNDED_RELU, most, least})};
    const Value raised = low ? graph.arithmetic(Arithmetic::MAX, call[0], low) : call[0];
    return {high ? graph.arithmetic(Arithmetic::MIN, raised, high) : raised};
}

Values import_hard_sigmoid(const Call &call) {
    return {call.graph.activation(
        call[0], {ActivationFunction::HARD_SIGMOID, call.real("alpha", 0.2F), call.real("beta", 0.5F)})};
}

Values import_relu(const Call &call) {
    if (is_data_type_float(call.type())) return {call.graph.activation(call[0], ActivationFunction::RELU)};
    return {call.graph.arithmetic(Arithmetic::MAX, call[0], call.scalar(0, call.type()))};
}

Values import_prelu(const Call &call) {
    Graph &graph = call.graph;
    Shape slopes = call.shape(1);
    // Before opset 7, a vector has one slope for each channel.
    if (call.opset < 7 && slopes.size() == 1 && call.shape().size() > 2) slopes.resize(call.shape().size() - 1, 1);
    const Value below = graph.multiply(graph.arithmetic(Arithmetic::MIN, call[0], call.scalar(0, call.type())),
                                       graph.reshape(call[1], slopes));
    return {graph.add(below, import_relu(call)[0])};
}

Values import_neg(const Call &call) { return {call.graph.multiply(call[0], call.scalar(-1, call.type()))}; }

Values import_abs(const Call &call) {
    if (is_data_type_float(call.type())) return {call.graph.activation(call[0], ActivationFunction::ABS)};
    if (traits_of(call.type()).kind != TypeTraits::Kind::SIGNED) return {call[0]};
    return {call.graph.arithmetic(Arithmetic::MAX, call[0], import_neg(call)[0])};
}

Values import_batch_normalization(const Call &call) {
    return {call.graph.batch_normalisation(call[0], call[3], call[4], call[2], call[1], call.real("epsilon", 1e-5F))};
}

Operator softmax_operator(bool logarithm) {
    const auto import = [logarithm](const Call &call) -> Values {
        Graph &graph = call.graph;
        if (call.opset >= 13) return {graph.softmax(call[0], call.integer("axis", -1), logarithm)};
        // Before that, all the axes from `axis` on count as one.
        const Shape shape = call.shape();
        const auto split = shape.begin() + axis_of(call.integer("axis", 1), shape.size());
        const Value rows = graph.reshape(call[0], {count_of({shape.begin(), split}), count_of({split, shape.end()})});
        return {graph.reshape(graph.softmax(rows, 1, logarithm), shape)};
    };
    return {"axis", import};
}

Values import_cast(const Call &call) {
    return {call.graph.cast(call[0], type_from_onnx(call.integer("to", 0)), ConvertPolicy::WRAP)};
}

Values import_dropout(const Call &call) {
    require(std::ranges::count(call.known(2), 1) == 0, "training mode is not supported");
    return {call[0],
            call.wants_output(1) ? call.graph.broadcast(call.scalar(1, DataType::BOOL), call.shape()) : Value{}};
}

}  // namespace

Operators elementwise_operators() {
    using enum ActivationFunction;
    return {
        {"Add", arithmetic_operator(Arithmetic::ADD)},
        {"Sum", arithmetic_operator(Arithmetic::ADD)},
        {"Sub", arithmetic_operator(Arithmetic::SUBTRACT)},
        {"Mul", arithmetic_operator(Arithmetic::MULTIPLY)},
        {"Div", arithmetic_operator(Arithmetic::DIVIDE)},
        {"Min", arithmetic_operator(Arithmetic::MIN)},
        {"Max", arithmetic_operator(Arithmetic::MAX)},
        {"Neg", {"", import_neg}},
        {"Pow", {"broadcast axis", import_pow}},
        {"Identity", activation_operator(IDENTITY)},
        {"Abs", {"", import_abs}},
        {"Sqrt", activation_operator(SQRT)},
        {"Relu", {"", import_relu}},
        {"LeakyRelu", activation_operator(LEAKY_RELU, 0.01F)},
        {"Elu", activation_operator(ELU, 1)},
        {"Sigmoid", activation_operator(LOGISTIC)},
        {"Tanh", activation_operator(TANH)},
        {"Softplus", activation_operator(SOFT_RELU)},
        {"Swish", activation_operator(SWISH, 1)},
        {"HardSwish", activation_operator(HARD_SWISH)},
        {"Gelu", activation_operator(GELU)},
        {"HardSigmoid", {"alpha beta", import_hard_sigmoid}},
        {"PRelu", {"", import_prelu}},
        {"Clip", {"min max", import_clip}},
        {"BatchNormalization", {"epsilon momentum is_test=1 spatial=1 training_mode=0", import_batch_normalization}},
        {"Softmax", softmax_operator(false)},
        {"LogSoftmax", softmax_operator(true)},
        {"Cast", {"to saturate round_mode", import_cast}},
        {"Dropout", {"ratio seed is_test=1", import_dropout}},
    };
}

}  // namespace arm_like::graph
