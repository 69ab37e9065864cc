#include "src/kernels/layers/Expression.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "src/core/DataTypes.h"

namespace arm_like {
namespace {

std::string float_literal(float value) { return fmt::format("as_float({:#x}u)", std::bit_cast<uint32_t>(value)); }

std::string literal(const HostArray &value) {
    if (is_data_type_float(value.type)) return float_literal(value.values<float>()[0]);
    const uint64_t bits = value.cast(DataType::U64, ConvertPolicy::WRAP).values<uint64_t>()[0];
    if (data_size_from_type(value.type) == 8) return fmt::format("{:#x}ul", bits);
    return fmt::format("({}){:#x}u", traits_of(value.type).opencl, uint32_t(bits));
}

std::string cast_formula(const std::string &x, DataType from, DataType to, ConvertPolicy policy) {
    if (to == DataType::BOOL) return x + " != 0";
    if (is_narrow_float(to)) return fmt::format("{0}_to_float({0}_from_float({1}))", traits_of(to).header, x);
    const bool saturates = !is_data_type_float(to) && (is_data_type_float(from) || policy == ConvertPolicy::SATURATE);
    return fmt::format("convert_{}{}({})", traits_of(to).opencl, saturates ? "_sat" : "", x);
}

DataType result_type(Operation operation, const std::vector<Expression> &operands) {
    if (is_comparison(operation)) return DataType::BOOL;
    if (operation == Operation::DEQUANTIZE) return DataType::F32;
    return operands.at(operation == Operation::QUANTIZE ? 2 : operation == Operation::SELECT).type();
}

Expression converted_by(Operation conversion, const Expression &x, const UniformQuantizationInfo &info, DataType type) {
    return {conversion, {x, Expression::constant(info.scale), Expression::constant(info.offset, type)}};
}

}  // namespace

const char *name_of(Operation operation) {
#define NAME(enumerator, name) , #name
    return std::array{"source",
                      "constant",
                      "total",
                      "cast",
                      "activate",
                      "select",
                      "clamp",
                      "quantize",
                      "dequantize" ARM_LIKE_ARITHMETIC(NAME) ARM_LIKE_BIT_OPERATIONS(NAME) ARM_LIKE_FUNCTIONS(NAME)}
        .at(size_t(operation));
#undef NAME
}

Expression::Expression(Operation operation, const std::vector<Expression> &operands)
    : Expression(Node{operation, result_type(operation, operands), operands}) {}

Expression Expression::total(size_t index, DataType type) { return Expression({Operation::TOTAL, type, {}, index}); }

Expression Expression::source(size_t index, DataType type) { return Expression({Operation::SOURCE, type, {}, index}); }

Expression Expression::real_source(size_t index, const TensorInfo &tensor) {
    Expression stored = source(index, tensor.data_type());
    if (!is_data_type_quantized(stored.type())) return stored;
    return converted_by(Operation::DEQUANTIZE, stored, tensor.quantization_info().uniform(), stored.type());
}

Expression Expression::constant(const HostArray &value) {
    const DataType type = is_data_type_float(value.type) ? DataType::F32 : value.type;
    // A copy, so that the expression does not keep a whole file mapped.
    const HostArray own = is_data_type_float(type)
                              ? HostArray::of({}, value.values<float>())
                              : HostArray::of({}, value.cast(DataType::U64, ConvertPolicy::WRAP).values<uint64_t>());
    return Expression(
        {.operation = Operation::CONSTANT, .type = type, .constant = own.cast(type, ConvertPolicy::WRAP)});
}

Expression Expression::cast(DataType type, ConvertPolicy policy) const {
    return Expression({.operation = Operation::CAST, .type = type, .operands = {*this}, .policy = policy});
}

Expression Expression::activated(const ActivationLayerInfo &activation) const {
    if (!activation.enabled()) return *this;
    return Expression(
        {.operation = Operation::ACTIVATE, .type = type(), .operands = {*this}, .activation = activation});
}

Expression Expression::quantized(const UniformQuantizationInfo &info, DataType type) const {
    return converted_by(Operation::QUANTIZE, *this, info, type);
}

Expression Expression::stored_in(const TensorInfo &tensor) const {
    if (!is_data_type_quantized(tensor.data_type())) return *this;
    const auto [scale, zero] = tensor.quantization_info().uniform();
    if (!std::isnormal(1 / scale)) return quantized({scale, zero}, tensor.data_type());
    return (*this * constant(1 / scale)).quantized({1, zero}, tensor.data_type());
}

Expression Expression::rewritten(const std::function<Expression(const Expression &)> &rewrite) const {
    std::map<const Node *, Expression> rebuilt;
    for (const Expression &step : steps()) {
        Node node = *step._node;
        for (Expression &operand : node.operands) operand = rebuilt.at(operand._node.get());
        rebuilt.emplace(step._node.get(), rewrite(Expression(node)));
    }
    return rebuilt.at(_node.get());
}

Expression Expression::with_sources(std::span<const Expression> replacements) const {
    return rewritten([&](const Expression &step) {
        return step.operation() == Operation::SOURCE ? replacements[step._node->source] : step;
    });
}

std::optional<UniformQuantizationInfo> Expression::quantization() const {
    if (operation() != Operation::QUANTIZE && operation() != Operation::DEQUANTIZE) return {};
    const Node &scale = *operands()[1]._node, &zero = *operands()[2]._node;
    if (scale.operation != Operation::CONSTANT || zero.operation != Operation::CONSTANT) return {};
    return {{scale.constant->values<float>()[0], zero.constant->values<int32_t>()[0]}};
}

bool Expression::is(Operation only) const {
    for (size_t i = 0; const Expression &operand : operands())
        if (operand.operation() != Operation::SOURCE || operand._node->source != i++) return false;
    return operation() == only;
}

bool Expression::reads(size_t index) const {
    return std::ranges::any_of(steps(), [&](const Expression &step) {
        return step.operation() == Operation::SOURCE && step._node->source == index;
    });
}

bool Expression::has_long() const {
    return std::ranges::any_of(steps(), [](const Expression &step) { return data_size_from_type(step.type()) == 8; });
}

std::vector<Expression> Expression::steps() const {
    std::vector<Expression> order;
    std::set<const Node *> seen;
    const auto visit = [&](const auto &self, const Expression &step) -> void {
        if (!seen.insert(step._node.get()).second) return;
        for (const Expression &operand : step.operands()) self(self, operand);
        order.push_back(step);
    };
    visit(visit, *this);
    return order;
}

std::string Expression::name() const {
    std::vector<std::string> names;
    for (const Expression &step : steps()) {
        if (step.operands().empty()) continue;
        std::string &name = names.emplace_back(name_of(step.operation()));
        if (step.operation() == Operation::CAST)
            name += step.policy() == ConvertPolicy::WRAP ? "_wrapping" : "_saturating";
    }
    return names.empty() ? "copy" : fmt::format("{}", fmt::join(names, "_"));
}

std::string Expression::formula(const std::vector<std::string> &variables) const {
    switch (operation()) {
        case Operation::SOURCE: return fmt::format("source{}", _node->source);
        case Operation::TOTAL: return fmt::format("total{}", _node->source);
        case Operation::SELECT: return fmt::format("{} ? {} : {}", variables[0], variables[1], variables[2]);
        case Operation::CLAMP: return fmt::format("fmin(fmax({}, {}), {})", variables[0], variables[1], variables[2]);
        case Operation::QUANTIZE:
            return fmt::format("convert_{}_sat(quantize({}))", traits_of(type()).opencl, fmt::join(variables, ", "));
        case Operation::DEQUANTIZE: return fmt::format("dequantize({})", fmt::join(variables, ", "));
        case Operation::CONSTANT: return literal(*_node->constant);
        case Operation::CAST: return cast_formula(variables[0], operands()[0].type(), type(), policy());
        case Operation::ACTIVATE:
            return fmt::format("activation_{}({}, {}, {})", string_from_activation_func(activation().activation()),
                               variables[0], float_literal(activation().a()), float_literal(activation().b()));
        default: break;
    }
    if (variables.size() == 1) return fmt::format("{}({})", name_of(operation()), variables[0]);
    const TypeTraits::Kind kind = traits_of(operands().back().type()).kind;
    if (kind == TypeTraits::Kind::FLOAT)
        return fmt::format("real_{}({})", name_of(operation()), fmt::join(variables, ", "));
    return fmt::format("integer_{}({}, {})", name_of(operation()), kind == TypeTraits::Kind::SIGNED,
                       fmt::join(variables, ", "));
}

std::string Expression::code() const {
    const std::vector<Expression> order = steps();
    const auto variable = [&](const Expression &step) {
        return 't' + std::to_string(std::ranges::find(order, step._node, &Expression::_node) - order.begin());
    };
    std::string text;
    std::vector<std::string> operands;
    for (const Expression &step : order) {
        operands.clear();
        std::ranges::transform(step.operands(), std::back_inserter(operands), variable);
        fmt::format_to(std::back_inserter(text), "const {} {} = {}; ", traits_of(step.type()).opencl, variable(step),
                       step.formula(operands));
    }
    return text.append("return ").append(variable(*this)).append(";");
}

}  // namespace arm_like
