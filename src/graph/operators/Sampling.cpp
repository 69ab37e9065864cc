// Resizing and warping. Nearest and linear resizing on the usual grids have a kernel of their own. All else is a
// weighted sum of *taps*, the inputs around a position, whose indices and weights are tensors.
#include <cmath>
#include <numeric>

#include "src/graph/Program.h"

namespace arm_like::graph {
namespace {

using Sampling = ResizeInfo::Sampling;
using Fraction = std::pair<int64_t, int64_t>;

Resampling::Axis resized_axis(int64_t inputs, int64_t outputs, Fraction scale, const ResizeInfo &info) {
    auto [up, down] = scale;
    if (inputs == outputs && up == down) return {};
    if (info.grid == ResizeInfo::Grid::CORNERS) {
        if (outputs == 1) return {};
        up = outputs - 1, down = inputs - 1;
    }
    // In halves of an input, so that the shifts that round are whole.
    Resampling::Axis axis{2 * down, info.grid == ResizeInfo::Grid::CENTRES ? down - up : 0, 2 * up,
                          info.sampling == Sampling::LINEAR};
    axis.shift += std::array<int64_t, 5>{0, 0, 2 * up - 1, up - 1, up}.at(static_cast<size_t>(info.sampling));
    return axis;
}

/// Arithmetic of a graph's floats, as formulas.
struct Formula {
    Formula with(Arithmetic operation, Value other) const {
        return {graph, graph->arithmetic(operation, value, other)};
    }
    Formula with(Arithmetic operation, double number) const { return with(operation, constant(number)); }
    Formula operator+(auto other) const { return with(Arithmetic::ADD, other); }
    Formula operator-(auto other) const { return with(Arithmetic::SUBTRACT, other); }
    Formula operator*(auto other) const { return with(Arithmetic::MULTIPLY, other); }
    Formula of(Function function) const { return {graph, graph->function(function, value)}; }
    Formula abs() const { return {graph, graph->activation(value, ActivationFunction::ABS)}; }
    Formula clamped(double low, double high) const { return with(Arithmetic::MAX, low).with(Arithmetic::MIN, high); }
    Value constant(double number) const { return graph->constant({{}, DataType::F32, {number}}); }
    operator Value() const { return value; }

