#include "src/kernels/layers/MapKernel.h"
#include "src/kernels/layers/ResampleKernel.h"
#include "src/kernels/layers/SoftmaxKernel.h"
#include "tests/validation/reference/Activation.h"
#include "tests/validation/support/ConvFixture.h"

using namespace arm_like;
using namespace arm_like::test;

TEST_SUITE_BEGIN("Layers");

namespace {

using Floats = std::vector<float>;
using enum DataType;
using enum GuardedTensor::Fit;

/// A tensor of random values that remembers them.
struct Operand : GuardedTensor {
    explicit Operand(const TensorInfo &info, Fit fit = DENSE, uint64_t seed = 0)
        : Operand(info, reference::Random(info.total_size() + seed).values(info.tensor_shape().total_size(), true),
                  fit) {}
    Operand(const TensorInfo &info, const Floats &given, Fit fit = DENSE)
        : GuardedTensor(info, given, fit), values(given) {}

    /// An axis of size 1 is repeated.
    double operator[](const Coordinates &place) const {
        size_t index = 0;
        for (size_t d = MAX_DIMS; d-- > 0;)
            index = index * info()->dimension(d) + (info()->dimension(d) > 1 ? place[d] : 0);
        return values.at(index);
    }

    Floats values;
};

using Formula = std::function<double(Coordinates)>;

void check_elements(GuardedTensor &dst, const Formula &expected, bool exact = false) {
    std::vector<double> values;
    execute_window_loop(Window(dst.info()->tensor_shape()),
                        [&](const Coordinates &at) { values.push_back(expected(at)); });
    CHECK(relative_error(dst.read(), [&](size_t i) { return values[i]; }) <=
          (exact ? 0 : tolerance_for(dst.info()->data_type())));
}

template <typename Layer, typename... Arguments>
void run_layer(const Arguments &...arguments) {
    Layer layer;
    layer.configure(arguments...);
    layer.run();
}

/// The result of a layer on a vector, with `length` elements of type `to`.
template <typename Layer, typename... Arguments>
Floats row_through(const Floats &row, DataType from, size_t length, DataType to, const Arguments &...arguments) {
    Operand src(TensorInfo::vector(row.size(), from), row);
    GuardedTensor dst(TensorInfo::vector(length, to));
    run_layer<Layer>(&src, &dst, arguments...);
    return dst.read();
}

/// A device on which layers work in teams and through local memory, and for which small tensors are large.
void as_small_gpu(DeviceFacts &facts) {
    if (facts.is_cpu()) facts.target = GPUTarget::AMD;
    facts.compute_units = 1;
}

/// Runs a kernel on two halves of its window. The first must leave the second untouched.
template <typename Kernel, typename Problem>
void run_in_halves(const Problem &problem, Operand &src, GuardedTensor &dst, size_t dimension) {
    Kernel kernel;
    kernel.configure(CLScheduler::get().compile_context(), problem);
    ITensorPack pack{{ACL_SRC, &src}, {ACL_DST, &dst}};
    dst.poison();
    size_t done = 0;
    for (size_t half = 0; half < 2; ++half) {
        const Window part = kernel.window().split_window(dimension, half, 2);
        kernel.run_op(pack, part, CLScheduler::get().queue());
        done += part.num_iterations_total();
        CHECK(std::ranges::count_if(dst.read(), [](float v) { return !std::isnan(v); }) == done);
    }
}

Formula softmax_of(const Operand &src, size_t axis, double beta, bool logarithm) {
    return [=, &src](Coordinates at) {
        const double x = beta * src[at];
        double sum = 0;
        for (at[axis] = 0; at[axis] < int(src.info()->dimension(axis)); ++at[axis]) sum += std::exp(beta * src[at] - x);
        return logarithm ? -std::log(sum) : 1 / sum;
    };
}

}  // namespace

TEST_CASE("every activation agrees with the reference, in place, and keeps NaN") {
    for (int f = 0; f <= static_cast<int>(ActivationFunction::GELU); ++f) {
        const ActivationLayerInfo info(static_cast<ActivationFunction>(f), 1.5F, -0.5F);
        const reference::Activation expected{string_from_activation_func(info.activation()), 1.5, -0.5};
        INFO(expected.name);
        Operand x(TensorInfo::vector(11, F32), {-30, -4, -1.5F, -0.25F, 0, 1e-3F, 0.5F, 2, 3.5F, 7, NAN});
        run_layer<CLActivationLayer>(&x, nullptr, info);
        check_elements(x, [&](Coordinates at) { return expected(x[at]); });
    }
}

