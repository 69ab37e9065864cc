// Each family of convolution kernels, aimed at other sizes than it was chosen for.
#include "arm_like/graph/Runner.h"
#include "reference/Convolution.h"
#include "tests/validation/support/ConvFixture.h"

namespace arm_like::test {
namespace {

reference::Convolution layer_of(int64_t channels, int64_t filters, int64_t side, int64_t stride, int64_t groups = 1,
                                bool channels_last = true) {
    const reference::Dhw pad{0, side / 2, side / 2};
    return {.input = {1, channels, {1, 1, 1}, channels_last},
            .filters = filters,
            .groups = groups,
            .kernel = {1, side, side},
            .stride = {1, stride, stride},
            .pad = pad,
            .pad_end = pad};
}

graph::Shape in_memory(const reference::Shape &s) {
    return s.channels_last ? graph::Shape{s.batch, s.size[1], s.size[2], s.channels}
                           : graph::Shape{s.batch, s.channels, s.size[1], s.size[2]};
}

/// Runs a layer at sizes from one pixel up. Some must have used a method with this word in its name.
void check_over_range(reference::Convolution conv, DataType type, const std::string &method) {
    using graph::Array;
    reference::Random random(conv.filters);
    conv.randomise(random, true, true);
    const bool last = conv.input.channels_last;
    const auto make = [&](const graph::Operands &inputs) {
        graph::Graph graph;
        const auto channels_first = [&](graph::Value x) { return last ? graph.transpose(x, {0, 3, 1, 2}) : x; };
        Conv3dInfo info{.stride = {size_t(conv.stride[2]), size_t(conv.stride[1]), 1},
                        .padding = {size_t(conv.pad[2]), size_t(conv.pad[1]), 0}};
        info.num_groups = conv.groups;
        const graph::Value y =
            graph.convolution(channels_first(graph.input("x", shape_of(inputs.at("x")), type)),
                              channels_first(graph.constant(Array::of(in_memory(conv.weight_shape()), conv.weights))),
                              graph.constant(Array::of({conv.filters}, conv.bias)), info);
        graph.output(last ? graph.transpose(y, {0, 2, 3, 1}) : y, "y");
        return graph;
    };
    graph::InputPattern pattern{type, {"batch", conv.input.channels, "height", "width"}};
    if (last) std::rotate(pattern.axes.begin() + 1, pattern.axes.begin() + 2, pattern.axes.end());
    graph::Runner runner(make, {{"x", pattern}}, CLScheduler::get(),
                         {.ranges = {{"batch", {1, 2}}, {"height", {1, 18}}, {"width", {1, 24}}}});

    std::string methods;
    for (int i = 0; i < 24; ++i) {
        conv.input.batch = 1 + i % 2;
        conv.input.size = {1, random.between(1, i % 3 ? 18 : 3), random.between(1, i % 4 ? 24 : 3)};
        if (i == 1) conv.input.size = {1, 18, 24};
        conv.src = random.values(conv.input.count(), true);
        const graph::Operands inputs{{"x", Array::of(in_memory(conv.input), conv.src).cast(type)}};
        const std::vector<float> actual = runner.run(inputs)[0].second.read().values<float>();
        const std::string text = runner.describe();
        INFO(text);
        CHECK(text.find("this size alone") == std::string::npos);
        CHECK(relative_error(actual, [&](size_t j) { return conv.at(j); }) <= tolerance_for(type));
        const size_t chosen = text.find("chosen: ");
        methods += text.substr(chosen, text.find('\n', chosen) - chosen);
    }
    INFO(methods);
    CHECK(methods.find(method) != std::string::npos);
}

}  // namespace

TEST_SUITE_BEGIN("RangedKernels");

TEST_CASE("the device's own choices serve a range") {
    check_over_range(layer_of(32, 32, 3, 1), DataType::F32, "");
    check_over_range(layer_of(4, 4, 5, 2, 4, false), DataType::F32, "");
}

TEST_CASE("a phone's choices serve a range") {
    const PretendDevice device = standing_in_for("adreno-650");
    check_over_range(layer_of(8, 8, 3, 2), DataType::F32, "registers");
    check_over_range(layer_of(8, 8, 3, 1, 8), DataType::F32, "depthwise");
}

TEST_CASE("tensor cores serve a range") {
    const PretendDevice device = desktop_gpu(TensorCores::WGMMA);
    check_over_range(layer_of(16, 16, 3, 1), DataType::F16, "mma");
}

TEST_SUITE_END();

}  // namespace arm_like::test
