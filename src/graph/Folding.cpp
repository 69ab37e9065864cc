#include "src/graph/Folding.h"

#include <cmath>

#include "src/core/Require.h"
#include "src/graph/Shapes.h"

namespace arm_like::graph {
namespace {

/// Calls `visit` with the offset of each element, in reading order.
template <typename Visit>
void for_each_offset(const Shape &shape, const Shape &strides, int64_t offset, const Visit &visit) {
    Shape place(shape.size());
    for (int64_t left = count_of(shape); left > 0; --left) {
        visit(offset);
        for (size_t axis = shape.size(); axis-- > 0;) {
            offset += strides[axis];
            if (++place[axis] < shape[axis]) break;
            offset -= std::exchange(place[axis], 0) * strides[axis];
        }
    }
}

double computed(Arithmetic operation, double a, double b, bool whole) {
    switch (operation) {
        case Arithmetic::ADD: return a + b;
        case Arithmetic::SUBTRACT: return a - b;
        case Arithmetic::MULTIPLY: return a * b;
        case Arithmetic::DIVIDE:
            require(!whole || b != 0, "an integer is divided by zero");
            return whole ? std::trunc(a / b) : a / b;
        case Arithmetic::POWER: return whole ? std::trunc(std::pow(a, b)) : std::pow(a, b);
        case Arithmetic::MIN: return std::isnan(b) ? b : std::min(a, b);
        default: return std::isnan(b) ? b : std::max(a, b);
    }
}

Shape repeating_strides(const Array &array, const Shape &to) {
    return broadcast_strides(array.shape, packed_strides(array.shape), to);
}

}  // namespace

Array gathered(const Array &array, const Shape &shape, const Shape &strides, int64_t offset) {
    Array result{shape, array.type};
    result.values.reserve(count_of(shape));
    for_each_offset(shape, strides, offset, [&](int64_t at) { result.values.push_back(array.values[at]); });
    return result;
}

Array combined(Arithmetic operation, const Array &a, const Array &b) {
    const Shape shape = broadcast_shape(a.shape, b.shape);
    Array result = gathered(a, shape, repeating_strides(a, shape));
    if (!is_float(a.type)) result.type = b.type;
    auto value = result.values.begin();
    for_each_offset(shape, repeating_strides(b, shape), 0, [&](int64_t at) {
        *value = computed(operation, *value, b.values[at], !is_float(result.type));
        ++value;
    });
    return result;
}

Array joined(const std::vector<const Array *> &parts, size_t axis, const Shape &shape) {
    Array result{shape, parts.front()->type, std::vector<double>(count_of(shape))};
    const Shape strides = packed_strides(shape);
    int64_t start = 0;
    for (const Array *part : parts) {
        auto value = part->values.begin();
        for_each_offset(part->shape, strides, start * strides[axis], [&](int64_t at) { result.values[at] = *value++; });
        start += part->shape[axis];
    }
    return result;
}

Array converted(Array array, DataType type) {
    array.type = type;
    if (type == DataType::F32) return array;
    const double low = type == DataType::S32 ? -0x1p63 : 0;
    const double high = type == DataType::S32 ? 0x1p63 : type == DataType::U32 ? UINT32_MAX : UINT8_MAX;
    for (double &x : array.values)
        x = type == DataType::F16 ? float(half(float(x))) : std::isnan(x) ? 0 : std::clamp(std::trunc(x), low, high);
    return array;
}

bool is_folded(ActivationFunction function) {
    using enum ActivationFunction;
    return function == LINEAR || function == SQRT || function == SQUARE || function == ABS;
}

Array activated(Array array, const ActivationLayerInfo &info) {
    for (double &x : array.values) {
        switch (info.activation()) {
            case ActivationFunction::SQRT: x = std::sqrt(x); break;
            case ActivationFunction::SQUARE: x *= x; break;
            case ActivationFunction::ABS: x = std::abs(x); break;
            default: x = info.a() * x + info.b();
        }
    }
    return array;
}

}  // namespace arm_like::graph