TEST_CASE("tensors of any length share one program") {
    const auto negate = [](size_t length) {
        Operand x(TensorInfo::vector(length, F16));
        run_layer<CLActivationLayer>(&x, &x, ActivationLayerInfo(ActivationFunction::LINEAR, -1));
        check_elements(x, [&](Coordinates at) { return -x[at]; }, true);
        return CLScheduler::get().compile_context().num_programs();
    };
    const size_t programs = negate(1000);
    for (const size_t length : {3, 8, 77, 1025}) CHECK(negate(length) == programs);
}

TEST_CASE("arithmetic broadcasts either side") {
    const PretendDevice device(as_small_gpu);
    Operand planes(TensorInfo::nchw(2, 5, 7, 9, F16)), channels(TensorInfo::nchw(1, 5, 1, 1, F16));
    GuardedTensor dst(TensorInfo::nchw(2, 5, 7, 9, F16));
    run_layer<CLArithmeticAddition>(&planes, &channels, &dst, ConvertPolicy::WRAP,
                                    ActivationLayerInfo(ActivationFunction::RELU));
    check_elements(dst, [&](Coordinates at) { return std::max(0., planes[at] + channels[at]); });
    run_layer<CLArithmeticSubtraction>(&channels, &planes, &dst, ConvertPolicy::WRAP);
    check_elements(dst, [&](Coordinates at) { return channels[at] - planes[at]; });

    Operand pixels(TensorInfo::nhwc(2, 3, 5, 16, F16)), gates(TensorInfo::nhwc(2, 1, 1, 16, F16));
    run_layer<CLPixelWiseMultiplication>(&pixels, &gates, &pixels, 0.5F, ConvertPolicy::WRAP, RoundingPolicy::TO_ZERO);
    check_elements(pixels, [&](Coordinates at) { return pixels[at] * gates[at] / 2; });

    Operand column(TensorInfo::matrix(101, 1, F32), RAGGED), row(TensorInfo::matrix(1, 83, F32));
    GuardedTensor table(TensorInfo::matrix(101, 83, F32), {}, RAGGED);
    run_layer<CLArithmeticDivision>(&column, &row, &table);
    check_elements(table, [&](Coordinates at) { return column[at] / row[at]; });
}

TEST_CASE("minimum and maximum keep NaN") {
    Operand a(TensorInfo::vector(4, F32), {1, 5, NAN, 2}), b(TensorInfo::vector(4, F32), {3, -1, 0, NAN});
    GuardedTensor dst(TensorInfo::vector(4, F32));
    run_layer<CLElementwiseMin>(&a, &b, &dst);
    check_elements(dst, [](Coordinates at) { return Floats{1, -1, NAN, NAN}[at.x()]; }, true);
    run_layer<CLElementwiseMax>(&a, &b, &dst);
    check_elements(dst, [](Coordinates at) { return Floats{3, 5, NAN, NAN}[at.x()]; }, true);
}

TEST_CASE("casts round, saturate and wrap") {
    using enum ConvertPolicy;
    CHECK(row_through<CLCast>({2049, 2051, 7e4, -0.5F, 1}, F32, 5, F16, WRAP) ==
          Floats{2048, 2052, INFINITY, -0.5F, 1});
    CHECK(row_through<CLCast>({-2.9F, 2.9F, 300, NAN}, F32, 4, U8, WRAP) == Floats{0, 2, 255, 0});
    CHECK(row_through<CLCast>({-2.5F, 2.5F, -INFINITY}, F16, 3, S32, WRAP) == Floats{-2, 2, -0x1p31F});
    CHECK(row_through<CLCast>({-1, 257, 9}, S32, 3, U8, WRAP) == Floats{255, 1, 9});
    CHECK(row_through<CLCast>({-1, 257, 9}, S32, 3, U8, SATURATE) == Floats{0, 255, 9});
    const Floats bytes{0, 1, 127, 128, 255, 3, 4, 5, 6, 7};
    CHECK(row_through<CLCast>(bytes, U8, bytes.size(), F16, SATURATE) == bytes);
}

