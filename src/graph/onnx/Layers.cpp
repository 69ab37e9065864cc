#include <cmath>

#include "src/core/Arithmetic.h"
#include "src/graph/onnx/Call.h"

namespace arm_like::graph {
namespace {

/// The attributes that convolution and pooling share, with one number for each spatial axis.
struct SlidingWindow {
    SlidingWindow(const Call &call, const Shape &weights) : input(call.shape()) {
        require(input.size() >= 3 && input.size() <= 5, "its input is {}, but must have one to three spatial axes",
                input);
        input.erase(input.begin(), input.begin() + 2);
        const size_t rank = input.size();
        const Shape filter(weights.begin() + std::min<size_t>(2, weights.size()), weights.end());
        kernel = list(call, "kernel_shape", filter, rank, 1);
        require(weights.empty() || kernel == filter, "kernel_shape is {}, but the weights are {}", kernel, weights);
        strides = list(call, "strides", Shape(rank, 1), rank, 1);
        dilations = list(call, "dilations", Shape(rank, 1), rank, 1);
        const Shape pads = list(call, "pads", Shape(2 * rank), 2 * rank, 0);
        before.assign(pads.begin(), pads.begin() + rank);
        after.assign(pads.begin() + rank, pads.end());
        auto_pad = call.text("auto_pad", "NOTSET");
        require(auto_pad == "NOTSET" || pads == Shape(2 * rank), "it has both pads and auto_pad");
    }

    static Shape list(const Call &call, const char *name, const Shape &otherwise, size_t count, int64_t least) {
        Shape values = call.integers(name, otherwise);
        require(values.size() == count && std::ranges::min(values) >= least && std::ranges::max(values) <= 1 << 30,
                "{} is {}, but must be {} numbers from {} to 2^30", name, values, count, least);
        return values;
    }

