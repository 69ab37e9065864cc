// Convolutions of bytes, and the layers that are one. A device without a matrix unit runs its twin.
#include <fmt/format.h>

#include <set>

#include "arm_like/graph/Graph.h"
#include "arm_like/kernels/ClDirectConv2dKernel.h"
#include "src/core/Text.h"
#include "src/kernels/conv/ConvProblem.h"
#include "tests/validation/support/QuantizedFixture.h"
#include "tests/validation/support/Specimens.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// Every output has another border along some axis, and no tile divides it.
const reference::Convolution bordered_volume{.input = {2, 32, {3, 7, 9}},
                                             .filters = 16,
                                             .kernel = {3, 3, 4},
                                             .stride = {1, 1, 2},
                                             .dilation = {1, 2, 1},
                                             .pad = {1, 2, 3},
                                             .pad_end = {1, 3, 2}};

constexpr reference::Quantization unsigned_bytes{0.02F, 201, false};

TensorInfo with_scale(TensorInfo info, const QuantizationInfo &quantization) {
    return info.set_quantization_info(quantization);
}

}  // namespace

TEST_SUITE_BEGIN("Quantized");

TEST_CASE("the device's own kernels are exact") {
    QuantizedFixture conv(bordered_volume, {.input = unsigned_bytes, .unquantized_dst = DataType::S32});
    Selected layer = conv.layer();
    for (std::set<std::string> kinds; const CandidateInfo &candidate : layer.candidates()) {
        if (!kinds.insert(kind_of(candidate.name)).second || kinds.size() > (runs_on_cpu() ? 2 : 20)) continue;
        layer.use_candidate(candidate.name);
        conv.check(layer);
    }
}

TEST_CASE("wgmma marches through borders, and requantises with a residual") {
    const PretendDevice device = desktop_gpu(TensorCores::WGMMA);
    QuantizedFixture conv(bordered_volume, {.residual = unsigned_bytes, .activation = ActivationFunction::RELU});
    conv.check_tiles({"wgmma ", " march "});
}

TEST_CASE("mma.sync takes channels first, and weights with a zero point for each filter") {
    const PretendDevice device = desktop_gpu(TensorCores::MMA);
    QuantizedFixture conv({.input = {1, 20, {1, 6, 16}, false}, .filters = 24, .kernel = {1, 3, 3}, .pad = {0, 1, 1}},
                          {.output = unsigned_bytes, .weights = {1, 0, false}, .spread_zeros = true});
    conv.check_tiles({"mma ", " planar="});
}

TEST_CASE("a first layer's few channels are read as words") {
    const PretendDevice device = desktop_gpu(TensorCores::WGMMA);
    QuantizedFixture conv({.input = {2, 3, {1, 9, 12}},
                           .filters = 16,
                           .kernel = {1, 3, 5},
                           .stride = {1, 2, 1},
                           .pad = {0, 1, 3},
                           .pad_end = {0, 1, 6}},
                          {.input = unsigned_bytes, .unquantized_dst = DataType::S32});
    conv.check_tiles({"wgmma ", " words"});
}

TEST_CASE("the deepest filters neither wrap nor saturate at the extremes") {
    // 33,024 products of 255 and 255 just fit in S32, and those of the bytes as they are have another sum.
    const reference::Convolution deepest{
        .input = {1, 11008, {1, 1, 3}}, .filters = 2, .kernel = {1, 1, 3}, .pad = {0, 0, 1}};
    const auto check = [&](reference::Quantization input, int x, reference::Quantization weights, int w) {
        QuantizedFixture conv(deepest, {.input = input,
                                        .weights = weights,
                                        .unquantized_dst = DataType::S32,
                                        .bias = false,
                                        .constant = {{x, w}}});
        Selected layer = conv.layer();
        conv.check(layer);
    };
    check({1, 0}, -128, {1, 0}, -128);
    check({1, 127}, -128, {1, 255, false}, 0);
    check({1, 0, false}, 255, {1, -128}, 127);
}

