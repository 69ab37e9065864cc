// Pointwise convolutions that make their own inputs, as mobile GPUs run them.
#include "src/operators/ConvSelection.h"
#include "tests/validation/support/ConvFixture.h"
#include "tests/validation/support/Selected.h"

namespace arm_like::test {
namespace {

using enum GuardedTensor::Fit;

reference::Convolution depthwise_of(reference::Convolution conv) {
    conv.filters = conv.groups = conv.input.channels;
    return conv;
}

ConvProblem problem_of(const ConvFixture &conv) {
    return ConvProblem::of(conv.src.info(), conv.weights.info(), conv.bias->info(), conv.dst.info(), conv.info);
}

/// Runs the candidate of this name, with dst as its residual. `conv.expected.src` must be what the prologue makes
/// of `src` and `factors`. All are small integers, so the result is exact.
void check_prologue(ConvFixture &conv, ConvProblem problem, GuardedTensor &src, GuardedTensor &factors,
                    const std::string &name) {
    problem.residual = problem.dst;
    problem.residual->role = ACL_SRC_3;
    DeviceFacts facts = CLScheduler::get().facts();
    facts.sub_groups = true;  // A device that has no shuffles runs the same teams without them.
    Selection selection = select_conv(problem, facts);
    selection.allows_in_place = true;
    Selected layer(std::move(selection), {{ACL_SRC_0, &src},
                                          {ACL_SRC_1, &conv.weights},
                                          {ACL_SRC_2, conv.bias.get()},
                                          {ACL_SRC_3, &conv.dst},
                                          {ACL_SRC_4, &factors},
                                          {ACL_DST, &conv.dst}});
    INFO(problem.describe(), ": ", name);
    layer.use_candidate("direct registers " + name);
    const std::vector<float> residual = reference::Random(1).integers(conv.expected.output().count(), 9);
    write_tensor(conv.dst, residual);
    layer.run();
    CHECK(relative_error(conv.dst.read(), [&](size_t i) { return conv.expected.at(int64_t(i)) + residual[i]; }) == 0);
}

void check_separable(const reference::Convolution &shape, int64_t filters, ConvFixture::Options options,
                     const std::string &name) {
    ConvFixture second({.input = depthwise_of(shape).output(), .filters = filters}, options);
    options.activation = {ActivationFunction::LU_BOUNDED_RELU, 3, -2};
    ConvFixture first(depthwise_of(shape), options);
    const reference::Convolution &filter = first.expected;
    for (size_t i = 0; i < second.expected.src.size(); ++i) second.expected.src[i] = float(filter.at(int64_t(i)));

    std::vector<float> rows(filter.weights.size());
    for (size_t i = 0; i < rows.size(); ++i)
        rows[i % filter.terms() * filter.groups + i / filter.terms()] = filter.weights[i];
    rows.insert(rows.end(), filter.bias.begin(), filter.bias.end());
    const ConvProblem problem = problem_of(second).after_depthwise(problem_of(first));
    GuardedTensor factors(problem.factors->info, rows);
    check_prologue(second, problem, first.src, factors, name);
}

void check_gated(const reference::Shape &input, int64_t filters, const ConvFixture::Options &options,
                 DataType gate_type, const std::string &name) {
    ConvFixture conv({.input = input, .filters = filters}, options);
    const std::vector<float> values = reference::Random(2).integers(input.batch * input.channels, 2);
    for (int64_t i = 0; i < input.count(); ++i)
        conv.expected.src[i] *= values[input.place(i).n * input.channels + input.place(i).c];
    GuardedTensor gates(TensorInfo::ndhwc(input.batch, 1, 1, 1, input.channels, gate_type), values, options.fit);
    check_prologue(conv, problem_of(conv).with_gates(*gates.info()), conv.src, gates, name);
}

graph::Value convolved(graph::Graph &graph, graph::Value x, const reference::Convolution &conv) {
    const graph::Shape weights{conv.filters, conv.input.channels / conv.groups, conv.kernel[1], conv.kernel[2]};
    return graph.convolution(x, graph.constant(graph::Array::of(weights, std::vector(conv.weights))),
                             graph.constant(graph::Array::of({conv.filters}, std::vector(conv.bias))),
                             info_of(conv, {}));
}

/// A depthwise convolution of a square image, and the pointwise one after it.
struct Pair {
    Pair(int64_t channels, int64_t side, int64_t kernel, int64_t filters)
        : first(depthwise_of({.input = {1, channels, {1, side, side}, false},
                              .kernel = {1, kernel, kernel},
                              .pad = {0, kernel / 2, kernel / 2},
                              .pad_end = {0, kernel / 2, kernel / 2}})),
          second{.input = first.output(), .filters = filters} {
        reference::Random random(channels);
        for (reference::Convolution *conv : {&first, &second}) conv->randomise(random, false, true);
    }

