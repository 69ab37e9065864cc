#include <numeric>

#include "reference/Convolution.h"
#include "reference/Pooling.h"
#include "src/graph/MemoryPlan.h"
#include "tests/validation/support/Harness.h"

namespace arm_like::test {
namespace {

using graph::Graph;
using graph::Network;
using graph::Value;
using Describe = graph::TensorDescriptor::Builder;

const Conv3dInfo same_size{.padding = {1, 1, 0}};

Value constant_of(Graph &graph, const graph::Shape &shape, const std::vector<float> &values) {
    return graph.constant({shape, DataType::F32, {values.begin(), values.end()}});
}

/// A 3x3 convolution of two 5x6 images with eight channels, to as many.
struct SmallConv : reference::Convolution {
    explicit SmallConv(uint64_t seed)
        : Convolution{.input = {2, 8, {1, 5, 6}, false},
                      .filters = 8,
                      .kernel = {1, 3, 3},
                      .pad = {0, 1, 1},
                      .pad_end = {0, 1, 1}} {
        reference::Random random(seed);
        randomise(random, true, true);
    }

    Value add_to(Graph &graph, Value x, const Conv3dInfo &info = same_size) const {
        return graph.convolution(x, constant_of(graph, {8, 8, 3, 3}, weights), constant_of(graph, {8}, bias), info);
    }

    std::vector<float> of(std::vector<float> x) {
        std::swap(src, x);
        std::vector<float> y(output().count());
        for (size_t i = 0; i < y.size(); ++i) y[i] = float(at(int64_t(i)));
        std::swap(src, x);
        return y;
    }