TEST_CASE("a fully connected layer takes bytes, and describes an empty dst like src") {
    QuantizedFixture conv({.input = {3, 40}, .filters = 10}, {.input = unsigned_bytes, .output = unsigned_bytes});
    CLTensor src(with_scale(TensorInfo::matrix(3, 40, DataType::QASYMM8), {0.02F, 201})), dst;
    CLTensor weights(
        with_scale(TensorInfo::matrix(10, 40, DataType::QSYMM8_PER_CHANNEL), conv.expected.filter_scales()));
    write_tensor(src, conv.expected.stored_src());
    write_tensor(weights, conv.expected.stored_weights());
    CLFullyConnectedLayer layer;
    layer.configure(&src, &weights, &conv.bias, &dst);
    CHECK(dst.info()->quantization_info() == src.info()->quantization_info());
    dst.allocator()->allocate();
    layer.run();
    write_tensor(conv.dst, read_tensor(dst));
    conv.check_result(conv.dst, conv.expected);
}

TEST_CASE("a depthwise layer has a scale for each filter") {
    QuantizedFixture conv({.input = {1, 3, {1, 5, 6}, false},
                           .filters = 6,
                           .groups = 3,
                           .kernel = {1, 3, 3},
                           .pad = {0, 1, 1},
                           .pad_end = {0, 1, 1}},
                          {});
    GuardedTensor weights(
        with_scale(TensorInfo::nchw(1, 6, 3, 3, DataType::QSYMM8_PER_CHANNEL), conv.expected.filter_scales()),
        conv.expected.stored_weights());
    CLDepthwiseConvolutionLayer layer;
    layer.configure(&conv.src, &weights, &conv.bias, &conv.dst, PadStrideInfo(1, 1, 1, 1), 2);
    conv.check(layer);
}

TEST_CASE("a transposed convolution of bytes is a convolution of its input, spread out") {
    for (const DataType unquantized : {DataType::UNKNOWN, DataType::S32}) {
        const reference::Convolution shape{.input = {2, 6, {1, 4, 5}}, .filters = 8, .groups = 2, .kernel = {1, 3, 3}};
        QuantizedFixture conv(
            shape, {.weights = {1, 100, false},
                    .spread_zeros = true,
                    .activation = unquantized == DataType::S32 ? ActivationLayerInfo() : ActivationFunction::RELU});
        reference::QuantizedConvolution spread = conv.expected;
        const reference::Convolution &given = conv.expected.sums;
        reference::Convolution &sums = spread.sums;
        sums.input.size = {1, 7, 9}, sums.pad = sums.pad_end = {0, 2, 2};
        sums.src.assign(sums.input.count(), 0);
        for (int64_t i = 0; i < given.input.count(); ++i) {
            const auto [n, c, at] = given.input.place(i);
            sums.src[sums.input.index({n, c, {0, 2 * at[1], 2 * at[2]}})] = given.src[i];
        }
        for (int64_t i = 0; i < std::ssize(given.weights); ++i) {
            const auto [f, c, at] = given.weight_shape().place(i);
            sums.weights[sums.weight_shape().index({f, c, {0, 2 - at[1], 2 - at[2]}})] = given.weights[i];
        }
        GuardedTensor dst(unquantized == DataType::S32 ? info_for(sums.output(), unquantized)
                                                       : with_scale(info_for(sums.output(), DataType::QASYMM8_SIGNED),
                                                                    conv.dst.info()->quantization_info()));
        run_layer<CLDeconvolutionLayer>(
            &conv.src, &conv.weights, &conv.bias, &dst,
            DeconvolutionInfo{.stride = {2, 2, 1}, .act_info = conv.info.act_info, .num_groups = 2});
        conv.check_result(dst, spread);
    }
}

