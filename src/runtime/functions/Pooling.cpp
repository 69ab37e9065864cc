#include "arm_like/runtime/CL/functions/CLPooling3dLayer.h"
#include "arm_like/runtime/CL/functions/CLPoolingLayer.h"
#include "src/core/Checks.h"
#include "src/core/Require.h"
#include "src/operators/PoolSelection.h"

namespace arm_like {
namespace {

PoolProblem planar_pool_problem(const TensorInfo *src, const TensorInfo *dst, const PoolingLayerInfo &info,
                                const TensorInfo *indices) {
    const DataLayout layout =
        info.data_layout == DataLayout::UNKNOWN ? require_tensor(src, "src").data_layout() : info.data_layout;
    require(layout == DataLayout::NCHW || layout == DataLayout::NHWC,
            "CLPoolingLayer takes NHWC or NCHW, not {}; CLPooling3dLayer pools volumes",
            string_from_data_layout(layout));
    return {src, dst, info.volumetric(), indices, layout};
}

/// Fills in the descriptions that were left empty.
ITensorPack pool_pack(const PoolProblem &problem, const ICLTensor *src, ICLTensor *dst, ICLTensor *indices) {
    *dst->info() = problem.dst_info;
    if (indices) *indices->info() = *problem.indices_info;
    return {{ACL_SRC, src}, {ACL_DST_0, dst}, {ACL_DST_1, indices}};
}

}  // namespace

Pooling3dLayerInfo PoolingLayerInfo::volumetric() const {
    Pooling3dLayerInfo info(pool_type, {pool_size.width, pool_size.height, 1}, pad_stride_info.stride_3d(),
                            pad_stride_info.padding_3d(), exclude_padding, fp_mixed_precision, pad_stride_info.round());
    info.is_global_pooling = is_global_pooling;
    info.dilation = {dilation.width, dilation.height, 1};
    if (adaptive_size) info.adaptive_size = Size3D(adaptive_size->width, adaptive_size->height, 1);
    info.use_inf_as_limit = use_inf_as_limit;
    info.use_kernel_indices = use_kernel_indices;
    return info;
}

void CLPoolingLayer::configure(const ICLTensor *src, ICLTensor *dst, const PoolingLayerInfo &info, ICLTensor *indices) {
    const PoolProblem problem = planar_pool_problem(info_of(src), info_of(dst), info, info_of(indices));
    adopt(select_pool(problem, compile_context().facts()), pool_pack(problem, src, dst, indices));
}

Status CLPoolingLayer::validate(const TensorInfo *src, const TensorInfo *dst, const PoolingLayerInfo &info,
                                const TensorInfo *indices) {
    return Status::of([&] { planar_pool_problem(src, dst, info, indices); });
}

void CLPooling3dLayer::configure(const ICLTensor *src, ICLTensor *dst, const Pooling3dLayerInfo &info,
                                 ICLTensor *indices) {
    const PoolProblem problem(info_of(src), info_of(dst), info, info_of(indices));
    adopt(select_pool(problem, compile_context().facts()), pool_pack(problem, src, dst, indices));
}

Status CLPooling3dLayer::validate(const TensorInfo *src, const TensorInfo *dst, const Pooling3dLayerInfo &info,
                                  const TensorInfo *indices) {
    return Status::of([&] { [[maybe_unused]] const PoolProblem checked(src, dst, info, indices); });
}

}  // namespace arm_like
