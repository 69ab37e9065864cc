#pragma once

#include <bitset>

#include "src/core/Checks.h"
#include "src/core/Require.h"
#include "src/kernels/layers/View.h"

namespace arm_like {

/// The view of what `dst` will be: a tensor of this shape, with the type and layout of `like`, and with its scale
/// unless `dst` has one.
inline View destination_view(const TensorInfo *dst, const TensorShape &shape, const TensorInfo &like) {
    TensorInfo info = resolve_destination(dst, {shape, 1, like.data_type(), like.data_layout()});
    if (is_data_type_quantized(like.data_type()))
        info.set_quantization_info((dst->quantization_info().empty() ? like : *dst).quantization_info());
    return {ACL_DST, require_tensor(&info, "dst")};
}

/// The dimension that an axis names. A negative one counts back from `rank`.
inline size_t dimension_of(int64_t axis, const TensorInfo &src, size_t rank) {
    require(axis >= -int64_t(rank) && axis < int64_t{MAX_DIMS}, "src is {}, which has no axis {}", src.describe(),
            axis);
    return axis < 0 ? axis + rank : axis;
}
inline size_t dimension_of(int64_t axis, const TensorInfo &src) {
    return dimension_of(axis, src, src.num_dimensions());
}

/// A shape without some of its dimensions.
inline TensorShape without(const TensorShape &shape, std::bitset<MAX_DIMS> dropped) {
    TensorShape rest(1);
    for (size_t d = 0, kept = 0; d < MAX_DIMS; ++d)
        if (!dropped[d]) rest.set(kept++, shape[d]);
    return rest;
}

/// Undoes that for a view, with axes of size 1.
inline View with_unit_axes(const View &view, std::bitset<MAX_DIMS> added) {
    View wider = view;
    for (size_t d = 0, kept = 0; d < MAX_DIMS; ++d) wider.axes[d] = added[d] ? View::Axis{} : view.axes[kept++];
    return wider;
}

/// The descriptions of tensors that may be absent.
template <typename Tensor>
std::vector<TensorInfo *> infos_of_all(const std::vector<Tensor *> &tensors) {
    std::vector<TensorInfo *> infos(tensors.size());
    std::ranges::transform(tensors, infos.begin(), info_of);
    return infos;
}

/// Gives `dst` the description and the role of its view.
inline void add_destination(ITensorPack &pack, ICLTensor *dst, const View &view) {
    *dst->info() = view.info;
    pack.add_tensor(view.role, dst);
}

/// Two sources of one type, with their axes of size 1 repeated to match, and a destination for each of their pairs.
inline std::array<View, 3> broadcast_views(const TensorInfo *a, const TensorInfo *b, const TensorInfo *dst,
                                           DataType result) {
    require(require_tensor(a, "a").data_type() == require_tensor(b, "b").data_type(),
            "a is {}, but b is {}: the types must agree", a->describe(), b->describe());
    TensorShape shape;
    for (size_t d = 0; d < MAX_DIMS; ++d) {
        const auto [small, large] = std::minmax({a->dimension(d), b->dimension(d)});
        require(small == 1 || small == large, "a is {} and b is {}, which cannot be broadcast: {} is neither 1 nor {}",
                a->describe(), b->describe(), small, large);
        shape.set(d, large);
    }
    TensorInfo like = b->tensor_shape() == shape && a->tensor_shape() != shape ? *b : *a;
    return {View(ACL_SRC_0, *a).broadcast(shape), View(ACL_SRC_1, *b).broadcast(shape),
            destination_view(dst, shape, like.set_data_type(result))};
}

/// The pack of a layer whose sources have the roles from `first_role` on, and of its destination.
inline ITensorPack layer_pack(const std::vector<const ICLTensor *> &sources, ICLTensor *dst, const View &view,
                              int first_role = ACL_SRC_0) {
    ITensorPack pack;
    add_destination(pack, dst, view);
    for (const ICLTensor *source : sources) pack.add_const_tensor(first_role++, source);
    return pack;
}

}  // namespace arm_like