TEST_CASE("a matrix product of two operands of bytes, with any signs and zero points") {
    constexpr size_t rows = 21, columns = 48, depth = 37, batch = 2;
    constexpr reference::Quantization signed_bytes{0.01F, 127}, output{0.4F, -100};
    const auto matrices = [](size_t count, size_t height, size_t width, const reference::Quantization &type) {
        return TensorInfo({width, height, count}, 1, type_of(type), {type.scale, type.zero});
    };
    const std::vector<float> x = unsigned_bytes.bytes(reference::Random(1), batch * rows * depth),
                             w = signed_bytes.bytes(reference::Random(2), batch * depth * columns);
    const auto check = [&](const std::string &word, bool gives_sums) {
        GuardedTensor a(matrices(batch, rows, depth, unsigned_bytes), x),
            b(matrices(batch, depth, columns, signed_bytes), w);
        TensorInfo result = matrices(batch, rows, columns, output);
        GuardedTensor dst(gives_sums ? result.set_data_type(DataType::S32) : result);
        CLMatMul layer;
        layer.configure(&a, &b, &dst, MatMulInfo());
        use_candidate_with(layer, {word});
        layer.run();
        reference::ErrorMeter meter;
        for (size_t i = 0; const float value : dst.read()) {
            const size_t column = i % columns, row = i++ / columns;
            double sum = 0;
            for (size_t k = 0; k < depth; ++k)
                sum += (x[row * depth + k] - unsigned_bytes.zero) *
                       (w[(row / rows * depth + k) * columns + column] - signed_bytes.zero);
            meter.add(value, gives_sums ? sum : output.steps(sum * unsigned_bytes.scale * signed_bytes.scale));
        }
        CHECK_MESSAGE(meter.absolute() <= (gives_sums ? 0 : reference::step_tolerance), layer.method());
    };
    check("registers", true);
    const PretendDevice device = desktop_gpu(TensorCores::WGMMA);
    check("staged=", false);
}

TEST_CASE("a graph convolves bytes that lie in vectors of 32 into vectors of 4") {
    QuantizedFixture conv(
        {.input = {2, 64, {1, 3, 5}, false}, .filters = 8, .kernel = {1, 3, 3}, .pad = {0, 1, 1}, .pad_end = {0, 1, 1}},
        {.bias = false});
    const reference::QuantizedConvolution &data = conv.expected;
    const auto blocked = [](size_t i, size_t count) {
        return i / 15 / count * 15 * count + i % 15 * count + i / 15 % count;
    };
    const auto bytes = [](int64_t id, int64_t channels, int64_t count) {
        return graph::TensorDescriptor::Builder()
            .id(id)
            .data_type(DataType::S8)
            .dimensions({2, channels, 3, 5})
            .vectorised(1, count)
            .build();
    };
    graph::Graph graph;
    const auto scale = [&](const reference::Quantization &q) { return graph.constant({{}, DataType::F32, {q.scale}}); };
    const auto zero = [&](const reference::Quantization &q) {
        return graph.constant({{}, DataType::S8, {double(q.zero)}});
    };
    const graph::Value x = graph.dequantize(graph.input(bytes(1, 64, 32)), scale(data.input), zero(data.input));
    const graph::Value w =
        graph.dequantize(graph.constant(HostArray::of({8, 64, 3, 3}, data.stored_weights()).cast(DataType::S8)),
                         graph.constant(HostArray::of({8, 1, 1, 1}, data.filter_scales())));
    graph.output(graph.quantize(graph.convolution(x, w, {}, conv.info), scale(data.output), zero(data.output)),
                 bytes(2, 8, 4));
    graph::Network network = graph.build();
    CHECK(std::ranges::any_of(network.layers(), [](const graph::Network::Layer &layer) {
        return contains(layer.function->describe(), "conv QASYMM8");
    }));

    std::vector<float> src(data.sums.src.size()), dst(data.sums.output().count());
    for (size_t i = 0; const float byte : data.stored_src()) src[blocked(i++, 32)] = byte;
    write_tensor(network.tensor(1), src);
    network.run();
    const std::vector<float> vectors = read_tensor(network.tensor(2));
    for (size_t i = 0; i < dst.size(); ++i) dst[i] = vectors[blocked(i, 4)];
    write_tensor(conv.dst, dst);
    conv.check_result(conv.dst, data);
}

