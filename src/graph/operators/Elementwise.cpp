// The graph's operators that keep the shape, or broadcast it. On constants they are folded.
#include "src/graph/Folding.h"
#include "src/graph/Program.h"

namespace arm_like::graph {

Value Graph::activation(Value x, const ActivationLayerInfo &info) {
    if (info.activation() == ActivationFunction::IDENTITY) return x;
    if (known(x) && is_folded(info.activation()))
        return _program->add_folded(shape(x), [&] { return activated(*known(x), info); });
    return _program->emit(op::Map{"activate", info}, {x}, shape(x), _program->common_float_type({x}));
}

Value Graph::arithmetic(Arithmetic operation, Value a, Value b) {
    const Shape result = broadcast_shape(shape(a), shape(b));
    if (known(a) && known(b))
        return _program->add_folded(result, [&] { return combined(operation, *known(a), *known(b)); });
    // With the constant second, fusion has one pattern to look for.
    if (known(a) && (operation == Arithmetic::ADD || operation == Arithmetic::MULTIPLY)) std::swap(a, b);
    return _program->emit(op::Map{op::Map::arithmetic.at(static_cast<size_t>(operation))}, {a, b}, result,
                          _program->common_float_type({a, b}));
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
                          _program->common_float_type({x}));
}

Value Graph::cast(Value x, DataType type) {
    require(type != DataType::UNKNOWN, "a cast needs the data type to cast to");
    if (data_type(x) == type) return x;
    if (known(x)) return _program->add_folded(shape(x), [&] { return converted(*known(x), type); });
    return _program->emit(op::Map{"cast_saturating"}, {x}, shape(x), type);
}

}  // namespace arm_like::graph
