#pragma once

#include <optional>

#include "arm_like/function_info/PoolingInfo.h"
#include "src/core/Geometry.h"

namespace arm_like {

/// A checked pooling, in the simplest form that gives its result: adaptive windows that come out even are ordinary
/// ones, and one window over a dense volume runs along a single axis.
struct PoolProblem {
    /// Throws unless the arguments make sense. `dst_given` and `indices_given` may be empty; UNKNOWN stands for the
    /// source's layout. The destination has the source's type, unless `dst_type` names another. That of a
    /// quantised source may also be described as any quantised or float type, with a scale of its own.
    PoolProblem(const TensorInfo *src_given, const TensorInfo *dst_given, const Pooling3dLayerInfo &given,
                const TensorInfo *indices_given, DataLayout layout_given = DataLayout::UNKNOWN,
                std::optional<DataType> dst_type = {});

    bool converts() const { return dst.type != src.type; }
    bool channels_last() const { return layout == DataLayout::NHWC || layout == DataLayout::NDHWC; }
    /// Whether neighbouring channels lie closer in the source than neighbouring pixels.
    bool channels_are_inner() const;
    std::string describe() const;

    Pooling3dLayerInfo options;
    DataLayout layout;
    TensorInfo src_info, dst_info;
    std::optional<TensorInfo> indices_info;

    Volume src, dst, indices;
    /// For adaptive windows, the kernel is the largest of them.
    Geometry geometry;
    bool adaptive = false;

private:
    Xyz place_windows(const Xyz &wanted);
    Xyz place_adaptive_windows(const Xyz &output);
    void flatten_global_window();
};

}  // namespace arm_like