TEST_CASE("batch normalisation works in both layouts, and folds into weights") {
    const TensorInfo vector = TensorInfo::vector(4, F32);
    Operand mean(vector, DENSE, 1), var(vector, {0, 0.5F, 2, 9}), beta(vector, DENSE, 2), gamma(vector, DENSE, 3);
    const auto scale = [&](int c) { return gamma[c] / std::sqrt(var[c] + 0.01); };

    Operand planes(TensorInfo::nchw(2, 4, 3, 5, F16)), pixels(TensorInfo::ndhwc(2, 2, 3, 5, 4, F32));
    GuardedTensor dst(TensorInfo::nchw(2, 4, 3, 5, F16));
    run_layer<CLBatchNormalizationLayer>(&planes, &dst, &mean, &var, &beta, &gamma, 0.01F);
    check_elements(dst, [&](Coordinates at) { return (planes[at] - mean[at[2]]) * scale(at[2]) + beta[at[2]]; });
    run_layer<CLBatchNormalizationLayer>(&pixels, nullptr, &mean, &var);
    check_elements(pixels, [&](Coordinates at) { return (pixels[at] - mean[at[0]]) / std::sqrt(var[at[0]] + 0.001); });

    Operand weights(TensorInfo::nhwc(4, 3, 3, 2, F32)), depthwise(TensorInfo::nhwc(1, 3, 3, 4, F32)), bias(vector);
    GuardedTensor fused_weights(*weights.info()), fused_bias(vector);
    run_layer<CLFuseBatchNormalization>(&weights, &mean, &var, &fused_weights, &fused_bias, nullptr, &beta, &gamma,
                                        0.01F);
    check_elements(fused_weights, [&](Coordinates at) { return weights[at] * scale(at[3]); });
    check_elements(fused_bias, [&](Coordinates c) { return beta[c] - mean[c] * scale(c[0]); });
    run_layer<CLFuseBatchNormalization>(&depthwise, &mean, &var, nullptr, nullptr, &bias, &beta, &gamma, 0.01F,
                                        FuseBatchNormalizationType::DEPTHWISECONVOLUTION);
    check_elements(depthwise, [&](Coordinates at) { return depthwise[at] * scale(at[0]); });
    check_elements(bias, [&](Coordinates c) { return beta[c] + (bias[c] - mean[c]) * scale(c[0]); });
}

TEST_CASE("softmax runs along any axis") {
    const auto check = [](const TensorInfo &info, int axis, GuardedTensor::Fit fit) {
        Operand src(info, fit);
        GuardedTensor dst(info, {}, fit);
        INFO(info.describe(), " axis ", axis);
        run_layer<CLSoftmaxLayer>(&src, &dst, 3.F, axis);
        check_elements(dst, softmax_of(src, axis < 0 ? axis + info.num_dimensions() : axis, 3, false));
    };
    check(TensorInfo::matrix(3, 1000, F16), 0, DENSE);
    const PretendDevice device(as_small_gpu);
    check(TensorInfo::matrix(3, 1000, F16), 0, DENSE);
    check(TensorInfo::matrix(70, 37, F32), -1, RAGGED);
    check(TensorInfo::nchw(2, 300, 3, 12, F32), 2, DENSE);
    check(TensorInfo::nchw(2, 1, 3, 4, F32), 2, DENSE);

    Operand x(TensorInfo::matrix(2, 4, F32), {1000, 999, -INFINITY, 990, -1000, -1001, -1002, -1003});
    run_layer<CLLogSoftmaxLayer>(&x, &x);
    check_elements(x, [&](Coordinates at) { return std::isinf(x[at]) ? -INFINITY : softmax_of(x, 0, 1, true)(at); });
}

TEST_CASE("permute gives the same by both methods") {
    const auto check = [](const TensorInfo &info, const PermutationVector &order, GuardedTensor::Fit fit) {
        Operand src(info, reference::Random(1).integers(info.tensor_shape().total_size(), 1000), fit);
        CLTensor described;
        CLPermute layer;
        layer.configure(&src, &described, order);
        GuardedTensor dst(*described.info(), {}, fit);
        layer.configure(&src, &dst, order);
        for (const CandidateInfo &candidate : layer.candidates()) {
            INFO(info.describe(), " ", candidate.name);
            dst.poison();
            layer.use_candidate(candidate.name);
            layer.run();
            const auto expected = [&](Coordinates at) {
                Coordinates from = at;
                for (size_t d = 0; d < order.num_dimensions(); ++d) from[order[d]] = at[d];
                return src[from];
            };
            check_elements(dst, expected, true);
        }
        return described.info()->data_layout();
    };
    CHECK(check(TensorInfo::nchw(2, 72, 9, 8, F16), {2, 0, 1}, DENSE) == DataLayout::NHWC);
    CHECK(check(TensorInfo::nhwc(1, 35, 41, 3, F32), {1, 2, 0}, DENSE) == DataLayout::NCHW);
    check({{3, 4, 2, 5, 2, 3}, 1, S32}, {4, 2, 5, 0, 3, 1}, RAGGED);
}

