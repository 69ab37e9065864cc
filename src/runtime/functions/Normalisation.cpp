// The layers that scale each element by a statistic of those around it.
#include "arm_like/runtime/CL/functions/CLGroupNormalizationLayer.h"
#include "arm_like/runtime/CL/functions/CLInstanceNormalizationLayer.h"
#include "arm_like/runtime/CL/functions/CLL2NormalizeLayer.h"
#include "arm_like/runtime/CL/functions/CLLayerNormalizationLayer.h"
#include "arm_like/runtime/CL/functions/CLMeanStdDevNormalizationLayer.h"
#include "arm_like/runtime/CL/functions/CLNormalizationLayer.h"
#include "arm_like/runtime/CL/functions/CLRMSNormalizationLayer.h"
#include "src/core/Geometry.h"
#include "src/operators/IndexingSelection.h"
#include "src/operators/ReduceSelection.h"
#include "src/runtime/functions/Destination.h"

namespace arm_like {
namespace {

/// Normalises the lines along `axes`: to a variance of one and a mean of zero if `centred`, else to a mean square of
/// one.
Reduction normalising(const TensorInfo *src, const TensorInfo *dst, std::bitset<MAX_DIMS> axes, float epsilon,
                      bool centred) {
    const TensorInfo &in = require_float_tensor(src, "src");
    require(epsilon >= 0, "epsilon is {}, but must not be negative", epsilon);
    const Expression x = Expression::source(0, in.data_type());
    const Expression scale(Operation::RSQRT, {Expression::total(centred) + Expression::constant(epsilon)});
    return {destination_view(dst, in.tensor_shape(), in),
            {View(ACL_SRC, in)},
            axes,
            centred ? Reducer::MOMENTS : Reducer::MEAN,
            centred ? x : x * x,
            (centred ? x - Expression::total(0) : x) * scale};
}

/// Multiplies by `gamma` and adds `beta`, if they are there. They must have this shape, and `spread` gives their views
/// that of the reduction.
template <typename Spread>
void scale_and_shift(Reduction &reduction, const TensorInfo *gamma, const TensorInfo *beta, const TensorShape &shape,
                     const Spread &spread) {
    for (const auto &[info, name, role, operation] :
         {std::tuple{gamma, "gamma", ACL_SRC_1, Operation::MULTIPLY}, {beta, "beta", ACL_SRC_2, Operation::ADD}}) {
        if (!info) continue;
        require_like(info, {shape, 1, require_float_tensor(info, name).data_type()}, name);
        reduction.after = {operation,
                           {reduction.after, Expression::source(reduction.sources.size(), info->data_type())}};
        reduction.sources.push_back(spread(View(role, *info)).broadcast(reduction.shape()));
    }
}

Reduction layer_normalisation(const TensorInfo *src, const TensorInfo *dst, const TensorInfo *gamma,
                              const TensorInfo *beta, float epsilon, unsigned dimensions, bool centred) {
    require(dimensions > 0 && dimensions <= MAX_DIMS, "it can normalise over 1 to 6 dimensions, not {}", dimensions);
    Reduction reduction = normalising(src, dst, (1U << dimensions) - 1, epsilon, centred);
    scale_and_shift(reduction, gamma, beta, without(src->tensor_shape(), ~reduction.axes), std::identity{});
    return reduction;
}

/// Its views have the axes x, y, z, the channel within a group, the group, and the batch.
Reduction group_normalisation(const TensorInfo *src, const TensorInfo *dst, const TensorInfo *gamma,
                              const TensorInfo *beta, int64_t groups, float epsilon) {
    Reduction reduction = normalising(src, dst, 0b1111, epsilon, true);
    const auto channels = int64_t(src->dimension(DataLayoutDimension::CHANNEL));
    require(groups > 0 && channels % groups == 0, "src is {}, whose channels do not make {} groups", src->describe(),
            groups);
    reduction.name = fmt::format("normalise groups={}", groups);
    const auto regroup = [&](View view, const Axes &size, const Axes &step) {
        for (size_t d = 0; d < 3; ++d) view.axes[d] = {size.space[d], step.space[d]};
        view.axes[3] = {channels / groups, step.channel};
        view.axes[4] = {groups, channels / groups * step.channel};
        view.axes[5] = {size.batch, step.batch};
        return view;
    };
    for (View *view : {&reduction.dst, reduction.sources.data()}) {
        const Volume volume(view->info, src->data_layout(), "src");
        *view = regroup(*view, volume.size, volume.stride);
    }
    scale_and_shift(reduction, gamma, beta, TensorShape(channels),
                    [&](const View &vector) { return regroup(vector, {}, {.channel = vector.axes[0].step}); });
    return reduction;
}

Reduction instance_normalisation(const TensorInfo *src, const TensorInfo *dst, float gamma, float beta, float epsilon) {
    const auto channels = int64_t(require_tensor(src, "src").dimension(DataLayoutDimension::CHANNEL));
    Reduction reduction = group_normalisation(src, dst, nullptr, nullptr, channels, epsilon);
    reduction.after = reduction.after * Expression::constant(gamma) + Expression::constant(beta);
    return reduction;
}

Reduction l2_normalisation(const TensorInfo *src, const TensorInfo *dst, int axis, float epsilon) {
    Reduction reduction =
        normalising(src, dst, 1U << dimension_of(axis, require_tensor(src, "src"), 3), epsilon, false);
    const Expression squares(Operation::MAX, {Expression::total(0), Expression::constant(epsilon)});
    reduction.reducer = Reducer::SUM;
    reduction.after = Expression::source(0, src->data_type()) * Expression(Operation::RSQRT, {squares});
    return reduction;
}

LocalResponse response_normalisation(const TensorInfo *src, const TensorInfo *dst, const NormalizationLayerInfo &info) {
    using enum DataLayoutDimension;
    const TensorInfo &in = require_float_tensor(src, "src");
    require(info.norm_size() % 2 == 1, "norm_size is {}, but must be odd", info.norm_size());
    LocalResponse::require_size(info.norm_size());
    std::vector along{get_data_layout_dimension_index(in.data_layout(), info.is_cross_map() ? CHANNEL : WIDTH)};
    if (info.type() == NormType::IN_MAP_2D) along.push_back(get_data_layout_dimension_index(in.data_layout(), HEIGHT));
    return {destination_view(dst, in.tensor_shape(), in),
            View(ACL_SRC, in),
            along,
            info.norm_size(),
            info.kappa(),
            info.scale_coeff(),
            info.beta()};
}

}  // namespace

void CLLayerNormalizationLayer::configure(const ICLTensor *src, ICLTensor *dst, const ICLTensor *gamma,
                                          const ICLTensor *beta, float epsilon, unsigned dimensions) {
    const Reduction reduction =
        layer_normalisation(info_of(src), info_of(dst), info_of(gamma), info_of(beta), epsilon, dimensions, true);
    adopt(select_reduction(reduction, compile_context().facts()), layer_pack({src, gamma, beta}, dst, reduction.dst));
}

Status CLLayerNormalizationLayer::validate(const TensorInfo *src, const TensorInfo *dst, const TensorInfo *gamma,
                                           const TensorInfo *beta, float epsilon, unsigned dimensions) {
    return Status::of([&] { layer_normalisation(src, dst, gamma, beta, epsilon, dimensions, true); });
}

void CLRMSNormalizationLayer::configure(const ICLTensor *src, ICLTensor *dst, const ICLTensor *gamma, float epsilon,
                                        unsigned dimensions) {
    const Reduction reduction =
        layer_normalisation(info_of(src), info_of(dst), info_of(gamma), nullptr, epsilon, dimensions, false);
    adopt(select_reduction(reduction, compile_context().facts()), layer_pack({src, gamma}, dst, reduction.dst));
}

Status CLRMSNormalizationLayer::validate(const TensorInfo *src, const TensorInfo *dst, const TensorInfo *gamma,
                                         float epsilon, unsigned dimensions) {
    return Status::of([&] { layer_normalisation(src, dst, gamma, nullptr, epsilon, dimensions, false); });
}

void CLGroupNormalizationLayer::configure(const ICLTensor *src, ICLTensor *dst, const ICLTensor *gamma,
                                          const ICLTensor *beta, unsigned groups, float epsilon) {
    const Reduction reduction =
        group_normalisation(info_of(src), info_of(dst), info_of(gamma), info_of(beta), groups, epsilon);
    adopt(select_reduction(reduction, compile_context().facts()), layer_pack({src, gamma, beta}, dst, reduction.dst));
}

Status CLGroupNormalizationLayer::validate(const TensorInfo *src, const TensorInfo *dst, const TensorInfo *gamma,
                                           const TensorInfo *beta, unsigned groups, float epsilon) {
    return Status::of([&] { group_normalisation(src, dst, gamma, beta, groups, epsilon); });
}

void CLInstanceNormalizationLayer::configure(ICLTensor *src, ICLTensor *dst, float gamma, float beta, float epsilon,
                                             bool /*use_mixed_precision*/) {
    const Reduction reduction = instance_normalisation(info_of(src), info_of(dst ? dst : src), gamma, beta, epsilon);
    adopt(select_reduction(reduction, compile_context().facts()), layer_pack({src}, dst ? dst : src, reduction.dst));
}

Status CLInstanceNormalizationLayer::validate(const TensorInfo *src, const TensorInfo *dst, float gamma, float beta,
                                              float epsilon, bool /*use_mixed_precision*/) {
    return Status::of([&] { instance_normalisation(src, dst ? dst : src, gamma, beta, epsilon); });
}

void CLMeanStdDevNormalizationLayer::configure(ICLTensor *src, ICLTensor *dst, float epsilon) {
    const Reduction reduction = normalising(info_of(src), info_of(dst ? dst : src), 1, epsilon, true);
    adopt(select_reduction(reduction, compile_context().facts()), layer_pack({src}, dst ? dst : src, reduction.dst));
}

Status CLMeanStdDevNormalizationLayer::validate(const TensorInfo *src, const TensorInfo *dst, float epsilon) {
    return Status::of([&] { normalising(src, dst ? dst : src, 1, epsilon, true); });
}

void CLL2NormalizeLayer::configure(const ICLTensor *src, ICLTensor *dst, int axis, float epsilon) {
    const Reduction reduction = l2_normalisation(info_of(src), info_of(dst), axis, epsilon);
    adopt(select_reduction(reduction, compile_context().facts()), layer_pack({src}, dst, reduction.dst));
}

Status CLL2NormalizeLayer::validate(const TensorInfo *src, const TensorInfo *dst, int axis, float epsilon) {
    return Status::of([&] { l2_normalisation(src, dst, axis, epsilon); });
}

void CLNormalizationLayer::configure(const ICLTensor *src, ICLTensor *dst, const NormalizationLayerInfo &info) {
    const LocalResponse response = response_normalisation(info_of(src), info_of(dst), info);
    adopt(select_local_response(response, compile_context().facts()), layer_pack({src}, dst, response.dst));
}

Status CLNormalizationLayer::validate(const TensorInfo *src, const TensorInfo *dst,
                                      const NormalizationLayerInfo &info) {
    return Status::of([&] { response_normalisation(src, dst, info); });
}

}  // namespace arm_like
