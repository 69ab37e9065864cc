// The layers that move elements to other places.
#include <numeric>

#include "arm_like/runtime/CL/functions/CLConcatenateLayer.h"
#include "arm_like/runtime/CL/functions/CLCopy.h"
#include "arm_like/runtime/CL/functions/CLFlattenLayer.h"
#include "arm_like/runtime/CL/functions/CLPadLayer.h"
#include "arm_like/runtime/CL/functions/CLPermute.h"
#include "arm_like/runtime/CL/functions/CLReshapeLayer.h"
#include "arm_like/runtime/CL/functions/CLScale.h"
#include "src/core/Geometry.h"
#include "src/kernels/layers/ResampleKernel.h"
#include "src/operators/MapSelection.h"
#include "src/runtime/functions/Destination.h"

namespace arm_like {
namespace {

Mapping copy_mapping(const TensorInfo *src, const TensorInfo *dst) {
    const TensorInfo &in = require_tensor(src, "src");
    return {.dst = destination_view(dst, in.tensor_shape(), in), .sources = {View(ACL_SRC, in)}};
}

Mapping reshape_mapping(const TensorInfo *src, const TensorInfo *dst) {
    const TensorInfo &in = require_tensor(src, "src"), &out = require_tensor(dst, "dst");
    require(in.tensor_shape().total_size() == out.tensor_shape().total_size() && in.data_type() == out.data_type(),
            "src is {} and dst is {}, but they must agree in type and number of elements", in.describe(),
            out.describe());
    return {.dst = View(ACL_DST, out), .sources = {View(ACL_SRC, in)}};
}

Mapping flatten_mapping(const TensorInfo *src, const TensorInfo *dst) {
    const TensorInfo &in = require_tensor(src, "src");
    const size_t batch = get_data_layout_dimension_index(in.data_layout(), DataLayoutDimension::BATCHES);
    TensorShape shape(in.tensor_shape().total_size_lower(batch));
    for (size_t d = batch; d < MAX_DIMS; ++d) shape.set(d - batch + 1, in.dimension(d));
    return {.dst = destination_view(dst, shape, TensorInfo(in).set_data_layout(DataLayout::NCHW)),
            .sources = {View(ACL_SRC, in)}};
}

DataLayout permuted_layout(DataLayout layout, const std::array<size_t, MAX_DIMS> &order) {
    using enum DataLayout;
    using Order = std::array<size_t, MAX_DIMS>;
    if (layout == NCHW && order == Order{2, 0, 1, 3, 4, 5}) return NHWC;
    if (layout == NHWC && order == Order{1, 2, 0, 3, 4, 5}) return NCHW;
    if (layout == NCDHW && order == Order{3, 0, 1, 2, 4, 5}) return NDHWC;
    if (layout == NDHWC && order == Order{1, 2, 3, 0, 4, 5}) return NCDHW;
    return layout;
}

Mapping permute_mapping(const TensorInfo *src, const TensorInfo *dst, const PermutationVector &given) {
    const TensorInfo &in = require_tensor(src, "src");
    std::array<size_t, MAX_DIMS> axes{};
    std::iota(axes.begin(), axes.end(), 0);
    std::array order = axes;
    const auto listed = std::span(given.begin(), given.num_dimensions());
    std::ranges::copy(listed, order.begin());
    require(std::ranges::is_permutation(order, axes), "the order ({}) must hold each number below {} once",
            fmt::join(listed, ", "), listed.size());
    const View view = View(ACL_SRC, in).permuted(order);
    return {.dst = destination_view(dst, view.shape(),
                                    TensorInfo(in).set_data_layout(permuted_layout(in.data_layout(), order))),
            .sources = {view}};
}

std::vector<Mapping> concatenation_mappings(const std::vector<const TensorInfo *> &sources, const TensorInfo *dst,
                                            size_t axis) {
    require(!sources.empty(), "there is nothing to concatenate");
    require(axis < MAX_DIMS, "there is no axis {}: a tensor has six dimensions", axis);
    const TensorInfo &first = require_tensor(sources[0], "source 0");
    TensorShape shape = first.tensor_shape();
    size_t length = 0;
    for (size_t i = 0; i < sources.size(); ++i) {
        const std::string name = fmt::format("source {}", i);
        shape.set(axis, require_tensor(sources[i], name).dimension(axis));
        require_like(sources[i], TensorInfo(first).set_tensor_shape(shape), name);
        length += shape[axis];
    }

    const View whole = destination_view(dst, shape.set(axis, length), first);
    std::vector<Mapping> copies;
    for (size_t i = 0, start = 0; i < sources.size(); start += sources[i++]->dimension(axis))
        copies.push_back({.dst = whole.sliced(axis, start, sources[i]->dimension(axis)),
                          .sources = {View(ACL_SRC_VEC + i, *sources[i])}});
    return copies;
}

Resampling checked_padding(const TensorInfo *src, const TensorInfo *dst, const PaddingList &padding,
                           PixelValue constant, PaddingMode mode) {
    const TensorInfo &in = require_real_tensor(src, "src");
    require(padding.size() <= MAX_DIMS, "padding is given for {} dimensions, but a tensor has six", padding.size());
    using enum Border;
    Resampling pad{.src = View(ACL_SRC, in),
                   .border = std::array{CONSTANT, REFLECT, SYMMETRIC, REPLICATE, WRAP}.at(static_cast<size_t>(mode)),
                   .fill = constant.get<float>()};
    TensorShape shape = in.tensor_shape();
    for (size_t d = 0; d < padding.size(); ++d) {
        const auto [before, after] = padding[d];
        const size_t limit = pad.border == REFLECT     ? shape[d] - 1
                             : pad.border == SYMMETRIC ? shape[d]
                                                       : size_t{1} << 29;
        require(std::max(before, after) <= limit, "dimension {} of {} can be padded by at most {} in this mode, not {}",
                d, in.describe(), limit, std::max(before, after));
        pad.axes[d].shift = -int64_t{before};
        shape.set(d, before + shape[d] + after);
    }
    pad.dst = destination_view(dst, shape, in);
    return pad;
}

Resampling::Axis stretch(int64_t in, int64_t out, const ScaleKernelInfo &info) {
    const bool linear = info.interpolation_policy == InterpolationPolicy::BILINEAR;
    if (in == out) return {};
    // x * (in - 1) / (out - 1). The nearest pixel is the one at or below half a pixel further on.
    if (info.align_corners)
        return out == 1 ? Resampling::Axis{}
                        : Resampling::Axis{2 * (in - 1), linear ? 0 : out - 1, 2 * (out - 1), linear};
    if (info.sampling_policy == SamplingPolicy::TOP_LEFT) return {in, 0, out, linear};
    // (x + 1/2) * in / out - 1/2
    return {2 * in, linear ? in - out : in, 2 * out, linear};
}

Resampling checked_scaling(const TensorInfo *src, const TensorInfo *dst, const ScaleKernelInfo &info) {
    const TensorInfo &in = require_real_tensor(src, "src"), &out = require_tensor(dst, "dst");
    const DataLayout layout = info.data_layout == DataLayout::UNKNOWN ? in.data_layout() : info.data_layout;
    const Axes from = Volume(in, layout, "src").size, to = Volume(out, layout, "dst").size;
    require_like(dst, make_volume({to.space, from.channel, from.batch}, in.data_type(), layout), "dst");
    Resampling scaling{.dst = destination_view(dst, out.tensor_shape(), in),
                       .src = View(ACL_SRC, in),
                       .border = info.border_mode == BorderMode::CONSTANT ? Border::CONSTANT : Border::REPLICATE,
                       .fill = info.constant_border_value.get<float>()};
    for (size_t d = 0; d < MAX_DIMS; ++d) scaling.axes[d] = stretch(in.dimension(d), out.dimension(d), info);
    return scaling;
}

Selection select_resampling(const char *layer, const Resampling &resampling) {
    return only_kernel<ResampleKernel>(
        fmt::format("{} {} to {}", layer, resampling.src.info.describe(), resampling.dst.info.describe()), "resample",
        resampling);
}

}  // namespace

void CLCopy::configure(const ICLTensor *src, ICLTensor *dst) {
    const Mapping copy = copy_mapping(info_of(src), info_of(dst));
    adopt(select_mappings({copy}, compile_context().facts()), layer_pack({src}, dst, copy.dst));
}

Status CLCopy::validate(const TensorInfo *src, const TensorInfo *dst) {
    return Status::of([&] { copy_mapping(src, dst); });
}

void CLReshapeLayer::configure(const ICLTensor *src, ICLTensor *dst) {
    const Mapping copy = reshape_mapping(info_of(src), info_of(dst));
    adopt(select_mappings({copy}, compile_context().facts()), layer_pack({src}, dst, copy.dst));
}

Status CLReshapeLayer::validate(const TensorInfo *src, const TensorInfo *dst) {
    return Status::of([&] { reshape_mapping(src, dst); });
}

void CLFlattenLayer::configure(const ICLTensor *src, ICLTensor *dst) {
    const Mapping copy = flatten_mapping(info_of(src), info_of(dst));
    adopt(select_mappings({copy}, compile_context().facts()), layer_pack({src}, dst, copy.dst));
}

Status CLFlattenLayer::validate(const TensorInfo *src, const TensorInfo *dst) {
    return Status::of([&] { flatten_mapping(src, dst); });
}

void CLPermute::configure(const ICLTensor *src, ICLTensor *dst, const PermutationVector &order) {
    const Mapping copy = permute_mapping(info_of(src), info_of(dst), order);
    adopt(select_mappings({copy}, compile_context().facts()), layer_pack({src}, dst, copy.dst));
}

Status CLPermute::validate(const TensorInfo *src, const TensorInfo *dst, const PermutationVector &order) {
    return Status::of([&] { permute_mapping(src, dst, order); });
}

void CLConcatenateLayer::configure(const std::vector<const ICLTensor *> &sources, ICLTensor *dst, size_t axis) {
    const std::vector<TensorInfo *> infos = infos_of_all(sources);
    const std::vector<Mapping> copies = concatenation_mappings({infos.begin(), infos.end()}, info_of(dst), axis);
    adopt(select_mappings(copies, compile_context().facts()), layer_pack(sources, dst, copies[0].dst, ACL_SRC_VEC));
}

Status CLConcatenateLayer::validate(const std::vector<const TensorInfo *> &sources, const TensorInfo *dst,
                                    size_t axis) {
    return Status::of([&] { concatenation_mappings(sources, dst, axis); });
}

void CLPadLayer::configure(const ICLTensor *src, ICLTensor *dst, const PaddingList &padding, PixelValue constant,
                           PaddingMode mode) {
    const Resampling pad = checked_padding(info_of(src), info_of(dst), padding, constant, mode);
    adopt(select_resampling("pad", pad), layer_pack({src}, dst, pad.dst));
}

Status CLPadLayer::validate(const TensorInfo *src, const TensorInfo *dst, const PaddingList &padding,
                            PixelValue constant, PaddingMode mode) {
    return Status::of([&] { checked_padding(src, dst, padding, constant, mode); });
}

void CLScale::configure(const ICLTensor *src, ICLTensor *dst, const ScaleKernelInfo &info) {
    const Resampling scaling = checked_scaling(info_of(src), info_of(dst), info);
    adopt(select_resampling("scale", scaling), layer_pack({src}, dst, scaling.dst));
}

Status CLScale::validate(const TensorInfo *src, const TensorInfo *dst, const ScaleKernelInfo &info) {
    return Status::of([&] { checked_scaling(src, dst, info); });
}

}  // namespace arm_like