TEST_CASE("copy, reshape and flatten keep the reading order") {
    Operand src(TensorInfo::nhwc(2, 3, 4, 5, F16), RAGGED);
    GuardedTensor copy(TensorInfo::nhwc(2, 3, 4, 5, F16)), reshaped(TensorInfo::matrix(15, 8, F16), {}, RAGGED);
    run_layer<CLCopy>(&src, &copy);
    CHECK(copy.read() == src.values);
    run_layer<CLReshapeLayer>(&src, &reshaped);
    CHECK(reshaped.read() == src.values);
    GuardedTensor rows(TensorInfo::matrix(2, 60, F16));
    run_layer<CLFlattenLayer>(&copy, &rows);
    CHECK(rows.read() == src.values);
}

TEST_CASE("concatenation joins along inner and outer axes") {
    for (const size_t axis : {0, 2}) {
        const auto part = [&](size_t length) { return TensorInfo(TensorShape(8, 3, 4, 2).set(axis, length), 1, F32); };
        Operand a(part(4)), b(part(3));
        GuardedTensor dst(part(11));
        run_layer<CLConcatenateLayer>(std::vector<const ICLTensor *>{&a, &b, &a}, &dst, axis);
        const auto expected = [&](Coordinates at) {
            const bool middle = at[axis] >= 4 && at[axis] < 7;
            at[axis] = middle ? at[axis] - 4 : at[axis] % 7;
            return middle ? b[at] : a[at];
        };
        check_elements(dst, expected, true);
    }
}

TEST_CASE("padding has four modes") {
    const auto padded = [](PaddingMode mode) {
        return row_through<CLPadLayer>({1, 2, 3}, F32, 7, F32, PaddingList{{2, 2}}, PixelValue(9), mode);
    };
    CHECK(padded(PaddingMode::CONSTANT) == Floats{9, 9, 1, 2, 3, 9, 9});
    CHECK(padded(PaddingMode::REFLECT) == Floats{3, 2, 1, 2, 3, 2, 1});
    CHECK(padded(PaddingMode::SYMMETRIC) == Floats{2, 1, 1, 2, 3, 3, 2});
    CHECK(padded(PaddingMode::REPLICATE) == Floats{1, 1, 1, 2, 3, 3, 3});

    Operand src(TensorInfo::nhwc(1, 3, 4, 8, F16));
    GuardedTensor dst(TensorInfo::nhwc(2, 5, 7, 16, F16));
    run_layer<CLPadLayer>(&src, &dst, PaddingList{{4, 4}, {1, 2}, {0, 2}, {1, 0}});
    const auto expected = [&](Coordinates at) {
        const Coordinates from(at[0] - 4, at[1] - 1, at[2]);
        return from[0] >= 0 && from[0] < 8 && from[1] >= 0 && from[1] < 4 && from[2] < 3 && at[3] == 1 ? src[from] : 0;
    };
    check_elements(dst, expected, true);
}

TEST_CASE("resizing gives the numbers that PyTorch gives") {
    using enum InterpolationPolicy;
    using enum SamplingPolicy;
    const auto check = [](InterpolationPolicy interpolation, SamplingPolicy sampling, bool align,
                          const Floats &expected) {
        const ScaleKernelInfo info(interpolation, BorderMode::REPLICATE, {}, sampling, false, align);
        const Floats row = row_through<CLScale>({0, 10, 40}, F32, expected.size(), F32, info);
        CHECK(relative_error(row, [&](size_t i) { return expected[i]; }) <= tolerance_for(F32));
    };
    check(NEAREST_NEIGHBOR, TOP_LEFT, false, {0, 0, 10, 10, 40});
    check(NEAREST_NEIGHBOR, CENTER, false, {0, 0, 10, 40, 40});
    check(BILINEAR, CENTER, false, {0, 4, 10, 28, 40});
    check(BILINEAR, CENTER, false, {2.5F, 32.5F});
    check(BILINEAR, TOP_LEFT, true, {0, 5, 10, 25, 40});
}