TEST_CASE("bad scales, zero points and types are refused by name") {
    using enum DataType;
    const TensorInfo src = with_scale(TensorInfo::nhwc(1, 4, 4, 8, QASYMM8), {0.5F, 3}), empty;
    const TensorInfo weights = with_scale(TensorInfo::nhwc(2, 1, 1, 8, QSYMM8_PER_CHANNEL), std::vector{1.F, 2.F});
    const TensorInfo dst = with_scale(TensorInfo::nhwc(1, 4, 4, 2, QASYMM8_SIGNED), 1.F);
    const auto validate = [](const TensorInfo &x, const TensorInfo &w, const TensorInfo &y,
                             const TensorInfo *bias = nullptr, const ActivationLayerInfo &activation = {}) {
        return CLConvolutionLayer::validate(&x, &w, bias, &y, Conv3dInfo{.act_info = activation});
    };
    CHECK(validate(src, weights, dst));
    for (const float scale : {0.F, -1.F, INFINITY, NAN}) {
        const std::string text = fmt::format(" has the scale {}", scale);
        CHECK_REFUSED(validate(with_scale(src, scale), weights, dst), ("src" + text).c_str());
        CHECK_REFUSED(validate(src, with_scale(weights, std::vector{1.F, scale}), dst), ("weights" + text).c_str());
        CHECK_REFUSED(validate(src, weights, with_scale(dst, scale)), ("dst" + text).c_str());
        CHECK_REFUSED(validate(src, weights, with_scale(empty, scale)), ("dst" + text).c_str());
    }
    CHECK_REFUSED(validate(with_scale(src, 1e30F), weights, with_scale(dst, 1e-30F)), "not finite");
    CHECK_REFUSED(validate(with_scale(src, {}), weights, dst), "src is QASYMM8, but has no scale");
    CHECK_REFUSED(validate(with_scale(src, {1.F, -1}), weights, dst), "src has the zero point -1");
    CHECK_REFUSED(validate(src, with_scale(weights, {1.F, 1}), dst), "weights has the zero point 1");
    CHECK_REFUSED(validate(src, with_scale(weights, std::vector{1.F, 1.F, 1.F}), dst), "one for each of its 2 filters");
    CHECK_REFUSED(validate(src, TensorInfo(weights).set_data_type(F32), dst), "weights is F32");
    CHECK_REFUSED(opencl::kernels::ClDirectConv2dKernel::validate(&src, &weights, nullptr, &dst, Conv3dInfo{}),
                  "use a convolution layer");
    const TensorInfo bias = TensorInfo::vector(2, F32);
    CHECK_REFUSED(validate(src, weights, dst, &bias), "must be S32");
    CHECK_REFUSED(validate(src, weights, TensorInfo(dst).set_data_type(S16)), "dst is S16");
    CHECK_REFUSED(validate(src, weights, TensorInfo(dst).set_data_type(S32), nullptr, ActivationFunction::RELU),
                  "no activation");
}

TEST_CASE("layers that differ only in their scales share tuning results and programs") {
    const auto problem = [](float scale) {
        const TensorInfo src = with_scale(TensorInfo::nhwc(1, 4, 4, 8, DataType::QASYMM8), scale), dst;
        const TensorInfo weights = with_scale(TensorInfo::nhwc(2, 1, 1, 8, DataType::QASYMM8_SIGNED), 3 * scale);
        return ConvProblem::of(&src, &weights, nullptr, &dst, {.act_info = ActivationFunction::RELU});
    };
    CHECK(problem(1).describe() == problem(0.1F).describe());
    CHECK(problem(1).options().text() == problem(0.1F).options().text());
}

TEST_CASE("the host rounds ties to even, and saturates") {
    const QuantizationInfo halves(0.5F, 3);
    CHECK(quantize_qasymm8(0.25F, halves) == 3);
    CHECK(quantize_qasymm8(0.75F, halves) == 5);
    CHECK(quantize_qasymm8(-9, halves) == 0);
    CHECK(quantize_qasymm8_signed(1e9F, halves) == 127);
    CHECK(dequantize_qasymm8(255, halves) == 126);
    CHECK(dequantize_qasymm8_signed(-128, halves) == -65.5F);
}

TEST_SUITE_END();
