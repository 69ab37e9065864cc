// A runner for a range of sizes, against networks that are built for each size.
#include <fmt/ranges.h>

#include <numeric>
#include <random>

#include "arm_like/graph/Runner.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/Harness.h"

namespace arm_like::test {
namespace {

using graph::Array;
using graph::Graph;
using graph::Operands;
using graph::Runner;
using graph::Shape;
using graph::Value;

Array noise_of(const Shape &shape, float scale = 1) {
    std::vector<float> values(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{}));
    std::minstd_rand random(values.size());
    for (float &value : values) value = scale * (random() % 255 / 128.F - 1);
    return Array::of(shape, values);
}

using Layers = std::function<Value(Graph &, Value)>;

/// Runs layers on one input "x", both ways.
struct RangeTrial {
    RangeTrial(const Layers &layers, const graph::InputPattern &pattern,
               const std::map<std::string, graph::SizeRange> &ranges, DataType computed = DataType::F32)
        : type(computed),
          make([=](const Operands &inputs) {
              Graph graph;
              graph.set_float_type(computed, true);
              graph.output(layers(graph, graph.input("x", shape_of(inputs.at("x")), DataType::F32)), "y");
              return graph;
          }),
          ranged(make, {{"x", pattern}}, CLScheduler::get(), {.ranges = ranges, .memory = memory}) {}

    std::vector<float> run(const Shape &shape) {
        return ranged.run({{"x", noise_of(shape)}})[0].second.read().values<float>();
    }

    /// The ranged runner must build nothing.
    void check(const Shape &shape) {
        CAPTURE(fmt::format("{}", shape));
        const size_t builds = CLScheduler::get().compile_context().progress().requested;
        const std::vector<float> actual = run(shape);
        CHECK_MESSAGE(CLScheduler::get().compile_context().progress().requested == builds, ranged.describe());
        const std::vector<float> expected =
            Runner(make, {}, CLScheduler::get()).run({{"x", noise_of(shape)}})[0].second.read().values<float>();
        REQUIRE(actual.size() == expected.size());
        CHECK(relative_error(actual, [&](size_t i) { return expected[i]; }) <= 2 * tolerance_for(type));
    }

    DataType type;
    Runner::MakeGraph make;
    std::shared_ptr<IMemoryManager> memory = std::make_shared<IMemoryManager>();
    Runner ranged;
};

Value convolved(Graph &graph, Value x, int64_t filters, int64_t side, size_t stride = 1, int groups = 1) {
    const int64_t channels = graph.shape(x)[1] / groups;
    Conv3dInfo info{.stride = {stride, stride, 1}, .padding = {size_t(side / 2), size_t(side / 2), 0}};
    info.num_groups = groups;
    return graph.convolution(
        x, graph.constant(noise_of({filters, channels, side, side}, 2.F / side / std::sqrt(channels))),
        graph.constant(noise_of({filters})), info);
}

Value small_classifier(Graph &graph, Value x) {
    const Value stem = graph.pooling(convolved(graph, x, 8, 3),
                                     Pooling3dLayerInfo{PoolingType::MAX, Size3D{3, 3, 1}, {2, 2, 1}, {1, 1, 0}});
    const Value block = graph.add(convolved(graph, convolved(graph, stem, 8, 3, 1, 8), 8, 1), stem);
    return graph.reduce(graph::Statistic::MEAN, block, {2, 3}, false);
}

const graph::InputPattern any_pictures{DataType::F32, {"batch", 3, "height", "width"}};

}  // namespace

TEST_SUITE_BEGIN("Ranges");

TEST_CASE("a size within the range builds and packs nothing, and memory stays level") {
    RangeTrial trial(small_classifier, any_pictures, {{"batch", {1, 2}}, {"height", {12, 20}}, {"width", {16, 22}}});
    trial.check({2, 3, 13, 21});
    CHECK(trial.ranged.describe().find("built") == std::string::npos);

    trial.run({2, 3, 20, 22});
    const size_t bytes = trial.memory->allocated_bytes();
    const DriverSpy spy;
    for (int64_t i = 0; i < 24; ++i) {
        const Shape shape{1 + i % 2, 3, 12 + i % 9, 16 + i % 7};
        const int before = spy.launches;
        trial.ranged.prepare({{"x", graph::DeviceArray{shape}}});
        CHECK(spy.launches == before);
        trial.run(shape);
    }
    CHECK(trial.memory->allocated_bytes() == bytes);
    CHECK(spy.builds == 0);
    CHECK_FAILS(trial.run({3, 3, 12, 16}), "input x is [3, 3, 12, 16], but the range of batch is 1 to 2");
    CHECK_FAILS(trial.run({1, 3, 12}), "must have 4 axes");
}