TEST_CASE("linear resizing of a volume reproduces a linear function, in both layouts") {
    const auto ramp = [](double c, double x, double y, double z) { return c + 2 * x - 3 * y + 5 * z; };
    for (const bool channels_last : {true, false}) {
        const reference::Shape from{1, 8, {2, 5, 4}, channels_last}, to{1, 8, {5, 3, 7}, channels_last};
        Floats values(from.count());
        for (size_t i = 0; i < values.size(); ++i) {
            const auto [n, c, at] = from.place(i);
            values[i] = ramp(c, at[2], at[1], at[0]);
        }
        GuardedTensor src(info_for(from, F16), values), dst(info_for(to, F16));
        run_layer<CLScale>(&src, &dst, ScaleKernelInfo(InterpolationPolicy::BILINEAR, BorderMode::UNDEFINED));
        const auto expected = [&](size_t i) {
            const reference::Shape::Place out = to.place(i);
            const auto position = [&](int a) {
                return std::clamp((out.at[a] + 0.5) * from.size[a] / to.size[a] - 0.5, 0., from.size[a] - 1.);
            };
            return ramp(out.c, position(2), position(1), position(0));
        };
        CHECK(relative_error(dst.read(), expected) <= tolerance_for(F16));
    }
}

TEST_CASE("a fully connected layer takes rows in any shape, with weights either way round") {
    Operand src({{24, 3, 5}, 1, F32}, RAGGED), bias(TensorInfo::vector(10, F32));
    GuardedTensor dst({{10, 3, 5}, 1, F32});
    for (const bool row_per_output : {true, false}) {
        Operand weights(row_per_output ? TensorInfo::matrix(10, 24, F32) : TensorInfo::matrix(24, 10, F32));
        const FullyConnectedLayerInfo info{.activation_info = ActivationFunction::RELU,
                                           .transpose_weights = row_per_output};
        run_layer<CLFullyConnectedLayer>(&src, &weights, &bias, &dst, info);
        const auto expected = [&](Coordinates at) {
            double sum = bias[at[0]];
            for (int k = 0; k < 24; ++k)
                sum += src[{k, at[1], at[2]}] * weights[row_per_output ? Coordinates(k, at[0]) : Coordinates(at[0], k)];
            return std::max(0., sum);
        };
        check_elements(dst, expected);
    }
}

TEST_CASE("a fully connected layer reads images in the order that it was trained on") {
    Operand src(TensorInfo::nhwc(2, 3, 2, 8, F16)), weights(TensorInfo::matrix(7, 48, F16));
    GuardedTensor dst(TensorInfo::matrix(2, 7, F16));
    for (const DataLayout trained : {DataLayout::NHWC, DataLayout::NCHW}) {
        run_layer<CLFullyConnectedLayer>(&src, &weights, nullptr, &dst,
                                         FullyConnectedLayerInfo{.weights_trained_layout = trained});
        const reference::Shape features{1, 8, {1, 3, 2}, trained == DataLayout::NHWC};
        const auto expected = [&](Coordinates at) {
            double sum = 0;
            for (int k = 0; k < 48; ++k) {
                const auto [n, c, pixel] = features.place(k);
                sum += src[{c, pixel[2], pixel[1], at[1]}] * weights[{k, at[0]}];
            }
            return sum;
        };
        check_elements(dst, expected);
    }
}