    static inline const graph::Shape shape{2, 8, 5, 6};
};

std::vector<float> run_on(Network &network, const std::vector<float> &x) {
    write_tensor(network.tensor("x"), x);
    network.run();
    return read_tensor(network.tensor("y"));
}

void check_values(const std::vector<float> &actual, const std::function<double(size_t)> &expected,
                  DataType type = DataType::F32) {
    CHECK(relative_error(actual, expected) <= tolerance_for(type));
}

/// Where element i of a tensor [2, 8, ...] lies when its channels are in blocks of four.
size_t blocked_index(size_t i, size_t pixels) { return (i / pixels / 4 * pixels + i % pixels) * 4 + i / pixels % 4; }

}  // namespace

TEST_SUITE_BEGIN("Graph");

TEST_CASE("a descriptor says what it holds, and an inconsistent one is refused") {
    const Describe image = Describe().id(7).data_type(DataType::F16).dimensions({2, 64, 5, 6});
    CHECK(image.build().strides() == graph::Shape{1920, 30, 6, 1});
    CHECK(Describe(image).channels_last().build().strides() == graph::Shape{1920, 1, 384, 64});
    const graph::TensorDescriptor blocked = Describe(image).vectorised(1, 32).is_virtual().build();
    CHECK(blocked.packed_element_count() == 3840);
    CHECK(blocked.info().total_size() == 7680);
    CHECK(blocked.describe() == "7 (id 7): F16 [2, 64, 5, 6] strides=[60, 30, 6, 1] alignment=16 vectors=32@1 virtual");

    CHECK_FAILS(Describe().data_type(DataType::F32).build(), "needs an id");
    CHECK_FAILS(Describe().id(1).build(), "needs a data type");
    CHECK_FAILS(Describe(image).dimensions({2, -1}).build(), "negative size");
    CHECK_FAILS(Describe(image).strides({1, 2}).build(), "4 dimensions but 2 strides");
    CHECK_FAILS(Describe(image).strides({1920, 30, 5, 1}).build(), "overlap");
    CHECK_FAILS(Describe(image).alignment(24).build(), "power of two");
    CHECK_FAILS(Describe(image).vectorised(1, 8).build(), "4 or 32");
    CHECK_FAILS(Describe(image).vectorised(2, 4).build(), "not a multiple of 4");
    CHECK_FAILS(Describe(image).vectorised(4, 4).build(), "no dimension 4");
    CHECK_FAILS(Describe(image).by_value().build(), "one F32 number");
}

TEST_CASE("padding, normalisation, a residual and activations fuse into the convolutions") {
    for (const DataType type : {DataType::F32, DataType::F16}) {
        SmallConv first(1), second(2);
        const std::vector<float> mean{1, 0, -1, 2, 0, 1, 0, 0}, variance{1, 4, 9, 1, 2, 3, 4, 5}, gamma(8, 0.5F);
        Graph graph;
        const Value x = graph.input("x", SmallConv::shape, type, true);
        const auto vector = [&](const std::vector<float> &values) { return constant_of(graph, {8}, values); };
        Value y = first.add_to(graph, graph.pad(x, {0, 0, 1, 1}, {0, 0, 1, 1}), {});
        y = graph.batch_normalisation(y, vector(mean), vector(variance), vector(mean), vector(gamma), 0.25F);
        y = graph.multiply(graph.activation(y, ActivationFunction::LOGISTIC), y);
        graph.output(graph.activation(graph.add(x, second.add_to(graph, y)), ActivationFunction::RELU),
                     Describe().id(1).name("y").data_type(type).dimensions(SmallConv::shape).channels_last().build());

        std::vector<float> inner = first.of(first.src);
        for (size_t i = 0; i < inner.size(); ++i) {
            const size_t c = i / 30 % 8;
            const float normalised = (inner[i] - mean[c]) / std::sqrt(variance[c] + 0.25F) * gamma[c] + mean[c];
            inner[i] = normalised / (1 + std::exp(-normalised));
        }
        const std::vector<float> outer = second.of(inner);
        for (const bool fuse : {true, false}) {
            if (!fuse && type == DataType::F16) continue;
            Network network = graph.build({.fuse = fuse});
            CHECK(network.layers().size() == (fuse ? 2 : 9));
            check_values(
                run_on(network, first.src), [&](size_t i) { return std::max(0.F, outer[i] + first.src[i]); }, type);
        }
    }
}

TEST_CASE("a residual is overwritten only after its last reader, and any layout can be one") {
    SmallConv conv(3);
    const std::vector<float> a = conv.of(conv.src), b = conv.of(a), c = conv.of(b);
    for (const bool read_again : {false, true}) {
        Graph graph;
        const Value x = graph.input("x", SmallConv::shape, DataType::F32);
        const Value skip = conv.add_to(graph, x);
        const Value sum = graph.add(conv.add_to(graph, conv.add_to(graph, skip)), skip);
        const Value y = graph.add(conv.add_to(graph, sum), x);
        graph.output(graph.arithmetic(graph::Arithmetic::SUBTRACT, y, read_again ? skip : y), "z");
        graph.output(graph.reshape(y, {480}), "y");

        std::vector<float> sums(a.size());
        std::ranges::transform(a, c, sums.begin(), std::plus{});
        const std::vector<float> last = conv.of(sums);
        Network network = graph.build();
        check_values(run_on(network, conv.src), [&](size_t i) { return last[i] + conv.src[i]; });
        check_values(read_tensor(network.tensor("z")),
                     [&](size_t i) { return read_again ? last[i] + conv.src[i] - a[i] : 0; });
    }
}

TEST_CASE("a depthwise convolution joins the pointwise one after it, where launches are what costs") {
    const PretendDevice gpu([](DeviceFacts &facts) {
        allow_local_memory(facts);
        facts.target = facts.is_cpu() ? GPUTarget::AMD : facts.target;
        facts.compute_units = 100;
    });
    struct Pair {
        int64_t channels, filters, stride;
        DataType type;
        bool channels_last;
    };
    for (const Pair pair : {Pair{24, 24, 1, DataType::F16, true}, Pair{100, 21, 2, DataType::F32, true},
                            Pair{12, 70, 2, DataType::F16, false}}) {
        const bool f16 = pair.type == DataType::F16, residual = pair.stride == 1;
        const auto stride = size_t(pair.stride);
        reference::Random random(pair.channels);
        reference::Convolution first{.input = {2, pair.channels, {1, 7, 9}, false},
                                     .filters = pair.channels,
                                     .groups = pair.channels,
                                     .kernel = {1, 3, 5},
                                     .stride = {1, pair.stride, pair.stride},
                                     .dilation = {1, 2, 1},
                                     .pad = {0, 2, 1},
                                     .pad_end = {0, 2, 3}};
        reference::Convolution second{.input = first.output(), .filters = pair.filters};
        first.randomise(random, f16, true);
        second.randomise(random, f16, true);
        for (size_t i = 0; i < second.src.size(); ++i) second.src[i] = float(std::max(0., first.at(int64_t(i))));

        Graph graph;
        const Value x = graph.input("x", {2, pair.channels, 7, 9}, pair.type, pair.channels_last);
        Value y = graph.convolution(x, constant_of(graph, {pair.channels, 1, 3, 5}, first.weights),
                                    constant_of(graph, {pair.channels}, first.bias),
                                    {.stride = {stride, stride, 1},
                                     .padding = {1, 3, 2, 2, 0, 0},
                                     .act_info = ActivationFunction::RELU,
                                     .dilation = {1, 2, 1},
                                     .num_groups = unsigned(pair.channels)});
        y = graph.convolution(y, constant_of(graph, {pair.filters, pair.channels, 1, 1}, second.weights),
                              constant_of(graph, {pair.filters}, second.bias));
        y = graph.activation(residual ? graph.add(y, x) : y, ActivationFunction::ABS);
        graph.output(y, Describe()
                            .id(1)
                            .name("y")
                            .data_type(pair.type)
                            .dimensions(graph.shape(y))
                            .channels_last(pair.channels_last)
                            .build());
        Network network = graph.build();
        REQUIRE(network.layers().size() == 1);

        CLFunction &function = *network.layers().front().function;
        const std::vector<CandidateInfo> candidates = function.candidates();
        for (const size_t rank : {size_t{0}, candidates.size() / 2, candidates.size() - 1}) {
            function.use_candidate(candidates[rank].name);
            CAPTURE(function.method());
            write_tensor(network.tensor("y"), std::vector<float>(second.output().count(), NAN));
            check_values(
                run_on(network, first.src),
                [&](size_t i) { return std::abs(second.at(int64_t(i)) + (residual ? first.src[i] : 0)); }, pair.type);
        }
    }
}

TEST_CASE("producers write straight into a concatenation, and only the other parts are copied") {
    SmallConv left(4), right(5);
    const std::array parts{left.of(left.src), right.of(left.src), left.src, left.of(left.src)};
    for (const size_t count : {2, 4}) {
        Graph graph;
        const Value x = graph.input("x", SmallConv::shape, DataType::F32);
        std::vector values{left.add_to(graph, x), right.add_to(graph, x), x};
        values.push_back(values[0]);
        values.resize(count);
        graph.output(graph.concatenate(values, 1), "y");
        Network network = graph.build();
        CHECK(network.layers().size() == (count == 2 ? 2 : 3));
        CHECK(network.memory().planned == 0);
        check_values(run_on(network, left.src),
                     [&](size_t i) { return parts[i / 240 % count][i / 240 / count * 240 + i % 240]; });
    }
}

TEST_CASE("views cost no layer, and the same operators fold on constants") {
    std::vector<float> counting(24);
    std::iota(counting.begin(), counting.end(), 0.F);
    const auto shuffle = [](Graph &graph, Value x) {
        const Value odd = graph.slice(graph.transpose(graph.reshape(x, {2, 3, 4}), {2, 0, 1}), 0, 1, 2, 2);
        return graph.broadcast(graph.slice(graph.slice(odd, 1, 1, 1), -1, 2, 3, -1), {2, 2, 3});
    };
    const std::vector<float> expected{21, 17, 13, 21, 17, 13, 23, 19, 15, 23, 19, 15};
    Graph graph;
    CHECK(
        std::ranges::equal(graph.known(shuffle(graph, constant_of(graph, {24}, counting)))->values<float>(), expected));
    graph.output(shuffle(graph, graph.input("x", {24}, DataType::F32)), "y");
    Network network = graph.build();
    CHECK(run_on(network, counting) == expected);
    CHECK(network.layers().size() == 3);  // The reversal, the broadcast, and the copy to the output
}

TEST_CASE("convolution and pooling blend into vectorised and strided tensors") {
    SmallConv conv(6);
    const reference::Pooling pool{
        .input = conv.input, .kernel = {1, 3, 3}, .pad = {0, 1, 1}, .pad_end = {0, 1, 1}, .src = conv.src};
    const Describe image = Describe().data_type(DataType::F32).dimensions(SmallConv::shape);
    const Describe scalar = Describe().data_type(DataType::F32).by_value();
    for (const bool pooling : {false, true}) {
        for (const bool vectorised : {false, true}) {
            CAPTURE(pooling);
            CAPTURE(vectorised);
            GuardedTensor ragged(TensorInfo::nchw(2, 8, 5, 6, DataType::F32), {}, GuardedTensor::Fit::RAGGED);
            graph::Shape strides(4);
            for (size_t d = 0; d < 4; ++d) strides[3 - d] = int64_t(ragged.info()->strides_in_bytes()[d] / 4);
            const Describe dst =
                vectorised ? Describe(image).vectorised(1, 4) : Describe(image).strides(strides).alignment(4);

            Graph graph;
            const Value x = graph.input(Describe(image).id(1).vectorised(1, 4).build());
            const Value result =
                pooling ? graph.pooling(x, Pooling3dLayerInfo(PoolingType::MAX, {3, 3, 1}, {1, 1, 1}, {1, 1, 0}))
                        : conv.add_to(graph, x);
            graph.output(result, Describe(image).id(2).is_virtual().build());
            const Value alpha = graph.input(Describe(scalar).id(4).build()),
                        beta = graph.input(Describe(scalar).id(5).build());
            graph.output(result, Describe(dst).id(3).build(), alpha, beta);
            Network network = graph.build();

            std::vector<float> blocked(conv.src.size());
            for (size_t i = 0; i < blocked.size(); ++i) blocked[blocked_index(i, 30)] = conv.src[i];
            write_tensor(network.tensor(1), blocked);
            if (!vectorised) network.bind(3, ragged.cl_buffer(), ragged.info()->offset_first_element_in_bytes());
            write_tensor(network.tensor(3), std::vector<float>(blocked.size(), NAN));
            CHECK_FAILS(network.run(), "input 4 has no data: call set_value()");

            // A beta of zero hides the NaNs. Then 2 becomes 3 + 2 / 2.
            for (const auto [a, b, total] : {std::array{2.F, 0.F, 2.F}, std::array{3.F, 0.5F, 4.F}}) {
                network.set_value(4, a);
                network.set_value(5, b);
                network.run();
                std::vector<double> expected(blocked.size());
                for (size_t i = 0; i < expected.size(); ++i)
                    expected[vectorised ? blocked_index(i, 30) : i] = total * (pooling ? pool.at(i).value : conv.at(i));
                check_values(vectorised ? read_tensor(network.tensor(3)) : ragged.read(),
                             [&](size_t i) { return expected[i]; });
            }
        }
    }
}

TEST_CASE("a network keeps only its packed weights, and its ports can still move") {
    SmallConv conv(4);
    Graph graph;
    const Value inner = constant_of(graph, {8, 8, 3, 3}, conv.weights), bias = constant_of(graph, {8}, conv.bias);
    const Value first = conv.add_to(graph, graph.input("x", SmallConv::shape, DataType::F32));
    graph.output(conv.add_to(graph, graph.convolution(first, inner, bias, same_size)), "y");
    const std::weak_ptr<const std::byte> host_copy = graph.known(inner)->data;
    Network network = std::exchange(graph, {}).build();
    const std::vector<float> expected = conv.of(conv.of(conv.of(conv.src)));
    check_values(run_on(network, conv.src), [&](size_t i) { return expected[i]; });
    CHECK(host_copy.expired());
    CHECK(network.memory().constants == 0);
    CLFunction &layer = *network.layers().front().function;
    CHECK_FAILS(layer.use_candidate(layer.method()), "were freed");

    const CLTensor memory(TensorInfo::vector(2048, DataType::F32));
    network.bind("x", memory.cl_buffer(), 64);
    network.bind("y", memory.cl_buffer(), 4096);
    check_values(run_on(network, conv.src), [&](size_t i) { return expected[i]; });
}

TEST_CASE("a cast of a constant saturates, as one on the device does") {
    Graph graph;
    const Value x = graph.constant({{4}, DataType::F32, {-3.5, 7.9, 300, NAN}});
    CHECK(graph.known(graph.cast(x, DataType::U8))->values<double>() == std::vector<double>{0, 7, 255, 0});
    CHECK(graph.known(graph.cast(x, DataType::S32))->values<double>() == std::vector<double>{-3, 7, 300, 0});
}

TEST_CASE("misuse is named") {
    Graph graph;
    const Value x = graph.input("x", {1, 3, 4, 4}, DataType::F32);
    CHECK_FAILS(graph.input("x", {1}, DataType::F32), "two tensors have the name x");
    CHECK_FAILS(graph.build(), "no output");
    CHECK_FAILS(SmallConv(1).add_to(graph, x), "each filter has 8 channels, but src has 3");
    CHECK_FAILS(graph.add(x, graph.transpose(x, {0, 2, 3, 1})), "cannot be broadcast");
    CHECK_FAILS(graph.add(x, graph.cast(x, DataType::F16)), "types must agree");
    CHECK_FAILS(graph.slice(x, 1, 1, 3), "do not fit");
    CHECK_FAILS(graph.reshape(x, {47}), "cannot be reshaped");
    CHECK_FAILS(graph.softmax({}, 0), "operand is missing");
    CHECK_FAILS(graph.output(x, Describe().id(1).data_type(DataType::F32).is_virtual().build()), "its descriptor is");

    graph.output(graph.activation(x, ActivationFunction::RELU), "y");
    Network network = graph.build();
    const CLTensor memory(TensorInfo::vector(52, DataType::F32));
    CHECK_FAILS(network.run(), "input x has no data");
    CHECK_FAILS(network.tensor("z"), "there are x, y");
    CHECK_FAILS(network.bind("x", memory.cl_buffer(), 4), "alignment is 16");
    CHECK_FAILS(network.bind("x", memory.cl_buffer(), 32), "needs 192 bytes");
    network.bind("x", memory.cl_buffer());
    network.bind("y", memory.cl_buffer(), 16);
    CHECK_FAILS(network.run(), "output y shares memory with x");
}

TEST_CASE("an output may interleave with an input, but not overlap it") {
    const auto half_rows = [](int64_t id, const char *name) {
        return Describe().id(id).name(name).data_type(DataType::F32).dimensions({4, 8}).strides({16, 1}).build();
    };
    Graph graph;
    graph.output(graph.activation(graph.softmax(graph.input(half_rows(1, "x")), 1), ActivationFunction::RELU),
                 half_rows(2, "y"));
    Network network = graph.build();
    CLTensor memory(TensorInfo::vector(64, DataType::F32));
    write_tensor(memory, std::vector<float>(64, 1));
    network.bind("x", memory.cl_buffer());
    network.bind("y", memory.cl_buffer(), 32);
    network.run();
    const std::vector<float> values = read_tensor(memory);
    for (size_t i = 0; i < values.size(); ++i) CHECK(values[i] == doctest::Approx(i % 16 < 8 ? 1 : 0.125));

    network.bind("y", memory.cl_buffer(), 16);
    CHECK_FAILS(network.run(), "output y shares memory with x");
    const cl_buffer_region all{0, memory.info()->total_size()};
    network.bind("y", cl::Buffer(memory.cl_buffer()).createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &all), 16);
    CHECK_FAILS(network.run(), "output y shares memory with x");
}

