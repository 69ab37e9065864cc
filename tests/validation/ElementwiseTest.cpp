// The layers that compute each element from the same element of their sources, and softmax.
#include "reference/Activation.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/Operand.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// A device on which layers work in teams and through local memory, and for which small tensors are large.
void as_small_gpu(DeviceFacts &facts) {
    if (facts.is_cpu()) facts.target = GPUTarget::AMD;
    facts.compute_units = 1;
}

}  // namespace

TEST_SUITE_BEGIN("Elementwise");

TEST_CASE("every activation agrees with the reference, in place, and keeps NaN") {
    for (int f = 0; f <= static_cast<int>(ActivationFunction::HARD_SIGMOID); ++f) {
        const ActivationLayerInfo info(static_cast<ActivationFunction>(f), 1.5F, -0.5F);
        const reference::Activation expected{string_from_activation_func(info.activation()), 1.5, -0.5};
        INFO(expected.name);
        Operand x(TensorInfo::vector(11, F32), {-30, -4, -1.5F, -0.25F, 0, 1e-3F, 0.5F, 2, 3.5F, 7, NAN});
        run_layer<CLActivationLayer>(&x, nullptr, info);
        check_elements(x, [&](Coordinates at) { return expected(x[at]); });
    }
}

TEST_CASE("tensors of any length share one program") {
    CLScheduler::get().compile_context().wait_for_builds();
    const DriverSpy spy;
    const auto negate = [&](size_t length) {
        Operand x(TensorInfo::vector(length, F16));
        run_layer<CLActivationLayer>(&x, &x, ActivationLayerInfo(ActivationFunction::LINEAR, -1));
        check_elements(x, [&](Coordinates at) { return -x[at]; }, true);
        return spy.builds.load();
    };
    const int programs = negate(1000);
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

TEST_CASE("bad arguments to element-wise layers are refused with the cause") {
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

    Operand square(TensorInfo::matrix(4, 4, F32));
    CLSubTensor first_row(&square, {4, 1}, {0, 0});
    CHECK_FAILS(run_layer<CLArithmeticAddition>(&square, &first_row, &square), "elements lie elsewhere");
}

TEST_SUITE_END();