TEST_CASE("a transposed convolution adds each input times the filters to the output") {
    const auto check = [](const reference::Convolution &forward, const reference::Dhw &extra,
                          const ConvFixture::Options &options) {
        // The fixture lays out the operands. Only its output size is not that of the transposed convolution.
        reference::Convolution roomy = forward;
        roomy.pad_end = {forward.input.size[0] > 1 ? 9 : 0, 9, 9};
        ConvFixture fixture(roomy, options);
        const reference::Convolution &conv = fixture.expected;
        reference::Shape out = conv.output();
        for (int i = 0; i < 3; ++i)
            out.size[i] = (conv.input.size[i] - 1) * conv.stride[i] + (conv.kernel[i] - 1) * conv.dilation[i] + 1 +
                          extra[i] - conv.pad[i] - forward.pad_end[i];

        std::vector<double> sums(out.count());
        const reference::Shape filters = conv.weight_shape();
        for (int64_t w = 0; w < filters.count(); ++w)
            for (int64_t i = 0; i < conv.input.count(); ++i) {
                const reference::Shape::Place weight = filters.place(w), from = conv.input.place(i);
                if (from.c != weight.n / (conv.filters / conv.groups) * filters.channels + weight.c) continue;
                reference::Dhw to{};
                for (int a = 0; a < 3; ++a)
                    to[a] = from.at[a] * conv.stride[a] + weight.at[a] * conv.dilation[a] - conv.pad[a];
                if (out.holds(to)) sums[out.index({from.n, weight.n, to})] += double{conv.src[i]} * conv.weights[w];
            }

        const Conv3dInfo &like = fixture.info;
        const DeconvolutionInfo info{.stride = like.stride,
                                     .padding = Padding3D(conv.pad[2], forward.pad_end[2], conv.pad[1],
                                                          forward.pad_end[1], conv.pad[0], forward.pad_end[0]),
                                     .output_padding = Size3D(extra[2], extra[1], extra[0]),
                                     .dilation = like.dilation,
                                     .act_info = like.act_info,
                                     .num_groups = like.num_groups};
        GuardedTensor dst(info_for(out, options.type), {}, options.fit);
        run_layer<CLDeconvolutionLayer>(&fixture.src, &fixture.weights, fixture.bias.get(), &dst, info);
        const auto expected = [&](size_t i) {
            return conv.activation(sums[i] + (options.bias ? conv.bias[out.place(i).c] : 0));
        };
        CHECK(relative_error(dst.read(), expected) == 0);
    };
    check({.input = {2, 8, {1, 4, 5}},
           .filters = 16,
           .kernel = {1, 3, 4},
           .stride = {1, 2, 2},
           .pad = {0, 1, 1},
           .pad_end = {0, 1, 2}},
          {0, 1, 0}, {.type = F16, .activation = ActivationFunction::RELU});
    check({.input = {1, 4, {3, 3, 4}}, .filters = 4, .kernel = {2, 2, 1}, .stride = {2, 2, 3}}, {0, 0, 2}, {});
    check({.input = {1, 6, {2, 3, 4}, false},
           .filters = 9,
           .groups = 3,
           .kernel = {2, 3, 3},
           .stride = {1, 3, 1},
           .dilation = {1, 2, 3},
           .pad = {0, 4, 1},
           .pad_end = {0, 0, 7}},
          {}, {.bias = false, .fit = RAGGED});
}

TEST_CASE("offsets reach beyond 2^31 elements") {
    constexpr size_t apart = (size_t{1} << 32) + 64;
    if (CLScheduler::get().facts().max_allocation < apart + 64) return report_skipped("no buffer of over 4 GiB");
    Operand src(TensorInfo::nhwc(2, 2, 2, 8, F16));
    TensorInfo spread = *src.info();
    spread.init(spread.tensor_shape(), 1, F16, {2, 16, 32, apart}, 0, apart + 64);
    CLTensor far(spread);
    run_layer<CLCopy>(&src, &far);

    GuardedTensor dst(TensorInfo::nhwc(2, 2, 2, 8, F16));
    const auto unchanged = [&](Coordinates at) { return src[at]; };
    run_layer<CLPoolingLayer>(&far, &dst, PoolingLayerInfo(PoolingType::MAX, 1, DataLayout::NHWC));
    check_elements(dst, unchanged, true);
    run_layer<CLSoftmaxLayer>(&far, &dst, 1.F, 3);
    check_elements(dst, softmax_of(src, 3, 1, false));
    run_layer<CLPadLayer>(&far, &dst, PaddingList{});
    check_elements(dst, unchanged, true);
}

