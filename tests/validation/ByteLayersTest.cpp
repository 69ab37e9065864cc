// The small layers on quantised tensors, against the real numbers that those stand for.
#include "src/core/DataTypes.h"
#include "tests/validation/support/Operand.h"

namespace arm_like::test {
namespace {

/// Bytes from all over their range.
struct ByteOperand : Operand {
    ByteOperand(const TensorShape &shape, DataType type, const QuantizationInfo &quantization, Fit fit = DENSE)
        : Operand(TensorInfo(shape, 1, type, quantization), spread(shape.total_size(), type, quantization), fit) {}

    static Floats spread(size_t count, DataType type, const QuantizationInfo &quantization) {
        reference::Random random(count + quantization.uniform().offset);
        Floats bytes(count);
        for (float &byte : bytes) byte = float(random.between(byte_range(type).first, byte_range(type).second));
        return bytes;
    }

    double real(const Coordinates &at, size_t channel = 0) const {
        const auto [scale, zero] = info()->quantization_info().at(channel);
        return ((*this)[at] - zero) * scale;
    }
};

/// Each element must be the step nearest to its real number, or either one where that lies halfway.
void check_nearest_steps(GuardedTensor &dst, const Formula &real) {
    const auto [scale, zero] = dst.info()->quantization_info().uniform();
    const auto [least, greatest] = byte_range(dst.info()->data_type());
    Floats errors = dst.read();
    auto error = errors.begin();
    execute_window_loop(Window(dst.info()->tensor_shape()),
                        [&, step = scale, origin = zero, low = least, high = greatest](const Coordinates &at) {
                            *error = float(std::abs(*error - std::clamp<double>(real(at) / step + origin, low, high)));
                            ++error;
                        });
    CHECK(std::ranges::max(errors) < 0.501);
}

}  // namespace

TEST_SUITE_BEGIN("ByteLayers");

TEST_CASE("quantising rounds ties to even and saturates, and dequantising takes a scale for each channel") {
    Operand floats(TensorInfo::vector(7, F16), {-1000, -0.75F, -0.25F, 0.25F, 0.75F, 3, INFINITY});
    GuardedTensor bytes(TensorInfo({7}, 1, QASYMM8_SIGNED, {0.5F, 3})), again(TensorInfo({7}, 1, QASYMM8, {0.25F, 9}));
    run_layer<CLQuantizationLayer>(&floats, &bytes);
    CHECK(bytes.read() == Floats{-128, 1, 3, 3, 5, 9, 127});
    run_layer<CLQuantizationLayer>(&bytes, &again);
    CHECK(again.read() == Floats{0, 5, 9, 9, 13, 21, 255});

    ByteOperand weights({16, 2, 3}, QSYMM8_PER_CHANNEL, Floats{0.1F, 2, 30});
    GuardedTensor real(TensorInfo({16, 2, 3}, 1, F32));
    run_layer<CLDequantizationLayer>(&weights, &real);
    check_elements(real, [&](Coordinates at) { return weights.real(at, at[2]); });
}

TEST_CASE("arithmetic, activations, softmax and means work on the numbers that bytes stand for") {
    ByteOperand a({48, 3}, QASYMM8, {0.03F, 200}), b({48}, QASYMM8, {0.02F, 0}, RAGGED);
    GuardedTensor dst(TensorInfo({48, 3}, 1, QASYMM8, {0.01F, 7}));
    run_layer<CLArithmeticAddition>(&a, &b, &dst, ConvertPolicy::SATURATE,
                                    ActivationLayerInfo(ActivationFunction::RELU));
    check_nearest_steps(dst, [&](Coordinates at) { return std::max(0., a.real(at) + b.real(at)); });

    ByteOperand x({37, 3}, QASYMM8_SIGNED, {0.05F, -100});
    GuardedTensor means(TensorInfo({1, 3}, 1, QASYMM8_SIGNED, {0.04F, -128})),
        shares(TensorInfo({37, 3}, 1, QASYMM8_SIGNED));
    run_layer<CLReduceMean>(&x, Coordinates(0), true, &means);
    const auto sum_of = [&](Coordinates at, const auto &term) {
        double sum = 0;
        for (at[0] = 0; at[0] < 37; ++at[0]) sum += term(x.real(at));
        return sum;
    };
    check_nearest_steps(means, [&](Coordinates at) { return sum_of(at, std::identity{}) / 37; });
    run_layer<CLSoftmaxLayer>(&x, &shares);
    CHECK(shares.info()->quantization_info() == QuantizationInfo(1.F / 256, -128));
    check_nearest_steps(shares, [&](Coordinates at) {
        return std::exp(x.real(at)) / sum_of(at, [](double value) { return std::exp(value); });
    });
    run_layer<CLActivationLayer>(&x, nullptr, ActivationLayerInfo(ActivationFunction::TANH, 1, 1));
    check_nearest_steps(x, [&](Coordinates at) { return std::tanh(x.real(at)); });
}

TEST_CASE("concatenation, resizing and padding requantise") {
    ByteOperand a({16, 2}, QASYMM8, {0.1F, 100}), b({16, 1}, QASYMM8, {0.07F, 3});
    GuardedTensor joined(TensorInfo({16, 3}, 1, QASYMM8)), padded(TensorInfo({16, 3}, 1, QASYMM8));
    run_layer<CLConcatenateLayer>(std::vector<const ICLTensor *>{&a, &b}, &joined, size_t{1});
    check_nearest_steps(joined, [&](Coordinates at) { return at[1] < 2 ? a.real(at) : b.real(at); });
    run_layer<CLPadLayer>(&a, &padded, PaddingList{{0, 0}, {0, 1}},
                          PixelValue(0, QASYMM8, a.info()->quantization_info()));
    check_nearest_steps(padded, [&](Coordinates at) { return at[1] < 2 ? a.real(at) : 0; });

    GuardedTensor halved(TensorInfo({8, 2}, 1, QASYMM8, {0.06F, 30}));
    run_layer<CLScale>(&a, &halved, ScaleKernelInfo(InterpolationPolicy::BILINEAR, BorderMode::REPLICATE));
    check_nearest_steps(
        halved, [&](Coordinates at) { return (a.real({2 * at[0], at[1]}) + a.real({2 * at[0] + 1, at[1]})) / 2; });
}

TEST_CASE("a scale that is missing or bad is refused by name") {
    const TensorInfo real({4}, 1, F32), bare({4}, 1, QASYMM8), good({4}, 1, QASYMM8, {1, 0}),
        bad({4}, 1, QASYMM8, {-1, 0});
    CHECK_REFUSED(CLQuantizationLayer::validate(&real, &bare), "dst is QASYMM8, but has no scale");
    CHECK_REFUSED(CLQuantizationLayer::validate(&real, &real), "dst must be QASYMM8");
    CHECK_REFUSED(CLDequantizationLayer::validate(&bad, &real), "src has the scale -1");
    CHECK_REFUSED(CLArithmeticAddition::validate(&good, &bare, &good), "b is QASYMM8, but has no scale");
    CHECK_REFUSED(CLActivationLayer::validate(&good, &bad, {}), "dst has the scale -1");
}

TEST_SUITE_END();

}  // namespace arm_like::test
