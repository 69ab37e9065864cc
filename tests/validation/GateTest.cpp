// A mean, two small products and a scaling, which a graph runs as one kernel where that saves launches.
#include "reference/Data.h"
#include "src/core/HostArrays.h"
#include "tests/validation/support/Harness.h"

namespace arm_like::test {
namespace {

using graph::Graph;
using graph::Value;

struct Excitation {
    graph::Shape shape;
    int64_t hidden;
    DataType type = DataType::F32;
    bool channels_last = true;
    /// Whether the products are matrix products between reshapes, as torch.nn.Linear makes them.
    bool dense = false;
    /// Whether x is added to the scaled tensor, which keeps the scaling in a map.
    bool adds = false;
};

PretendDevice large_gpu() {
    return PretendDevice([](DeviceFacts &facts) {
        allow_local_memory(facts);
        facts.target = facts.is_cpu() ? GPUTarget::AMD : facts.target;
        facts.compute_units = 100;
    });
}

/// x times sigmoid(second * relu(first * mean(x) + bias) + bias), on random data.
class ExcitationTrial {
public:
    explicit ExcitationTrial(const Excitation &given)
        : _given(given), _channels(given.shape[1]), _pixels(count_of(given.shape) / given.shape[0] / _channels) {
        reference::Random random(_channels);
        for (const auto &[values, count] : {std::pair(&_x, count_of(given.shape)),
                                            {&_first, _channels * given.hidden},
                                            {&_second, _channels * given.hidden},
                                            {&_first_bias, given.hidden},
                                            {&_second_bias, _channels}})
            *values = random.values(count, true, values == &_x ? 1 : 0.25F);
    }

    graph::Network build() const {
        Graph graph;
        const auto product = [&](Value input, int64_t filters, const std::vector<float> &weights,
                                 const std::vector<float> &bias) {
            graph::Shape shape(graph.shape(input).size(), 1);
            shape[0] = filters, shape[1] = graph.shape(input)[1];
            const Value w = graph.constant(graph::Array::of(shape, std::vector(weights))),
                        b = graph.constant(graph::Array::of({filters}, std::vector(bias)));
            return _given.dense ? graph.fully_connected(input, w, b) : graph.convolution(input, w, b);
        };
        const Value x = graph.input("x", _given.shape, _given.type, _given.channels_last);
        const Value mean = graph.pooling(x, Pooling3dLayerInfo(PoolingType::AVG));
        Value y = _given.dense ? graph.reshape(mean, {_given.shape[0], _channels}) : mean;
        y = graph.activation(product(y, _given.hidden, _first, _first_bias), ActivationFunction::RELU);
        y = graph.activation(product(y, _channels, _second, _second_bias), ActivationFunction::LOGISTIC);
        y = graph.multiply(x, graph.reshape(y, graph.shape(mean)));
        graph.output(_given.adds ? graph.add(y, x) : y, graph::TensorDescriptor::Builder()
                                                            .id(1)
                                                            .name("y")
                                                            .data_type(_given.type)
                                                            .dimensions(_given.shape)
                                                            .channels_last(_given.channels_last)
                                                            .build());
        return graph.build({.keep_weights = true});
    }

    void check(graph::Network &network) const {
        write_tensor(network.tensor("x"), _x);
        write_tensor(network.tensor("y"), std::vector<float>(_x.size(), NAN));
        network.run();
        const std::vector<double> gates = expected_gates();
        const auto expected = [&](size_t i) { return _x[i] * (gates[i / _pixels] + _given.adds); };
        CHECK(relative_error(read_tensor(network.tensor("y")), expected) <= tolerance_for(_given.type));
    }

private:
    static std::vector<double> times(const std::vector<float> &matrix, const std::vector<double> &vector,
                                     const std::vector<float> &bias) {
        std::vector<double> sums(bias.begin(), bias.end());
        for (size_t i = 0; i < matrix.size(); ++i) sums[i / vector.size()] += matrix[i] * vector[i % vector.size()];
        return sums;
    }

    std::vector<double> expected_gates() const {
        std::vector<double> gates;
        for (int64_t image = 0; image < _given.shape[0]; ++image) {
            std::vector<double> means(_channels);
            for (int64_t i = 0; i < _channels * _pixels; ++i)
                means[i / _pixels] += _x[image * _channels * _pixels + i] / double(_pixels);
            std::vector<double> hidden = times(_first, means, _first_bias);
            for (double &value : hidden) value = std::max(value, 0.);
            for (const double sum : times(_second, hidden, _second_bias)) gates.push_back(1 / (1 + std::exp(-sum)));
        }
        return gates;
    }

    Excitation _given;
    int64_t _channels, _pixels;
    std::vector<float> _x, _first, _second, _first_bias, _second_bias;
};

}  // namespace

TEST_SUITE_BEGIN("Gate");

TEST_CASE("squeeze-and-excite on a small tensor is one launch, with any tile") {
    const PretendDevice gpu = large_gpu();
    for (const Excitation &given : {Excitation{{2, 96, 7, 9}, 4, DataType::F16},
                                    {{1, 58, 3, 4, 5}, 17, DataType::F32, true, true},
                                    {{3, 300, 11}, 9, DataType::F16, false}}) {
        const ExcitationTrial trial(given);
        graph::Network network = trial.build();
        INFO(network.describe());
        REQUIRE(network.layers().size() == 1);
        CLFunction &gate = *network.layers()[0].function;
        for (const CandidateInfo &candidate : {gate.candidates().front(), gate.candidates().back()}) {
            INFO(candidate.name);
            gate.use_candidate(candidate.name);
            trial.check(network);
        }
    }
}

TEST_CASE("in a megakernel it fetches its weights first") {
    const PretendDevice gpu = large_gpu(),
                        linked([](DeviceFacts &facts) { facts.is_linked = true, facts.clock_mhz = 4000; });
    // The second has more weights than a work-group fetches at once.
    for (const Excitation &given : {Excitation{{2, 96, 7, 9}, 4, DataType::F16}, {{1, 264, 2, 1}, 33}}) {
        const ExcitationTrial trial(given);
        graph::Network network = trial.build();
        REQUIRE(network.layers().size() == 1);
        trial.check(network);
    }
}

TEST_CASE("on a mobile GPU it is one launch too, whose work-groups have scratch of their own") {
    const PretendDevice phone = standing_in_for("mali-g610");
    for (const Excitation &given :
         {Excitation{{2, 64, 5, 3}, 6, DataType::F16}, {{3, 37, 2, 3}, 9, DataType::F32, false, true}}) {
        const ExcitationTrial trial(given);
        graph::Network network = trial.build();
        INFO(network.describe());
        REQUIRE(network.layers().size() == 1);
        CLFunction &gate = *network.layers()[0].function;
        gate.use_candidate(gate.candidates().back().name);
        trial.check(network);
    }
}

TEST_CASE("a large mean, and a scaling that is part of more arithmetic, keep their own launches") {
    const PretendDevice gpu = large_gpu();
    for (const Excitation &given :
         {Excitation{{1, 32, 150, 150}, 8}, {{2, 64, 5, 5}, 16, DataType::F16, true, false, true}}) {
        const ExcitationTrial trial(given);
        graph::Network network = trial.build();
        INFO(network.describe());
        CHECK(network.layers().size() == 2);
        trial.check(network);
    }
}

TEST_SUITE_END();

}  // namespace arm_like::test
