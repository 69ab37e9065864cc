#include "tests/validation/support/QuantizedFixture.h"

#include "src/core/Text.h"
#include "src/kernels/conv/TiledLayout.h"
#include "src/operators/ConvSelection.h"

namespace arm_like::test {
namespace {

reference::QuantizedConvolution with_bytes(reference::Convolution shape, const QuantizedFixture::Options &options) {
    const ActivationLayerInfo &act = options.activation;
    shape.activation = {string_from_activation_func(act.activation()), act.a(), act.b()};
    reference::QuantizedConvolution conv(shape);
    conv.input = options.input, conv.output = options.output;
    for (int f = 0; reference::Quantization & filter : conv.filters) {
        filter = options.weights;
        if (options.spread_zeros) filter.zero = filter.least() + (filter.zero - filter.least() + 37 * f++) % 256;
    }
    conv.fit_scales();
    reference::Random random(shape.input.count());
    conv.randomise(random, options.bias);
    if (options.constant) {
        std::ranges::fill(conv.sums.src, options.constant->first - options.input.zero);
        std::ranges::fill(conv.sums.weights, options.constant->second - options.weights.zero);
    }
    return conv;
}

GuardedTensor stored_weights(const reference::QuantizedConvolution &conv, GuardedTensor::Fit fit) {
    reference::Convolution stored = conv.sums;
    stored.weights = conv.stored_weights();
    return weights_of(stored, {.type = type_of(conv.filters[0]), .fit = fit});
}

TensorInfo bytes_info(const reference::Shape &shape, const reference::Quantization &type, bool volumetric) {
    return info_for(shape, type_of(type), volumetric).set_quantization_info({type.scale, type.zero});
}

}  // namespace

DataType type_of(const reference::Quantization &quantization) {
    return quantization.is_signed ? DataType::QASYMM8_SIGNED : DataType::QASYMM8;
}

QuantizedFixture::QuantizedFixture(const reference::Convolution &shape, const Options &chosen)
    : options(chosen),
      expected(with_bytes(shape, options)),
      info(info_of(shape, {.activation = options.activation})),
      addends(options.residual.value_or(options.output).bytes(reference::Random(2), shape.output().count())),
      src(bytes_info(shape.input, options.input, is_volumetric(shape)), expected.stored_src(), options.fit),
      weights(stored_weights(expected, options.fit)),
      bias(TensorInfo::vector(shape.filters, DataType::S32), expected.sums.bias, options.fit),
      residual(bytes_info(shape.output(), options.residual.value_or(options.output), is_volumetric(shape)), addends,
               options.fit),
      dst(options.unquantized_dst == DataType::UNKNOWN
              ? bytes_info(shape.output(), options.output, is_volumetric(shape))
              : info_for(shape.output(), options.unquantized_dst, is_volumetric(shape)),
          {}, options.fit) {
    std::vector<int32_t> zeros(shape.filters);
    std::ranges::transform(expected.filters, zeros.begin(), &reference::Quantization::zero);
    weights.info()->set_quantization_info({expected.filter_scales(), zeros});
}

ConvProblem QuantizedFixture::problem() {
    ConvProblem conv =
        ConvProblem::of(src.info(), weights.info(), options.bias ? bias.info() : nullptr, dst.info(), info);
    if (options.residual)
        conv.residual = {Volume(*residual.info(), conv.layout, "residual"), *residual.info(), ACL_SRC_3};
    return conv;
}

ITensorPack QuantizedFixture::pack() {
    ITensorPack tensors{{ACL_SRC_0, &src}, {ACL_SRC_1, &weights}, {ACL_DST, &dst}};
    if (options.bias) tensors.add_tensor(ACL_SRC_2, &bias);
    if (options.residual) tensors.add_tensor(ACL_SRC_3, &residual);
    return tensors;
}

Selected QuantizedFixture::layer() { return {select_conv(problem(), CLScheduler::get().facts()), pack()}; }

void QuantizedFixture::check_tiles(std::initializer_list<std::string> words) {
    const ConvProblem conv = problem();
    Candidate best{.predicted_us = INFINITY};
    const auto visit = [&](const ConvRequest &request, const TiledLayout &layout, const TileConfig &config) {
        const double us = predict_tiled(request, layout, config);
        if (us >= best.predicted_us) return;
        const std::string name = layout.name(config);
        if (!std::ranges::all_of(words, [&](const std::string &word) { return contains(name, word); })) return;
        best = {name, us, [plan = layout.plan(conv, config, false)](const CLCompileContext &context) {
                    auto op = std::make_unique<ClOperator>();
                    append_conv(*op, context, plan);
                    return op;
                }};
    };
    for_each_tiled_config({conv, CLScheduler::get().facts(), Addressing::HALO}, visit);
    REQUIRE(best.make);
    Selected function({.problem = conv.describe(), .candidates = {best}}, pack());
    check(function);
}

void QuantizedFixture::check(CLFunction &function) {
    INFO(function.describe());
    dst.poison();
    function.run();
    check_result(dst, expected);
}

void QuantizedFixture::check_result(GuardedTensor &result, const reference::QuantizedConvolution &reference) const {
    result.read();  // For its guards
    const std::vector<double> exact = read_array(result).values<double>();
    const DataType type = result.info()->data_type();
    reference::ErrorMeter meter;
    for (int64_t i = 0; i < std::ssize(exact); ++i) {
        const double addend = options.residual ? (addends[i] - options.residual->zero) * options.residual->scale : 0;
        meter.add(exact[i], type == DataType::S32      ? reference.sums.at(i)
                            : is_data_type_float(type) ? reference.real(i, addend)
                                                       : reference.at(i, addend));
    }
    if (is_data_type_float(type))
        CHECK(meter.relative() <= tolerance_for(type));
    else
        CHECK(meter.absolute() <= (type == DataType::S32 ? 0 : reference::step_tolerance));
}

QuantizedFixture::Options random_quantization(reference::Random &random) {
    const auto any = [&](float scale) {
        reference::Quantization bytes{scale, 0, random.between(0, 1) == 0};
        bytes.zero = bytes.least() + std::array{0, 128, 255, random.between(1, 254)}.at(random.between(0, 3));
        return bytes;
    };
    using enum DataType;
    QuantizedFixture::Options options{.input = any(0.02F), .output = any(0.03F), .bias = random.between(0, 3) > 0};
    if (random.between(0, 2) == 0) options.weights = any(1), options.spread_zeros = random.between(0, 1) == 0;
    if (random.between(0, 4) == 0) options.fit = GuardedTensor::Fit::RAGGED;
    options.unquantized_dst = std::array{UNKNOWN, UNKNOWN, UNKNOWN, S32, S32, F32, F16}.at(random.between(0, 6));
    if (options.unquantized_dst == S32) return options;
    if (random.between(0, 1) == 0) options.residual = any(0.01F);
    const std::array<ActivationLayerInfo, 4> activations{{{},
                                                          ActivationFunction::RELU,
                                                          {ActivationFunction::LU_BOUNDED_RELU, 1, -0.5F},
                                                          ActivationFunction::HARD_SWISH}};
    options.activation = activations.at(random.between(0, 3));
    return options;
}

}  // namespace arm_like::test
