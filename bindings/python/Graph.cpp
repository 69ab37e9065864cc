#include "bindings/python/Graph.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/map.h>

namespace arm_like::python {
namespace {

using graph::Graph;
using graph::Shape;
using graph::Value;

/// How Python sees a parameter of Graph: values may be arrays or numbers, and types and modes have names.
template <typename T>
struct Parameter {
    using Given = T;
    static const T &take(const GraphHandle &, const T &given) { return given; }
};

template <>
struct Parameter<Value> {
    using Given = nb::handle;
    static Value take(const GraphHandle &handle, nb::handle given) { return handle.take(given); }
};

template <>
struct Parameter<std::vector<Value>> {
    using Given = std::vector<nb::object>;
    static std::vector<Value> take(const GraphHandle &handle, const Given &given) {
        std::vector<Value> values;
        for (const nb::handle one : given) values.push_back(handle.take(one));
        return values;
    }
};

template <>
struct Parameter<PaddingMode> {
    using Given = std::string;
    static PaddingMode take(const GraphHandle &, const std::string &name) {
        using enum PaddingMode;
        return named<PaddingMode>({{"constant", CONSTANT},
                                   {"reflect", REFLECT},
                                   {"symmetric", SYMMETRIC},
                                   {"replicate", REPLICATE},
                                   {"circular", WRAP}},
                                  name, "mode");
    }
};

template <typename... Types>
auto forwarded(Value (Graph::*call)(Types...)) {
    return [call](const GraphHandle &handle, const typename Parameter<std::decay_t<Types>>::Given &...given) {
        return handle.give((*handle.graph.*call)(Parameter<std::decay_t<Types>>::take(handle, given)...));
    };
}

GraphValue interpolate(const GraphHandle &handle, nb::handle input, const Shape &size, const std::string &mode,
                       bool align_corners) {
    using enum graph::ResizeInfo::Grid;
    using enum graph::ResizeInfo::Sampling;
    const graph::ResizeInfo linear{align_corners ? CORNERS : CENTRES, LINEAR};
    const auto info = named<graph::ResizeInfo>({{"nearest", {ORIGINS, FLOOR}},
                                                {"nearest-exact", {CENTRES, HALF_UP}},
                                                {"linear", linear},
                                                {"bilinear", linear},
                                                {"trilinear", linear},
                                                {"bicubic", {linear.grid, CUBIC}}},
                                               mode, "mode");
    const Value x = handle.take(input);
    Shape shape = handle.graph->shape(x);
    if (size.size() + 2 != shape.size()) throw Error(fmt::format("size is {}, but the input is {}", size, shape));
    std::ranges::copy(size, shape.begin() + 2);
    return handle.give(handle.graph->resize(x, shape, info));
}

GraphValue grid_sample(const GraphHandle &handle, nb::handle input, nb::handle grid, const std::string &mode,
                       const std::string &padding_mode, bool align_corners) {
    using Info = graph::GridSampleInfo;
    using enum Info::Sampling;
    using enum Info::Outside;
    const Info info{
        named<Info::Sampling>({{"nearest", NEAREST}, {"bilinear", LINEAR}, {"bicubic", CUBIC}}, mode, "mode"),
        named<Info::Outside>({{"zeros", ZEROS}, {"border", EDGE}, {"reflection", MIRROR}}, padding_mode,
                             "padding_mode"),
        align_corners};
    return forwarded(&Graph::grid_sample)(handle, input, grid, info);
}

GraphValue attention(const GraphHandle &handle, nb::handle query, nb::handle key, nb::handle value, nb::handle mask,
                     bool is_causal, std::optional<float> scale) {
    const graph::AttentionInfo info{scale, is_causal ? std::optional<int64_t>(0) : std::nullopt};
    return forwarded(&Graph::attention)(handle, query, key, value, mask, info);
}

/// PyTorch has the axis before the indices.
auto indexing(Value (Graph::*call)(Value, Value, int64_t)) {
    return [call](const GraphHandle &handle, nb::handle input, int64_t dim, nb::handle index) {
        return forwarded(call)(handle, input, index, dim);
    };
}

}  // namespace

Value GraphHandle::take(nb::handle object) const {
    if (object.is_none()) return {};
    if (!nb::isinstance<GraphValue>(object)) return graph->constant(copy_to_host(as_operand(object, "an operand")));
    const auto &given = nb::cast<const GraphValue &>(object);
    if (given.graph != graph) throw Error("the value belongs to another graph");
    return given.value;
}

void bind_graph(nb::module_ &module) {
    nb::class_<GraphValue> value_class(module, "Value", "A tensor of a Graph.");
    value_class.def_prop_ro("shape", [](const GraphValue &x) { return as_tuple(x.graph->shape(x.value)); })
        .def_prop_ro("dtype", [](const GraphValue &x) { return name_of(x.graph->data_type(x.value)); });

    nb::class_<GraphHandle> graph_class(module, "Graph",
                                        "The operators that a Function is made of. An operand is a Value, or else an "
                                        "array or a number, which is copied as a constant.");
    bind_layers(graph_class);
    bind_elementwise(graph_class, value_class);
    bind_reductions(graph_class);
    graph_class
        .def(
            "constant", [](const GraphHandle &handle, nb::handle array) { return handle.give(handle.take(array)); },
            "array"_a)
        .def(
            "cast",
            [](const GraphHandle &handle, nb::handle input, nb::handle type) {
                return handle.give(handle.graph->cast(handle.take(input), as_type(type)));
            },
            "input"_a, "dtype"_a)
        .def(
            "set_float_type",
            [](const GraphHandle &handle, nb::handle type) { handle.graph->set_float_type(as_type(type), true); },
            "dtype"_a, "Computes in this type where that is safe. Inputs and results keep theirs.")
        .def("linear", forwarded(&Graph::fully_connected), "input"_a, "weight"_a, "bias"_a.none() = nb::none(),
             "fast_math"_a = false)
        .def(
            "batch_norm",
            [](const GraphHandle &handle, nb::handle input, nb::handle mean, nb::handle variance, nb::handle weight,
               nb::handle bias, float eps) {
                return forwarded(&Graph::batch_normalisation)(handle, input, mean, variance, bias, weight, eps);
            },
            "input"_a, "running_mean"_a, "running_var"_a, "weight"_a, "bias"_a, "eps"_a = 1e-5)
        .def("matmul", forwarded(&Graph::matmul), "input"_a, "other"_a, "fast_math"_a = false)
        .def("scaled_dot_product_attention", attention, "query"_a, "key"_a, "value"_a,
             "attn_mask"_a.none() = nb::none(), nb::kw_only(), "is_causal"_a = false, "scale"_a = nb::none())
        .def("quantize", forwarded(&Graph::quantize), "input"_a, "scale"_a, "zero_point"_a)
        .def("dequantize", forwarded(&Graph::dequantize), "input"_a, "scale"_a, "zero_point"_a.none() = nb::none())
        .def("where", forwarded(&Graph::select), "condition"_a, "input"_a, "other"_a)
        .def("index_select", indexing(&Graph::gather), "input"_a, "dim"_a, "index"_a)
        .def("gather", indexing(&Graph::gather_elements), "input"_a, "dim"_a, "index"_a)
        .def(
            "scatter",
            [](const GraphHandle &handle, nb::handle input, int64_t dim, nb::handle index, nb::handle src) {
                return forwarded(&Graph::scatter_elements)(handle, input, index, src, dim);
            },
            "input"_a, "dim"_a, "index"_a, "src"_a)
        .def("gather_nd", forwarded(&Graph::gather_nd), "input"_a, "indices"_a, "batch_dims"_a = 0)
        .def("scatter_nd", forwarded(&Graph::scatter_nd), "input"_a, "indices"_a, "updates"_a)
        .def("grid_sample", grid_sample, "input"_a, "grid"_a, "mode"_a = "bilinear", "padding_mode"_a = "zeros",
             "align_corners"_a = false)
        .def("softmax", forwarded(&Graph::softmax), "input"_a, "dim"_a, "log"_a = false)
        .def("pad", forwarded(&Graph::pad), "input"_a, "before"_a, "after"_a, "mode"_a = "constant", "value"_a = 0.0,
             "`before` and `after` have an amount for every axis.")
        .def("interpolate", interpolate, "input"_a, "size"_a, "mode"_a = "nearest", "align_corners"_a = false)
        .def("cat", forwarded(&Graph::concatenate), "tensors"_a, "dim"_a = 0)
        .def("reshape", forwarded(&Graph::reshape), "input"_a, "shape"_a)
        .def("permute", forwarded(&Graph::transpose), "input"_a, "dims"_a)
        .def("narrow", forwarded(&Graph::slice), "input"_a, "dim"_a, "start"_a, "length"_a, "step"_a = 1)
        .def("broadcast_to", forwarded(&Graph::broadcast), "input"_a, "shape"_a);
}

}  // namespace arm_like::python