TEST_CASE("a memory plan keeps live tensors apart, within 1.2 times their peak") {
    reference::Random random(8);
    for (int round = 0; round < 50; ++round) {
        // A chain, in which every fifth tensor skips ahead.
        std::vector<graph::Tenancy> tenancies;
        tenancies.reserve(60);
        for (size_t step = 0; step < 60; ++step)
            tenancies.push_back(
                {size_t(random.between(1, 64)) << 12, step, step + (step % 5 ? 1 : random.between(2, 20))});
        const bool limited = round % 2;
        const graph::MemoryPlan plan = graph::plan_memory(tenancies, limited ? 1 << 18 : SIZE_MAX);
        CHECK((limited ? std::ranges::max(plan.buffers) <= 1 << 18 : plan.bytes() <= 1.2 * plan.peak_live));
        int faults = 0;
        for (size_t i = 0; i < tenancies.size(); ++i) {
            const auto [buffer, offset] = plan.addresses[i];
            faults += offset + tenancies[i].bytes > plan.buffers[buffer];
            for (size_t j = i + 1; j <= std::min(tenancies[i].last, tenancies.size() - 1); ++j)
                faults += plan.addresses[j].buffer == buffer &&
                          plan.addresses[j].offset < offset + tenancies[i].bytes &&
                          offset < plan.addresses[j].offset + tenancies[j].bytes;
        }
        CHECK(faults == 0);
    }
}

TEST_SUITE_END();

}  // namespace arm_like::test