    Graph *graph;
    Value value;
};

/// The weight of a tap at this signed distance. `a` is the coefficient of the cubic.
Formula tap_weight(const Formula &distance, bool cubic, double a) {
    const Formula d = distance.abs().with(Arithmetic::MIN, cubic ? 2. : 1.);
    if (!cubic) return d * -1. + 1.;
    Graph &graph = *d.graph;
    const Formula near = (d * (a + 2) - (a + 3)) * d * d + 1., far = (((d - 5.) * d + 8.) * d - 4.) * a;
    return {&graph, graph.select(graph.compare(Comparison::LESS_EQUAL, d, d.constant(1)), near, far)};
}

/// `indices` and `weights` have the taps as one more axis, their first.
Value emit_interpolation(Program &program, Value x, const Shape &axes, std::vector<Value> indices, Value weights,
                         const Shape &shape) {
    op::Indexed indexed{all_axes(shape.size()), axes, op::Indexed::Kind::INTERPOLATE};
    for (const int64_t axis : axes) indexed.sources[axis] = -1;
    indices.insert(indices.begin(), {x, weights});
    return program.emit(indexed, indices, shape, program.common_float_type({x}));
}

/// Where each output lies along one axis of the source.
std::vector<double> positions_of(int64_t inputs, int64_t outputs, Fraction scale, const ResizeInfo &info, size_t axis) {
    require(outputs <= 1 << 20, "an axis of {} is too long for this way to resize", outputs);
    const double up = scale.first, down = scale.second;
    const auto [start, end] = info.region.empty() ? std::pair(0., 1.) : info.region[axis];
    std::vector<double> positions(outputs);
    for (int64_t x = 0; x < outputs; ++x) {
        const double centred = (x + 0.5) * down / up - 0.5;
        const double share = outputs > 1 ? double(x) / double(outputs - 1) : info.region.empty() ? 0 : 0.5;
        positions[x] = std::array{centred, x * down / up, (start + share * (end - start)) * double(inputs - 1),
                                  centred + (inputs - outputs * down / up) / 2}
                           .at(size_t(info.grid));
    }
    return positions;
}

Value resized_along(Graph &graph, Program &program, Value x, size_t axis, const std::vector<double> &positions,
                    double scale, const ResizeInfo &info) {
    Shape shape = graph.shape(x), along(shape.size() + 1, 1);
    const auto last = double(shape[axis] - 1);
    along[1 + axis] = shape[axis] = std::ssize(positions);
    const Formula position{&graph, graph.constant({along, DataType::F64, positions})};
    const auto as_indices = [&](const Formula &taps) { return graph.cast(taps.clamped(0, last), DataType::S32); };
    const bool cubic = info.sampling == Sampling::CUBIC;
    if (!cubic && info.sampling != Sampling::LINEAR) {
        const bool up = info.sampling == Sampling::CEIL || info.sampling == Sampling::HALF_DOWN;
        const double half = info.sampling >= Sampling::HALF_DOWN ? (up ? -0.5 : 0.5) : 0;
        const Value nearest = as_indices((position + half).of(up ? Function::CEIL : Function::FLOOR));
        return graph.gather(x, graph.reshape(nearest, {shape[axis]}), axis);
    }

    // Antialiasing stretches the filter over all the inputs that an output stands for.
    const double narrowing = info.antialias ? std::min(scale, 1.) : 1;
    require(narrowing >= 0x1p-16, "a scale of {} is too small for antialiasing", scale);
    const auto reach = int64_t(std::ceil((cubic ? 2 : 1) / narrowing));
    std::vector<double> offsets(2 * reach);
    std::iota(offsets.begin(), offsets.end(), double(1 - reach));
    Shape along_taps(along.size(), 1);
    along_taps[0] = 2 * reach;
    const Formula taps = position.of(Function::FLOOR) + graph.constant({along_taps, DataType::F64, offsets});
    Formula weights = tap_weight((taps - position) * narrowing, cubic, info.cubic_coefficient);
    if (info.exclude_outside)
        weights.value =
            graph.select(graph.compare(Comparison::EQUAL, taps, taps.clamped(0, last)), weights, taps.constant(0));
    if (info.exclude_outside || narrowing < 1)
        weights =
            weights.with(Arithmetic::DIVIDE, graph.reduce(Statistic::SUM, graph.cast(weights, DataType::F32), {0}));
    return emit_interpolation(program, x, {int64_t(axis)}, {as_indices(taps)}, graph.cast(weights, DataType::F32),
                              shape);
}

/// Gives the fill to the outputs whose positions along an axis lie beyond its `inputs`.
Value filled_outside(Graph &graph, Value x, size_t axis, const std::vector<double> &positions, int64_t inputs,
                     float fill) {
    std::vector<double> outside = positions;
    for (double &place : outside) place = place < 0 || place > double(inputs - 1);
    if (std::ranges::count(outside, 1) == 0) return x;
    Shape along(graph.shape(x).size() - axis, 1);
    along[0] = std::ssize(positions);
    return graph.select(graph.constant({along, DataType::BOOL, outside}), graph.constant({{}, DataType::F32, {fill}}),
                        x);
}

/// The index within an axis of `size` that a tap of GridSample reads.
Formula tap_inside(const Formula &tap, double size, const GridSampleInfo &info) {
    if (info.outside == GridSampleInfo::Outside::ZEROS) return tap;
    if (info.outside == GridSampleInfo::Outside::EDGE || size == 1) return tap.clamped(0, size - 1);
    const double low = info.align_corners ? 0 : -0.5, span = size - 1 - 2 * low;
    return ((tap - low).with(Arithmetic::MODULO, 2 * span) - span).abs() * -1. + (low + span);
}

}  // namespace

Value Graph::resize(Value x, const Shape &to, const ResizeInfo &info) {
    const Shape from = shape(x);
    require(to.size() == from.size() && (info.scales.empty() || info.scales.size() == from.size()),
            "the input is {}, and needs a new size, and a scale if any, for each axis", from);
    require(info.region.empty() || (info.region.size() == from.size() && info.grid == ResizeInfo::Grid::CORNERS),
            "a region needs the grid CORNERS, and a start and an end for each axis of {}", from);
    require_reasonable(to);
    if (count_of(to) == 0) return constant({to, data_type(x), {}});
    require(count_of(from) > 0, "an operand has no elements, but the result is {}", to);
    std::vector<Fraction> scales = info.scales;
    for (size_t i = 0; i < from.size(); ++i) {
        const auto [up, down] = info.scales.empty() ? scales.emplace_back(to[i], from[i]) : scales[i];
        require(std::min(up, down) > 0 && double(up) + double(down) * double(to[i] + 1) < 0x1p58,
                "a scale of {} / {} is out of range", up, down);
    }

    if (info.sampling != Sampling::CUBIC && info.grid != ResizeInfo::Grid::SYMMETRIC && !info.antialias &&
        info.region.empty() && (is_data_type_float(data_type(x)) || is_byte(data_type(x)))) {
        op::Resample resample{{}, Border::REPLICATE, 0};
        for (size_t i = 0; i < from.size(); ++i) resample.axes.push_back(resized_axis(from[i], to[i], scales[i], info));
        const auto keeps = [](const Resampling::Axis &axis) { return axis.scale == axis.divisor && axis.shift == 0; };
        if (to == from && std::ranges::all_of(resample.axes, keeps)) return x;
        return _program->emit_in_same_type(resample, x, to);
    }
    for (size_t i = 0; i < from.size(); ++i) {
        const auto [up, down] = scales[i];
        if (from[i] == to[i] && up == down && (info.region.empty() || info.region[i] == std::pair(0., 1.))) continue;
        const std::vector<double> positions = positions_of(from[i], to[i], scales[i], info, i);
        x = resized_along(*this, *_program, x, i, positions, double(up) / double(down), info);
        if (!info.region.empty()) x = filled_outside(*this, x, i, positions, from[i], info.fill);
    }
    return x;
}

Value Graph::grid_sample(Value x, Value grid, const GridSampleInfo &info) {
    const Shape from = shape(x), points = shape(grid);
    const int64_t space = std::ssize(from) - 2;
    require(space >= 1 && space <= 3 && points.size() == from.size() && points[0] == from[0] && points.back() == space,
            "the input is {} and the grid is {}, but they must be [N, C, sizes...] and [N, sizes..., coordinates]",
            from, points);
    Shape to = from, axes, per_point{1, from[0], 1};
    std::copy(points.begin() + 1, points.end() - 1, to.begin() + 2);
    per_point.insert(per_point.end(), to.begin() + 2, to.end());
    const int64_t side = std::array{1, 2, 4}.at(size_t(info.sampling));
    Shape along_taps(per_point.size(), 1);
    along_taps[0] = count_of(Shape(space, side));

    std::vector<Value> indices;
    Formula weights{this, constant({along_taps, DataType::F32, std::vector<double>(along_taps[0], 1)})};
    for (int64_t i = 0, period = 1; i < space; ++i, period *= side) {
        const auto size = double(from[axes.emplace_back(space + 1 - i)]);
        Shape offsets = all_axes(along_taps[0]);
        for (int64_t &tap : offsets) tap = tap / period % side - (side - 1) / 2;
        // The indices and the weights each work out the position for themselves, so that each is one launch.
        const auto position_and_tap = [&] {
            const Formula given{this, cast(reshape(slice(grid, -1, i, 1), per_point), DataType::F32)};
            const Formula position = (given + 1.) * (size - info.align_corners) * 0.5 - (info.align_corners ? 0 : 0.5);
            return std::pair(position, position.of(side == 1 ? Function::ROUND : Function::FLOOR) +
                                           constant(Array::of(along_taps, offsets)));
        };
        indices.push_back(cast(tap_inside(position_and_tap().second, size, info), DataType::S32));
        const auto [position, tap] = position_and_tap();
        if (side > 1) weights = weights * tap_weight(tap - position, side == 4, -0.75);
    }
    return emit_interpolation(*_program, x, axes, indices, weights, to);
}

}  // namespace arm_like::graph
