#include "src/graph/Shapes.h"

#include <numeric>

#include "src/core/Arithmetic.h"

namespace arm_like::graph {

void require_reasonable(const Shape &shape) {
    require(shape.size() <= 32, "a shape has {} axes", shape.size());
    double extent = 1;
    for (const int64_t size : shape) extent *= std::max(1., double(size));
    require(extent <= 0x1p40, "the shape {} is beyond the limit of 2^40 elements", shape);
}

size_t axis_of(int64_t axis, size_t rank) {
    require(axis >= -int64_t(rank) && axis < int64_t(rank), "a tensor with {} axes has no axis {}", rank, axis);
    return axis < 0 ? axis + rank : axis;
}

Shape all_axes(size_t rank) {
    Shape axes(rank);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

Shape inverse_order(const Shape &order) {
    Shape inverse(order.size());
    for (size_t axis = 0; axis < order.size(); ++axis) inverse[order[axis]] = axis;
    return inverse;
}

Shape broadcast_shape(const Shape &a, const Shape &b) {
    if (a.size() < b.size()) return broadcast_shape(b, a);
    Shape shape = a;
    auto size = shape.end() - b.size();
    for (const int64_t other : b) {
        require(*size == other || *size == 1 || other == 1, "the shapes {} and {} cannot be broadcast", a, b);
        if (other != 1) *size = other;
        ++size;
    }
    return shape;
}

bool same_strides(const Shape &shape, const Shape &a, const Shape &b) {
    return broadcast_strides(shape, a, shape) == broadcast_strides(shape, b, shape);
}

Shape broadcast_strides(const Shape &shape, const Shape &strides, const Shape &to) {
    Shape repeating(to.size() - shape.size());
    for (size_t axis = 0; axis < shape.size(); ++axis) repeating.push_back(shape[axis] == 1 ? 0 : strides[axis]);
    return repeating;
}

std::optional<Shape> reshaped_strides(const Shape &shape, const Shape &strides, const Shape &to) {
    // From the fastest axis on, the source is a series of evenly spaced runs. Each new axis must divide one.
    Shape result(to.size(), 1);
    size_t next = shape.size();
    int64_t left = 1, step = 1;
    for (size_t axis = to.size(); axis-- > 0;) {
        while (left % to[axis] != 0) {
            if (shape[--next] == 1) continue;
            if (left == 1) step = strides[next];
            if (strides[next] != step * left) return std::nullopt;
            left *= shape[next];
        }
        result[axis] = step;
        step *= to[axis];
        left /= to[axis];
    }
    return result;
}

Order reading_order(size_t rank) {
    Order order(rank);
    std::iota(order.rbegin(), order.rend(), 0);
    return order;
}

Order volume_order(size_t rank, DataLayout layout) {
    require(rank >= 3 && rank <= 5, "a tensor has {} axes, but needs a batch, channels and one to three more", rank);
    const int x = int(rank) - 1, y = rank > 3 ? x - 1 : -1, z = rank > 4 ? x - 2 : -1;
    return layout == DataLayout::NDHWC ? Order{1, x, y, z, 0} : Order{x, y, z, 1, 0};
}

TensorInfo info_in(const Order &order, const Shape &shape, const Shape &strides, DataType type, int64_t offset,
                   DataLayout layout) {
    const size_t element = data_size_from_type(type);
    TensorShape sizes(1);
    Strides steps;
    size_t last = offset;
    for (size_t d = 0; d < order.size(); ++d) {
        const bool unit = order[d] < 0;
        sizes.set(d, unit ? 1 : shape[order[d]]);
        steps.set(d, checked_product(unit ? 1 : strides[order[d]], element));
        last += checked_product(sizes[d] - 1, steps[d]) / element;
    }
    TensorInfo info;
    info.init(sizes, 1, type, steps, offset * element, checked_product(last + 1, element));
    return info.set_data_layout(layout);
}

TensorInfo packed_volume(const Shape &shape, DataType type, DataLayout layout) {
    return info_in(volume_order(shape.size(), layout), shape, packed_strides(shape, layout == DataLayout::NDHWC), type,
                   0, layout);
}

}  // namespace arm_like::graph