    int64_t extent(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
    bool is_same() const { return auto_pad.starts_with("SAME"); }

    /// Only SAME_UPPER puts an odd element at the end.
    void share_padding(size_t axis, int64_t total) {
        before[axis] = auto_pad == "SAME_UPPER" ? total / 2 : total - total / 2;
        after[axis] = total - before[axis];
    }

    /// The end padding with which an axis has this many windows.
    int64_t padding_for(size_t axis, int64_t outputs) const {
        return std::max<int64_t>(0, (outputs - 1) * strides[axis] + extent(axis) - input[axis] - before[axis]);
    }

    SlidingWindow &pad_automatically() {
        for (size_t axis = 0; axis < input.size() && is_same(); ++axis)
            share_padding(axis, padding_for(axis, ceil_div(input[axis], strides[axis])));
        return *this;
    }

    static Size3D size(const Shape &values, int64_t neutral = 1) {
        const auto from_end = [&](size_t i) { return size_t(i < values.size() ? values.rbegin()[i] : neutral); };
        return {from_end(0), from_end(1), from_end(2)};
    }

    Padding3D padding() const {
        const Size3D begin = size(before, 0), end = size(after, 0);
        return {begin.width, end.width, begin.height, end.height, begin.depth, end.depth};
    }

    Shape input, kernel, strides, dilations, before, after;
    std::string auto_pad;
};

unsigned groups_of(const Call &call) {
    const int64_t groups = call.integer("group", 1);
    require(groups > 0 && groups <= 1 << 30, "group is {}", groups);
    return groups;
}

Values import_conv(const Call &call) {
    return {call.graph.convolution(call[0], call[1], call.optional(2), convolution_info(call))};
}

Values import_conv_transpose(const Call &call) {
    Graph &graph = call.graph;
    Shape filters = call.shape(1);
    SlidingWindow window(call, filters);
    const size_t rank = window.input.size();
    Shape extra = SlidingWindow::list(call, "output_padding", Shape(rank), rank, 0);
    const Shape wanted = call.integers("output_shape");
    require(wanted.empty() || wanted.size() == rank || wanted.size() == rank + 2, "output_shape is {}", wanted);
    for (size_t axis = 0; axis < rank && (window.is_same() || !wanted.empty()); ++axis) {
        const int64_t stride = window.strides[axis], stretched = checked_product(window.input[axis], stride);
        const int64_t out = wanted.empty() ? stretched : wanted[wanted.size() - rank + axis];
        const int64_t excess = stretched - stride + window.extent(axis) + extra[axis] - out;
        window.share_padding(axis, std::max<int64_t>(excess, 0));
        extra[axis] -= std::min<int64_t>(excess, 0);
    }

    // ONNX's weights are [channels, filters / groups, kernel...].
    const unsigned groups = groups_of(call);
    require(filters.size() == rank + 2 && filters[0] % groups == 0, "the weights are {}, for {} groups", filters,
            groups);
    const Value grouped = graph.reshape(call[1], {groups, filters[0] / groups, filters[1], count_of(window.kernel)});
    filters[0] = std::exchange(filters[1], filters[0] / groups) * groups;
    return {graph.deconvolution(call[0], graph.reshape(graph.transpose(grouped, {0, 2, 1, 3}), filters),
                                call.optional(2),
                                {.stride = SlidingWindow::size(window.strides),
                                 .padding = window.padding(),
                                 .output_padding = SlidingWindow::size(extra, 0),
                                 .dilation = SlidingWindow::size(window.dilations),
                                 .enable_fast_math = call.options.enable_fast_math,
                                 .num_groups = groups})};
}

Pooling3dLayerInfo pooling_info(const Call &call, const SlidingWindow &window, PoolingType type) {
    Pooling3dLayerInfo info(type, SlidingWindow::size(window.kernel), SlidingWindow::size(window.strides),
                            window.padding());
    info.dilation = SlidingWindow::size(window.dilations);
    info.exclude_padding = type == PoolingType::AVG && !call.integer("count_include_pad", 0);
    if (call.integer("ceil_mode", 0) && !window.is_same()) info.round_type = DimensionRoundingType::CEIL;
    return info;
}

Values import_average_pool(const Call &call) {
    return {
        call.graph.pooling(call[0], pooling_info(call, SlidingWindow(call, {}).pad_automatically(), PoolingType::AVG))};
}

Values import_max_pool(const Call &call) {
    Graph &graph = call.graph;
    SlidingWindow window = SlidingWindow(call, {}).pad_automatically();
    if (!call.wants_output(1)) return {graph.pooling(call[0], pooling_info(call, window, PoolingType::MAX))};

    // Indices count through the whole batch, so it becomes one item. Column-major ones count through its transpose.
    Shape shape = call.shape(), order = all_axes(shape.size());
    if (call.integer("storage_order", 0)) {
        std::reverse(order.begin() + 2, order.end());
        for (Shape *list : {&window.kernel, &window.strides, &window.dilations, &window.before, &window.after})
            std::ranges::reverse(*list);
    }
    const int64_t batch = std::exchange(shape[0], 1), channels = std::exchange(shape[1], batch * shape[1]);
    Values results(2);
    results[0] = graph.pooling(graph.transpose(graph.reshape(call[0], shape), order),
                               pooling_info(call, window, PoolingType::MAX), &results[1]);
    for (Value &result : results) {
        result = graph.transpose(result, order);
        shape = graph.shape(result);
        shape[0] = batch, shape[1] = channels;
        result = graph.reshape(result, shape);
    }
    return results;
}

/// The norm of windows of `taps` elements.
Value pooled_norm(const Call &call, Pooling3dLayerInfo info, int64_t taps) {
    Graph &graph = call.graph;
    const auto p = double(call.integer("p", 2));
    require(p > 0, "p is {}", p);
    info.pool_type = p == 2 ? PoolingType::L2_NORM : PoolingType::AVG;
    if (p == 2) return graph.pooling(call[0], info);
    const Value sizes = graph.activation(call[0], ActivationFunction::ABS);
    const Value means = graph.pooling(graph.arithmetic(Arithmetic::POWER, sizes, call.scalar(p)), info);
    const Value sums = graph.multiply(means, call.scalar(double(taps)));
    return graph.arithmetic(Arithmetic::POWER, sums, call.scalar(1 / p));
}

Values import_lp_pool(const Call &call) {
    SlidingWindow window = SlidingWindow(call, {}).pad_automatically();
    // A norm is a mean times the kernel's size only if no window overhangs the padding.
    const Shape pooled = call.graph.shape(call.graph.pooling(call[0], pooling_info(call, window, PoolingType::MAX)));
    for (size_t axis = 0; axis < window.input.size(); ++axis)
        window.after[axis] = window.padding_for(axis, pooled[2 + axis]);
    Pooling3dLayerInfo info = pooling_info(call, window, PoolingType::L2_NORM);
    info.round_type = DimensionRoundingType::FLOOR;
    return {pooled_norm(call, info, count_of(window.kernel))};
}

Values import_global_lp_pool(const Call &call) {
    const Shape shape = call.shape();
    const Shape space(shape.begin() + std::min<size_t>(2, shape.size()), shape.end());
    return {pooled_norm(call, Pooling3dLayerInfo(PoolingType::L2_NORM), count_of(space))};
}

Operator global_pooling(PoolingType type) {
    return {"", [type](const Call &call) -> Values { return {call.graph.pooling(call[0], Pooling3dLayerInfo(type))}; }};
}

}  // namespace

Conv3dInfo convolution_info(const Call &call) {
    const SlidingWindow window = SlidingWindow(call, call.shape(1)).pad_automatically();
    return {.stride = SlidingWindow::size(window.strides),
            .padding = window.padding(),
            .dilation = SlidingWindow::size(window.dilations),
            .enable_fast_math = call.options.enable_fast_math,
            .num_groups = groups_of(call)};
}

Operators layer_operators() {
    const std::string window = "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER kernel_shape strides dilations pads ";
    return {
        {"Conv", {window + "group", import_conv}},
        {"ConvTranspose", {window + "group output_padding output_shape", import_conv_transpose}},
        {"MaxPool", {window + "ceil_mode storage_order", import_max_pool}},
        {"AveragePool", {window + "ceil_mode count_include_pad", import_average_pool}},
        {"LpPool", {window + "ceil_mode p", import_lp_pool}},
        {"GlobalMaxPool", global_pooling(PoolingType::MAX)},
        {"GlobalAveragePool", global_pooling(PoolingType::AVG)},
        {"GlobalLpPool", {"p", import_global_lp_pool}},
    };
}

}  // namespace arm_like::graph