    graph::Network build() const {
        const reference::Shape &input = first.input;
        graph::Graph graph;
        const graph::Value x = graph.input("x", {1, input.channels, input.size[1], input.size[2]}, DataType::F32, true);
        graph.output(convolved(graph, graph.activation(convolved(graph, x, first), ActivationFunction::RELU), second),
                     "y");
        return graph.build();
    }

    reference::Convolution first, second;
};

}  // namespace

TEST_SUITE_BEGIN("Prologue");

TEST_CASE("teams of register tiles compute a depthwise convolution of any window") {
    const PretendDevice device = standing_in_for("mali-g610");
    const reference::Dhw same{0, 1, 1};
    // The last round is not full, and some members have no filters.
    check_separable({.input = {2, 40, {1, 4, 7}}, .kernel = {1, 3, 3}, .pad = same, .pad_end = same}, 24, {},
                    "2x4x4 team=8 passes=1");
    check_separable(
        {.input = {1, 36, {1, 7, 9}}, .kernel = {1, 5, 3}, .stride = {1, 2, 2}, .pad = {0, 2, 1}, .pad_end = {0, 1, 3}},
        70, {.type = DataType::F16}, "2x4x8 team=16 passes=2");
    check_separable({.input = {2, 7, {3, 4, 6}},
                     .kernel = {2, 2, 3},
                     .dilation = {1, 3, 2},
                     .pad = {1, 2, 2},
                     .pad_end = {0, 5, 1}},
                    13, {.type = DataType::BFLOAT16}, "3x8x1 team=2 passes=1");
    check_separable({.input = {1, 12, {1, 6, 7}, false}, .kernel = {1, 5, 5}, .pad = {0, 2, 2}}, 3, {.fit = RAGGED},
                    "3x4x2 team=1 passes=2");
    check_separable(
        {.input = {1, 64, {1, 3, 4}}, .kernel = {1, 3, 3}, .pad = same, .pad_end = same}, 32,
        {.type = DataType::F16, .fast_math = true},
        CLScheduler::get().facts().image_width > 0 ? "2x4x4 team=8 passes=1 image" : "2x4x4 team=8 passes=1");
}

TEST_CASE("register tiles apply the gates of their own image") {
    const PretendDevice device = standing_in_for("mali-g610");
    check_gated({3, 24, {1, 3, 5}}, 10, {}, DataType::F32, "2x4x4");
    check_gated({2, 44, {1, 2, 5}}, 8, {.type = DataType::F16}, DataType::F32, "5x4x4");
    check_gated({2, 13, {2, 2, 3}, false}, 17, {.type = DataType::BFLOAT16, .fit = RAGGED}, DataType::BFLOAT16,
                "2x4x8");
}

TEST_CASE("a graph joins a depthwise convolution to the next unless computing it again costs more than a launch") {
    const PretendDevice device = standing_in_for("mali-g610");
    CHECK(Pair(256, 28, 7, 1024).build().layers().size() == 2);

    Pair pair(20, 6, 3, 10);
    graph::Network network = pair.build();
    CHECK(network.layers().size() == 1);
    for (size_t i = 0; i < pair.second.src.size(); ++i)
        pair.second.src[i] = float(std::max(0., pair.first.at(int64_t(i))));
    write_tensor(network.tensor("x"), pair.first.src);
    network.run();
    CHECK(relative_error(read_tensor(network.tensor("y")), [&](size_t i) { return pair.second.at(int64_t(i)); }) <=
          tolerance_for(DataType::F32));
}

TEST_CASE("a graph gives a scaling to the pointwise convolution after it, if nothing else reads that") {
    const PretendDevice device = standing_in_for("mali-g610");
    reference::Random random(3);
    reference::Convolution conv{.input = {2, 12, {1, 3, 5}, false}, .filters = 6};
    conv.randomise(random, false, true);
    const std::vector<float> x = conv.src, gates = random.values(24, false);
    for (size_t i = 0; i < x.size(); ++i) conv.src[i] *= gates[i / 15];

    const auto build = [&](bool keeps_scaled) {
        graph::Graph graph;
        const graph::Value scaled = graph.multiply(graph.input("gates", {2, 12, 1, 1}, DataType::F32),
                                                   graph.input("x", {2, 12, 3, 5}, DataType::F32));
        graph.output(convolved(graph, scaled, conv), "y");
        if (keeps_scaled) graph.output(scaled, "scaled");
        return graph.build();
    };
    CHECK(build(true).layers().size() == 2);
    graph::Network network = build(false);
    CHECK(network.layers().size() == 1);
    write_tensor(network.tensor("x"), x);
    write_tensor(network.tensor("gates"), gates);
    network.run();
    CHECK(relative_error(read_tensor(network.tensor("y")), [&](size_t i) { return conv.at(int64_t(i)); }) <=
          tolerance_for(DataType::F32));
}

TEST_SUITE_END();

}  // namespace arm_like::test
