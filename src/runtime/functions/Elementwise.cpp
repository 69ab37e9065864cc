// The layers that compute each element from the same element of their sources, and softmax.
#include "arm_like/runtime/CL/functions/CLActivationLayer.h"
#include "arm_like/runtime/CL/functions/CLBatchNormalizationLayer.h"
#include "arm_like/runtime/CL/functions/CLCast.h"
#include "arm_like/runtime/CL/functions/CLElementwiseOperations.h"
#include "arm_like/runtime/CL/functions/CLFuseBatchNormalization.h"
#include "arm_like/runtime/CL/functions/CLPixelWiseMultiplication.h"
#include "arm_like/runtime/CL/functions/CLSoftmaxLayer.h"
#include "src/core/DataTypes.h"
#include "src/operators/MapSelection.h"
#include "src/operators/ReduceSelection.h"
#include "src/runtime/functions/Destination.h"

namespace arm_like {
namespace {

Mapping activation_mapping(const TensorInfo *src, const TensorInfo *dst, const ActivationLayerInfo &activation) {
    const TensorInfo &in = require_real_tensor(src, "src");
    const View out = destination_view(dst ? dst : src, in.tensor_shape(), in);
    const Expression x = Expression::real_source(0, in);
    return {out,
            {View(ACL_SRC, in)},
            x.activated(activation.enabled() ? activation : ActivationFunction::IDENTITY).stored_in(out.info)};
}

Mapping binary_mapping(Operation operation, const TensorInfo *a, const TensorInfo *b, const TensorInfo *dst,
                       const ActivationLayerInfo &activation, float scale = 1) {
    const auto [left, right, results] = broadcast_views(a, b, dst, require_real_tensor(a, "a").data_type());
    Expression result(operation,
                      {Expression::real_source(0, *a), Expression::real_source(1, require_real_tensor(b, "b"))});
    if (scale != 1) result = result * Expression::constant(scale);
    return {results, {left, right}, result.activated(activation).stored_in(results.info), name_of(operation)};
}

Operation operation_of(ArithmeticOperation operation) {
    using enum Operation;
    return std::array{ADD, SUBTRACT, DIVIDE, MIN, MAX}.at(static_cast<size_t>(operation));
}

Mapping cast_mapping(const TensorInfo *src, const TensorInfo *dst, ConvertPolicy policy) {
    const TensorInfo &in = require_tensor(src, "src");
    require(dst && dst->data_type() != DataType::UNKNOWN, "dst needs the data type to cast to");
    return {destination_view(dst, in.tensor_shape(), TensorInfo(in).set_data_type(dst->data_type())),
            {View(ACL_SRC, in)},
            Expression::source(0, in.data_type()).cast(dst->data_type(), policy)};
}

/// The parameters of a batch normalisation, in the roles from ACL_SRC_1 on.
struct Normalisation {
    const TensorInfo *mean, *var, *beta, *gamma;
    float epsilon;

    /// Normalises `x`, whose channels lie along `axis` of `dst`. An absent `x`, mean or beta counts as zero.
    Mapping mapping(const std::optional<View> &x, const View &dst, size_t axis,
                    const ActivationLayerInfo &activation = {}) const {
        require(epsilon >= 0, "epsilon is {}, but must not be negative", epsilon);
        std::vector<View> sources;
        const auto operand = [&](const std::optional<View> &view, float otherwise) {
            if (!view) return Expression::constant(otherwise);
            sources.push_back(*view);
            return Expression::source(sources.size() - 1, view->info.data_type());
        };
        const auto parameter = [&](int role, const TensorInfo *info, std::string_view name, float otherwise = 0) {
            return operand(per_channel(role, info, name, dst.shape(), axis), otherwise);
        };
        const Expression value = operand(x, 0), centre = parameter(ACL_SRC_1, mean, "mean"),
                         variance = parameter(ACL_SRC_2, &require_tensor(var, "var"), "var"),
                         shift = parameter(ACL_SRC_3, beta, "beta"), gain = parameter(ACL_SRC_4, gamma, "gamma", 1);
        const Expression scale = gain * Expression(Operation::RSQRT, {variance + Expression::constant(epsilon)});
        return {dst, sources, ((value - centre) * scale + shift).activated(activation), "normalise"};
    }

