#pragma once

#include "src/core/Checks.h"
#include "src/kernels/layers/View.h"

namespace arm_like {

/// The view of what `dst` will be: a tensor of this shape, with the type and layout of `like`.
inline View destination_view(const TensorInfo *dst, const TensorShape &shape, const TensorInfo &like) {
    return {ACL_DST, resolve_destination(dst, {shape, 1, like.data_type(), like.data_layout()})};
}

/// The pack of a layer whose sources have the roles from `first_role` on. Gives `dst` its description.
inline ITensorPack layer_pack(const std::vector<const ICLTensor *> &sources, ICLTensor *dst, const View &view,
                              int first_role = ACL_SRC_0) {
    *dst->info() = view.info;
    ITensorPack pack{{view.role, dst}};
    for (const ICLTensor *source : sources) pack.add_const_tensor(first_role++, source);
    return pack;
}

}  // namespace arm_like