TEST_CASE("the kernels honour a part of their window") {
    Operand src(TensorInfo::matrix(12, 12, F32));
    GuardedTensor dst(TensorInfo::matrix(12, 12, F32));
    const View in(ACL_SRC, *src.info()), out(ACL_DST, *dst.info());
    const Mapping transposition{.dst = out, .sources = {in.permuted(std::array<size_t, 2>{1, 0})}};
    const auto transposed = [&](Coordinates at) { return src[{at[1], at[0]}]; };
    run_in_halves<MapKernel>(transposition, src, dst, Window::DimX);
    check_elements(dst, transposed, true);
    run_in_halves<TransposeKernel>(transposition, src, dst, Window::DimY);
    check_elements(dst, transposed, true);
    run_in_halves<SoftmaxKernel>(Softmax{out, in}, src, dst, Window::DimX);
    check_elements(dst, softmax_of(src, 0, 1, false));
    run_in_halves<ResampleKernel>(Resampling{out, in, {{{.divisor = 2}}}}, src, dst, Window::DimX);
    check_elements(dst, [&](Coordinates at) { return src[{at[0] / 2, at[1]}]; }, true);
}

TEST_CASE("bad arguments to small layers are refused with the cause") {
    const TensorInfo image = TensorInfo::nhwc(1, 4, 4, 8, F32), other = TensorInfo::nhwc(1, 4, 3, 4, F32),
                     halves = TensorInfo::vector(8, F16), bytes = TensorInfo::vector(8, U8), empty;
    CHECK_REFUSED(CLActivationLayer::validate(&bytes, nullptr, {}), "must be F16 or F32");
    CHECK_REFUSED(CLArithmeticAddition::validate(&image, &other, &empty), "4 is neither 1 nor 8");
    CHECK_REFUSED(CLArithmeticAddition::validate(&image, &halves, &empty), "types must agree");
    CHECK_REFUSED(CLPixelWiseMultiplication::validate(&image, &image, nullptr), "dst is null");
    CHECK_REFUSED(CLCast::validate(&image, &empty, ConvertPolicy::WRAP), "needs the data type");
    CHECK_REFUSED(CLBatchNormalizationLayer::validate(&other, &empty, &halves, &halves), "vector of the 4 channels");
    CHECK_REFUSED(CLBatchNormalizationLayer::validate(&image, &empty, &halves, nullptr), "var is null");
    CHECK_REFUSED(CLFuseBatchNormalization::validate(&image, &halves, &halves, &empty, nullptr), "no bias");
    CHECK_REFUSED(CLSoftmaxLayer::validate(&image, &empty, 1, -4), "no axis -4");
    CHECK_REFUSED(CLConcatenateLayer::validate({&image, &other}, &empty, 0), "source 1 is");
    CHECK_REFUSED(CLConcatenateLayer::validate({}, &empty, 0), "nothing");
    CHECK_REFUSED(CLPermute::validate(&image, &empty, {0, 0, 1}), "each number below 3 once");
    CHECK_REFUSED(CLReshapeLayer::validate(&image, &other), "number of elements");
    CHECK_REFUSED(CLPadLayer::validate(&image, &empty, {{8, 0}}, {}, PaddingMode::REFLECT), "at most 7");
    CHECK_REFUSED(CLScale::validate(&image, &other, {InterpolationPolicy::BILINEAR, BorderMode::REPLICATE}), "C=8");

    const TensorInfo matrix = TensorInfo::matrix(3, 5, F32), filters = TensorInfo::nhwc(2, 3, 3, 8, F32);
    CHECK_REFUSED(CLFullyConnectedLayer::validate(&image, &matrix, nullptr, &empty), "the weights take 5 inputs");
    CHECK_REFUSED(CLFullyConnectedLayer::validate(&image, &filters, nullptr, &empty), "must be a matrix");
    const auto transposed = [&](const TensorInfo &src, const PadStrideInfo &window) {
        return CLDeconvolutionLayer::validate(&src, &filters, nullptr, &empty, window);
    };
    CHECK(transposed(TensorInfo::nhwc(1, 1, 1, 8, F32), {2, 2}));
    CHECK_REFUSED(transposed(other, {2, 2}), "each filter has 8 channels");
    CHECK_REFUSED(transposed(image, {2, 0}), "has a zero");
    CHECK_REFUSED(transposed(image, {1, 1, 3, 0}), "leaves none of the 6 outputs along the width");

    Operand square(TensorInfo::matrix(4, 4, F32));
    CHECK_FAILS(run_layer<CLPermute>(&square, &square, PermutationVector(1, 0)), "cannot work in place");
    CLSubTensor first_row(&square, {4, 1}, {0, 0});
    CHECK_FAILS(run_layer<CLArithmeticAddition>(&square, &first_row, &square), "elements lie elsewhere");
}

TEST_SUITE_END();
