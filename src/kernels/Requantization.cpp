#include "src/kernels/Requantization.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "src/core/Arithmetic.h"
#include "src/core/Checks.h"
#include "src/core/DataTypes.h"
#include "src/kernels/Defines.h"

namespace arm_like {
namespace {

Expression times_plus(Expression x, double factor, double term) {
    if (factor != 1) x = x * Expression::constant(float(factor));
    return term != 0 ? x + Expression::constant(float(term)) : x;
}

/// The bounds of an activation that does nothing but clamp.
std::optional<std::pair<double, double>> clamping_bounds(const ActivationLayerInfo &activation) {
    using enum ActivationLayerInfo::ActivationFunction;
    switch (activation.enabled() ? activation.activation() : IDENTITY) {
        case IDENTITY: return {{-INFINITY, INFINITY}};
        case RELU: return {{0, INFINITY}};
        case BOUNDED_RELU: return {{0, activation.a()}};
        case LU_BOUNDED_RELU: return {{activation.b(), activation.a()}};
        default: return {};
    }
}

}  // namespace

UniformQuantizationInfo quantization_or_unit(const TensorInfo &info) {
    return is_data_type_quantized(info.data_type()) ? info.quantization_info().uniform()
                                                    : UniformQuantizationInfo(1, 0);
}

Requantization::Requantization(const TensorInfo &dst, const TensorInfo *residual,
                               const std::optional<Expression> &combination, const ActivationLayerInfo &activation)
    : epilogue(Expression::source(EPILOGUE_SUM, DataType::F32)) {
    const auto bounds = clamping_bounds(activation);
    if (dst.data_type() == DataType::S32) {
        require(!residual && !combination && bounds == clamping_bounds({}),
                "dst is S32, which holds the sums as they are: it takes no activation or residual");
        return;
    }
    if (residual && is_data_type_quantized(residual->data_type())) require_quantized_tensor(residual, "the residual");
    const UniformQuantizationInfo out = quantization_or_unit(dst),
                                  in = quantization_or_unit(residual ? *residual : dst);
    const Expression sum = epilogue, addend = Expression::source(EPILOGUE_RESIDUAL, DataType::F32);

    if (combination || !bounds || !is_data_type_quantized(dst.data_type())) {
        const Expression real = times_plus(times_plus(addend, 1, -in.offset), in.scale, 0);
        const std::array sources{sum, real, Expression::source(EPILOGUE_ALPHA, DataType::F32),
                                 Expression::source(EPILOGUE_BETA, DataType::F32)};
        const Expression combined = combination ? combination->with_sources(sources) : residual ? sum + real : sum;
        epilogue = times_plus(combined.activated(activation), 1.0 / out.scale, out.offset);
        return;
    }

    unit = out.scale;
    const double ratio = in.scale / unit;
    epilogue =
        residual ? sum + times_plus(addend, ratio, out.offset - in.offset * ratio) : times_plus(sum, 1, out.offset);
    const auto [least, greatest] = byte_range(dst.data_type());
    const float low = std::rint(bounds->first / unit + out.offset),
                high = std::rint(bounds->second / unit + out.offset);
    if (low > least) epilogue = {Operation::MAX, {epilogue, Expression::constant(low)}};
    if (high < greatest) epilogue = {Operation::MIN, {epilogue, Expression::constant(high)}};
}

float Requantization::scale(float a, float b) const {
    const double product = double(a) * b / unit;
    require(product <= FLT_MAX, "the scales {} and {} over the output's {} make a scale that is not finite", a, b,
            unit);
    return float(product);
}

TensorInfo resolve_quantized_destination(const TensorInfo *dst, TensorInfo expected, const TensorInfo &src) {
    require(dst != nullptr, "dst is null");
    if (dst->total_size() > 0) expected.set_data_type(dst->data_type());
    const DataType type = expected.data_type();
    require(is_data_type_quantized_asymmetric(type) || is_data_type_float(type) || type == DataType::S32,
            "dst is {}, but must be QASYMM8, QASYMM8_SIGNED, S32 or a float", string_from_data_type(type));
    if (!is_data_type_quantized(type)) return resolve_destination(dst, expected);
    expected.set_quantization_info((dst->quantization_info().empty() ? src : *dst).quantization_info());
    const TensorInfo result = resolve_destination(dst, expected);
    require_quantized_tensor(&result, "dst");
    return result;
}

int count_weight_parts(const TensorInfo &weights) {
    const auto [least, greatest] = byte_range(weights.data_type());
    const std::vector<int32_t> &given = weights.quantization_info().offset();
    const auto [lowest, highest] = std::ranges::minmax(given.empty() ? std::vector{0} : given);
    return std::max(ceil_div(greatest - lowest, 127), ceil_div(highest - least, 128));
}

void define_weight_zeros(CLBuildOptions &options, const TensorInfo &weights) {
    std::vector<int32_t> zeros = weights.quantization_info().offset();
    if (std::ranges::adjacent_find(zeros, std::not_equal_to()) == zeros.end()) zeros.resize(1);
    options.define("SIGNED_WEIGHTS", byte_range(weights.data_type()).first < 0);
    options.define_token("WEIGHT_ZEROS", fmt::format("{}", fmt::join(zeros, ",")));
}

}  // namespace arm_like