TEST_CASE("a size packs nothing where its weights pass through two programs, as Winograd's do") {
    const Layers layer = [](Graph &graph, Value x) { return convolved(graph, x, 256, 3); };
    RangeTrial trial(layer, {DataType::F32, {"batch", 256, "height", "width"}},
                     {{"batch", {1, 16}}, {"height", {8, 24}}, {"width", {8, 24}}}, DataType::F16);
    const DriverSpy spy;
    constexpr int64_t sizes = int64_t{4} * 17 * 17;
    int64_t served = 0;
    for (int64_t i = 0; i < sizes; ++i) {
        const int before = spy.launches;
        trial.ranged.prepare({{"x", graph::DeviceArray{{1 + i % 4, 256, 8 + i / 4 % 17, 8 + i / 4 / 17}}}});
        if (trial.ranged.describe().find("built") != std::string::npos) continue;
        ++served;
        REQUIRE_MESSAGE(spy.launches == before, trial.ranged.describe());
    }
    CHECK(served > sizes * 99 / 100);
}

TEST_CASE("branches that run as one keep their packed weights from size to size") {
    const Layers layers = [](Graph &graph, Value x) {
        const Value stem = convolved(graph, x, 72, 1);
        const Value block = graph.add(graph.add(convolved(graph, stem, 72, 3), convolved(graph, stem, 72, 1)), stem);
        const auto branch = [&](int64_t filters) {
            return graph.activation(convolved(graph, convolved(graph, block, filters, 1), 64, 1),
                                    ActivationFunction::RELU);
        };
        return graph.add(convolved(graph, branch(64), 80, 1), convolved(graph, branch(88), 80, 1));
    };
    RangeTrial trial(layers, {DataType::F32, {1, 8, 3, "width"}}, {{"width", {5, 9}}});
    trial.check({1, 8, 3, 7});
    CHECK(trial.ranged.describe().find("\n6 layers") != std::string::npos);
    const DriverSpy spy;
    trial.ranged.prepare({{"x", graph::DeviceArray{{1, 8, 3, 6}}}});
    CHECK(spy.launches == 0);
}

TEST_CASE("a transformer's layers take any number of tokens") {
    const Layers block = [](Graph &graph, Value x) {
        const Value normal = graph.normalise(x, {-1}, 1e-5F), attended = graph.attention(normal, x, x);
        return graph.softmax(graph.matmul(attended, graph.transpose(x, {0, 2, 1})), -1);
    };
    RangeTrial trial(block, {DataType::F32, {1, "tokens", 8}}, {{"tokens", {9, 25, 2}}});
    trial.check({1, 13, 8});
    CHECK(trial.ranged.describe().find("built") == std::string::npos);
}

TEST_CASE("a layer that cannot read its sizes at run time is built for each, and says so") {
    const Layers sums = [](Graph &graph, Value x) { return graph.cumulative(graph::Arithmetic::ADD, x, 0); };
    RangeTrial trial(sums, {DataType::F32, {"length"}}, {{"length", {2, 400, 2}}});
    const std::vector<float> x = noise_of({6}).values<float>();
    CHECK(trial.run({6})[5] == doctest::Approx(std::reduce(x.begin(), x.end())));
    CHECK(trial.ranged.describe().find("built for this size alone") != std::string::npos);
    CHECK_FAILS(trial.run({7}), "the range of length is 2 to 400 in steps of 2");
}

TEST_CASE("ranges must suit the inputs") {
    const auto with = [](const std::map<std::string, graph::SizeRange> &ranges) {
        RangeTrial([](Graph &graph, Value x) { return graph.reshape(x, {4}); }, {DataType::F32, {"a", "b"}}, ranges);
    };
    CHECK_FAILS(with({{"a", {1, 2}}}), "the size b needs a range too");
    CHECK_FAILS(with({{"a", {1, 2}}, {"c", {1, 2}}}), "no input has a size named c");
    CHECK_FAILS(with({{"a", {3, 2}}, {"b", {1, 2}}}), "must rise");
    CHECK_FAILS(with({{"a", {1, 2}}, {"b", {2, 2}}}), "the range holds");
    CHECK(graph::SizeRange::parse("32:640:16").step == 16);
    CHECK(graph::SizeRange::parse("7").most == 7);
    for (const char *text : {"", "1:", "1:2:3:4", "1-2", "x"}) CHECK_FAILS(graph::SizeRange::parse(text), "LEAST:MOST");
}

TEST_SUITE_END();

}  // namespace arm_like::test