    static std::optional<View> per_channel(int role, const TensorInfo *info, std::string_view name,
                                           const TensorShape &shape, size_t axis) {
        if (!info) return {};
        require(require_float_tensor(info, name).tensor_shape() == TensorShape(shape[axis]),
                "{} is {}, but must be a vector of the {} channels", name, info->describe(), shape[axis]);
        return View(role, *info).along(axis, shape);
    }
};

Mapping normalisation_mapping(const TensorInfo *src, const TensorInfo *dst, const Normalisation &parameters,
                              const ActivationLayerInfo &activation) {
    const TensorInfo &in = require_float_tensor(src, "src");
    require_tensor(parameters.mean, "mean");
    return parameters.mapping(View(ACL_SRC, in), destination_view(dst ? dst : src, in.tensor_shape(), in),
                              get_data_layout_dimension_index(in.data_layout(), DataLayoutDimension::CHANNEL),
                              activation);
}

/// The fused bias is the normalised bias, and the fused weights are the weights normalised with no mean or beta.
std::vector<Mapping> folding_mappings(const TensorInfo *weights, const TensorInfo *bias,
                                      const TensorInfo *fused_weights, const TensorInfo *fused_bias,
                                      const Normalisation &parameters, FuseBatchNormalizationType type) {
    using enum FuseBatchNormalizationType;
    using enum DataLayoutDimension;
    const TensorInfo &in = require_float_tensor(weights, "weights");
    const size_t axis = type == CONVOLUTION_3D ? 0
                                               : get_data_layout_dimension_index(
                                                     in.data_layout(), type == CONVOLUTION ? BATCHES : CHANNEL);
    const TensorInfo dense(in.tensor_shape(), 1, in.data_type(), in.data_layout()),
        vector = TensorInfo::vector(in.dimension(axis), in.data_type());
    require(fused_bias || bias, "fused_bias is null, and there is no bias to overwrite");

    require_tensor(parameters.mean, "mean");
    const Mapping scale = Normalisation{nullptr, parameters.var, nullptr, parameters.gamma, parameters.epsilon}.mapping(
        View(ACL_SRC, in),
        View(ACL_DST_0, resolve_destination(fused_weights ? fused_weights : weights, dense, "fused_weights")), axis);
    return {scale, parameters.mapping(
                       Normalisation::per_channel(ACL_SRC_5, bias, "bias", vector.tensor_shape(), 0),
                       View(ACL_DST_1, resolve_destination(fused_bias ? fused_bias : bias, vector, "fused_bias")), 0)};
}

Reduction checked_softmax(const TensorInfo *src, const TensorInfo *dst, float beta, int axis, bool logarithm) {
    const TensorInfo &in = require_real_tensor(src, "src");
    // Unless dst has a scale, bytes cover 0 to 1, or for logarithms -16 to 0.
    const auto [least, greatest] = byte_range(in.data_type());
    const QuantizationInfo range =
        logarithm ? QuantizationInfo(16.F / 256, greatest) : QuantizationInfo(1.F / 256, least);
    return Reduction::softmax(destination_view(dst, in.tensor_shape(), TensorInfo(in).set_quantization_info(range)),
                              View(ACL_SRC, in), dimension_of(axis, in), beta, logarithm);
}

}  // namespace

void CLActivationLayer::configure(ICLTensor *src, ICLTensor *dst, const ActivationLayerInfo &activation) {
    const Mapping mapping = activation_mapping(info_of(src), info_of(dst), activation);
    adopt(select_mappings({mapping}, compile_context().facts()), layer_pack({src}, dst ? dst : src, mapping.dst));
}

Status CLActivationLayer::validate(const TensorInfo *src, const TensorInfo *dst,
                                   const ActivationLayerInfo &activation) {
    return Status::of([&] { activation_mapping(src, dst, activation); });
}

template <ArithmeticOperation Which>
void CLArithmeticLayer<Which>::configure(const ICLTensor *a, const ICLTensor *b, ICLTensor *dst,
                                         const ActivationLayerInfo &activation) {
    const Mapping mapping = binary_mapping(operation_of(Which), info_of(a), info_of(b), info_of(dst), activation);
    this->adopt(select_mappings({mapping}, this->compile_context().facts()), layer_pack({a, b}, dst, mapping.dst));
}

template <ArithmeticOperation Which>
Status CLArithmeticLayer<Which>::validate(const TensorInfo *a, const TensorInfo *b, const TensorInfo *dst,
                                          const ActivationLayerInfo &activation) {
    return Status::of([&] { binary_mapping(operation_of(Which), a, b, dst, activation); });
}

template class CLArithmeticLayer<ArithmeticOperation::ADD>;
template class CLArithmeticLayer<ArithmeticOperation::SUB>;
template class CLArithmeticLayer<ArithmeticOperation::DIV>;
template class CLArithmeticLayer<ArithmeticOperation::MIN>;
template class CLArithmeticLayer<ArithmeticOperation::MAX>;

void CLPixelWiseMultiplication::configure(const ICLTensor *a, const ICLTensor *b, ICLTensor *dst, float scale,
                                          ConvertPolicy, RoundingPolicy, const ActivationLayerInfo &activation) {
    const Mapping mapping =
        binary_mapping(Operation::MULTIPLY, info_of(a), info_of(b), info_of(dst), activation, scale);
    adopt(select_mappings({mapping}, compile_context().facts()), layer_pack({a, b}, dst, mapping.dst));
}

Status CLPixelWiseMultiplication::validate(const TensorInfo *a, const TensorInfo *b, const TensorInfo *dst, float scale,
                                           ConvertPolicy, RoundingPolicy, const ActivationLayerInfo &activation) {
    return Status::of([&] { binary_mapping(Operation::MULTIPLY, a, b, dst, activation, scale); });
}

void CLCast::configure(const ICLTensor *src, ICLTensor *dst, ConvertPolicy policy) {
    const Mapping mapping = cast_mapping(info_of(src), info_of(dst), policy);
    adopt(select_mappings({mapping}, compile_context().facts()), layer_pack({src}, dst, mapping.dst));
}

Status CLCast::validate(const TensorInfo *src, const TensorInfo *dst, ConvertPolicy policy) {
    return Status::of([&] { cast_mapping(src, dst, policy); });
}

void CLBatchNormalizationLayer::configure(ICLTensor *src, ICLTensor *dst, const ICLTensor *mean, const ICLTensor *var,
                                          const ICLTensor *beta, const ICLTensor *gamma, float epsilon,
                                          const ActivationLayerInfo &activation) {
    const Mapping mapping = normalisation_mapping(
        info_of(src), info_of(dst), {info_of(mean), info_of(var), info_of(beta), info_of(gamma), epsilon}, activation);
    adopt(select_mappings({mapping}, compile_context().facts()),
          layer_pack({src, mean, var, beta, gamma}, dst ? dst : src, mapping.dst));
}

Status CLBatchNormalizationLayer::validate(const TensorInfo *src, const TensorInfo *dst, const TensorInfo *mean,
                                           const TensorInfo *var, const TensorInfo *beta, const TensorInfo *gamma,
                                           float epsilon, const ActivationLayerInfo &activation) {
    return Status::of([&] { normalisation_mapping(src, dst, {mean, var, beta, gamma, epsilon}, activation); });
}

void CLFuseBatchNormalization::configure(const ICLTensor *weights, const ICLTensor *mean, const ICLTensor *var,
                                         ICLTensor *fused_weights, ICLTensor *fused_bias, const ICLTensor *bias,
                                         const ICLTensor *beta, const ICLTensor *gamma, float epsilon,
                                         FuseBatchNormalizationType type) {
    const std::vector<Mapping> mappings =
        folding_mappings(info_of(weights), info_of(bias), info_of(fused_weights), info_of(fused_bias),
                         {info_of(mean), info_of(var), info_of(beta), info_of(gamma), epsilon}, type);
    // Arm Compute Library's signature marks the tensors that it overwrites as constant.
    if (!fused_weights) fused_weights = const_cast<ICLTensor *>(weights);
    if (!fused_bias) fused_bias = const_cast<ICLTensor *>(bias);
    ITensorPack pack = layer_pack({weights, mean, var, beta, gamma, bias}, fused_weights, mappings[0].dst);
    *fused_bias->info() = mappings[1].dst.info;
    pack.add_tensor(ACL_DST_1, fused_bias);
    adopt(select_mappings(mappings, compile_context().facts()), pack);
}

Status CLFuseBatchNormalization::validate(const TensorInfo *weights, const TensorInfo *mean, const TensorInfo *var,
                                          const TensorInfo *fused_weights, const TensorInfo *fused_bias,
                                          const TensorInfo *bias, const TensorInfo *beta, const TensorInfo *gamma,
                                          float epsilon, FuseBatchNormalizationType type) {
    return Status::of(
        [&] { folding_mappings(weights, bias, fused_weights, fused_bias, {mean, var, beta, gamma, epsilon}, type); });
}

template <bool Logarithm>
void CLSoftmaxLayerGeneric<Logarithm>::configure(const ICLTensor *src, ICLTensor *dst, float beta, int32_t axis) {
    const Reduction softmax = checked_softmax(info_of(src), info_of(dst), beta, axis, Logarithm);
    this->adopt(select_reduction(softmax, this->compile_context().facts()), layer_pack({src}, dst, softmax.dst));
}

template <bool Logarithm>
Status CLSoftmaxLayerGeneric<Logarithm>::validate(const TensorInfo *src, const TensorInfo *dst, float beta,
                                                  int32_t axis) {
    return Status::of([&] { checked_softmax(src, dst, beta, axis, Logarithm); });
}

template class CLSoftmaxLayerGeneric<false>;
template class CLSoftmaxLayerGeneric<true>;

}  // namespace arm_like
