#include "src/graph/onnx/Call.h"

#include <cmath>

namespace arm_like::graph {
namespace {

constexpr int64_t max_list_length = 1 << 18;

/// Slices say "to the end" with the largest integers. Nearer ones mean the same, and their sums cannot wrap.
int64_t bounded_integer(double value) {
    constexpr double limit = 0x1p50;
    return int64_t(value < limit ? std::max(value, -limit) : limit);
}

}  // namespace

Value Call::operator[](size_t i) const {
    require(bool(optional(i)), "its input {} is missing", i);
    return inputs[i];
}

std::vector<double> Call::known(size_t i) const {
    if (!optional(i)) return {};
    const auto array = graph.known(inputs[i]);
    require(array != nullptr, "its input \"{}\" must be a constant", node.inputs[i]);
    require(array->size() <= max_list_length, "its input \"{}\" lists over {} numbers", node.inputs[i],
            max_list_length);
    return array->values<double>();
}

double Call::only_number(size_t i) const {
    const Shape sizes = shape(i);
    require(count_of(sizes) == 1, "its input \"{}\" is {}, but must be one number", node.inputs[i], sizes);
    return known(i)[0];
}

int64_t Call::only_integer(size_t i) const { return bounded_integer(only_number(i)); }

Value Call::coordinates(const Shape &of, size_t axis) const {
    // From two short lists, so that the graph's limit on what it computes holds for a long one.
    const int64_t size = of.at(axis), side = 1 + int64_t(std::sqrt(std::max<int64_t>(size, 0)));
    require(size >= 0 && size <= 1 << 30, "an axis of {} elements cannot be numbered", size);
    const Value counts = graph.constant(Array::of({side}, all_axes(side)).cast(DataType::S32));
    const Value table =
        graph.add(graph.multiply(graph.reshape(counts, {side, 1}), scalar(double(side), DataType::S32)), counts);
    Shape along(of.size() - axis, 1);
    along[0] = size;
    return graph.reshape(graph.slice(graph.reshape(table, {side * side}), 0, 0, size), along);
}

Shape Call::listed_axes(size_t input) const {
    Shape axes = integers("axes", input);
    for (int64_t &axis : axes) axis = axis_of(axis, shape().size());
    return axes.empty() ? all_axes(shape().size()) : axes;
}

const proto::Attribute *Call::find(std::string_view name) const {
    const auto found = std::ranges::find(node.attributes, name, &proto::Attribute::name);
    return found == node.attributes.end() ? nullptr : &*found;
}

int64_t Call::integer(std::string_view name, int64_t otherwise) const {
    return find(name) ? bounded_integer(double(find(name)->integer)) : otherwise;
}

float Call::real(std::string_view name, float otherwise) const { return find(name) ? find(name)->real : otherwise; }

std::string Call::text(std::string_view name, const std::string &otherwise) const {
    return find(name) ? std::string(find(name)->text.value_or("")) : otherwise;
}

Shape Call::integers(std::string_view name, const Shape &otherwise) const {
    if (!find(name)) return otherwise;
    Shape list = find(name)->integers;
    for (int64_t &value : list) value = bounded_integer(double(value));
    return list;
}

Shape Call::integers(std::string_view name, size_t input) const {
    Shape list;
    for (const double value : known(input)) list.push_back(bounded_integer(value));
    return integers(name, list);
}

}  // namespace arm_like::graph
