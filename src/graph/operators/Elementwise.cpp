// The graph's operators that keep the shape, or broadcast it. On constants they are folded.
#include "src/graph/Folding.h"
#include "src/graph/Program.h"

namespace arm_like::graph {
namespace {

/// A float may meet a constant that its own type cannot hold: a scale need not fit F16 for the products to.
Value as_operand(Program &program, Value value, DataType type) {
    const Tensor operand = program[value];
    if (is_data_type_float(type) ? is_data_type_float(operand.type) : operand.type == type) return value;
    require(operand.constant != nullptr, "the operands are {} and {}, but their types must agree",
            string_from_data_type(type), string_from_data_type(operand.type));
    return program.add_folded(operand.shape, [&] {
        return is_data_type_float(type) ? operand.constant->cast(DataType::F64) : operand.constant->converted(type);
    });
}

/// Adds or folds an operation whose result is of `type`, whichever float type its operands have.
Value apply(Program &program, Operation operation, std::vector<Value> operands, DataType type) {
    Shape shape;
    std::vector<Array> constants;
    std::vector<Expression> sources;
    for (Value &operand : operands) {
        operand = as_operand(program, operand, type);
        shape = broadcast_shape(shape, program[operand].shape);
        if (program[operand].constant) constants.push_back(*program[operand].constant);
        sources.push_back(Expression::source(sources.size(), on_device(type)));
    }
    if (constants.size() == operands.size())
        return program.add_folded(shape, [&] { return combined(operation, constants, type); });
    return program.emit(op::Map{{operation, sources}}, operands, shape, type);
}

}  // namespace

Value Graph::activation(Value x, const ActivationLayerInfo &info) {
    if (info.activation() == ActivationFunction::IDENTITY) return x;
    const DataType type = _program->common_float_type({x});
    if (known(x)) return _program->add_folded(shape(x), [&] { return activated(*known(x), info); });
    return _program->emit(op::Map{Expression::source(0, type).activated(info)}, {x}, shape(x), type);
}

Value Graph::arithmetic(Arithmetic operation, Value a, Value b) {
    using enum Operation;
    const DataType type = _program->common_type({a, b});
    require(type != DataType::BOOL, "the operands are BOOL, which has no arithmetic");
    const auto exponent = operation == Arithmetic::POWER && shape(b).size() <= shape(a).size() ? known(b) : nullptr;
    if (exponent && exponent->size() == 1 && exponent->values<double>()[0] == 2 && data_type(a) == type)
        return multiply(a, a);
    // With the constant second, fusion has one pattern to look for.
    if (known(a) && (operation == Arithmetic::ADD || operation == Arithmetic::MULTIPLY)) std::swap(a, b);
    return apply(*_program, std::array{ADD, SUBTRACT, MULTIPLY, DIVIDE, MIN, MAX, POWER}.at(size_t(operation)), {a, b},
                 type);
}

Value Graph::batch_normalisation(Value x, Value mean, Value variance, Value beta, Value gamma, float epsilon) {
    Shape along_channels = shape(x);
    require(along_channels.size() >= 2, "the input is {}, which has no channel axis", along_channels);
    along_channels.erase(along_channels.begin());
    std::fill(along_channels.begin() + 1, along_channels.end(), 1);
    // The scale and the shift are F32, since epsilon is below F16's range.
    for (Value *parameter : {&mean, &variance, &beta, &gamma}) {
        require(shape(*parameter) == Shape{along_channels[0]}, "a parameter is {}, but there are {} channels",
                shape(*parameter), along_channels[0]);
        *parameter = cast(*parameter, DataType::F32);
    }
    const Value deviation =
        activation(activation(variance, {ActivationFunction::LINEAR, 1, epsilon}), ActivationFunction::SQRT);
    const Value scale = arithmetic(Arithmetic::DIVIDE, gamma, deviation);
    const Value shift = reshape(arithmetic(Arithmetic::SUBTRACT, beta, multiply(mean, scale)), along_channels);
    const DataType type = _program->common_float_type({x});
    const Value scaled =
        apply(*_program, Operation::MULTIPLY, {x, reshape(scale, along_channels)}, known(x) ? DataType::F32 : type);
    return apply(*_program, Operation::ADD, {scaled, shift}, type);
}

Value Graph::softmax(Value x, int64_t axis, bool logarithm) {
    return _program->emit(op::Softmax{axis_of(axis, shape(x).size()), logarithm}, {x}, shape(x),
                          _program->common_float_type({x}));
}

Value Graph::cast(Value x, DataType type, ConvertPolicy policy) {
    require(type != DataType::UNKNOWN, "a cast needs the data type to cast to");
    if (!known(x)) type = on_device(type);
    if (data_type(x) == type) return x;
    if (known(x)) return _program->add_folded(shape(x), [&] { return known(x)->cast(type, policy); });
    return _program->emit(op::Map{Expression::source(0, data_type(x)).cast(type, policy)}, {x}, shape(x), type);
}

}  // namespace arm_like::graph
