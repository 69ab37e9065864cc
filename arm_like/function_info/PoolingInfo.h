#pragma once

#include <optional>

#include "arm_like/core/CoreTypes.h"

namespace arm_like {

/// What a window is reduced to.
enum class PoolingType {
    MAX,     ///< The largest value, or NaN if the window holds one
    AVG,     ///< The mean
    L2,      ///< The root of the mean square
    L2_NORM  ///< The root of the mean square times the kernel's size: PyTorch's LPPool with p = 2
};

/// Every option of a pooling. With a unit depth it describes a 2D or 1D one too.
struct Pooling3dLayerInfo {
    Pooling3dLayerInfo() = default;
    /// Global pooling: one window over the whole input.
    explicit Pooling3dLayerInfo(PoolingType type) : pool_type(type), is_global_pooling(true) {}
    explicit Pooling3dLayerInfo(PoolingType type, Size3D size, Size3D strides = {1, 1, 1}, Padding3D pads = {},
                                bool exclude_pads = false, bool mixed_precision = false,
                                DimensionRoundingType round = DimensionRoundingType::FLOOR)
        : pool_type(type),
          pool_size(size),
          stride(strides),
          padding(pads),
          exclude_padding(exclude_pads),
          fp_mixed_precision(mixed_precision),
          round_type(round) {}
    explicit Pooling3dLayerInfo(PoolingType type, unsigned size, Size3D strides = {1, 1, 1}, Padding3D pads = {},
                                bool exclude_pads = false, bool mixed_precision = false,
                                DimensionRoundingType round = DimensionRoundingType::FLOOR)
        : Pooling3dLayerInfo(type, Size3D(size, size, size), strides, pads, exclude_pads, mixed_precision, round) {}

    /// Windows that divide any input into this many outputs, as in PyTorch's adaptive pooling.
    static Pooling3dLayerInfo adaptive(PoolingType type, const Size3D &output_size) {
        Pooling3dLayerInfo info(type, 0);
        info.adaptive_size = output_size;
        return info;
    }

    PoolingType pool_type = PoolingType::MAX;
    Size3D pool_size;
    Size3D stride{1, 1, 1};
    Padding3D padding;
    bool exclude_padding = false;  ///< Whether a mean leaves the padding out of its divisor
    bool is_global_pooling = false;
    bool fp_mixed_precision = false;  ///< Has no effect: sums are always F32
    DimensionRoundingType round_type = DimensionRoundingType::FLOOR;
    Size3D dilation{1, 1, 1};
    std::optional<Size3D> adaptive_size;
    bool use_inf_as_limit = true;     ///< If false, a maximum is never below the type's lowest finite number
    bool use_kernel_indices = false;  ///< Whether indices count the window's taps instead of the source's elements
};

/// The options of a 2D pooling. Its fields mean what those of Pooling3dLayerInfo do.
struct PoolingLayerInfo {
    PoolingLayerInfo() = default;
    /// Global pooling: one window over the whole input.
    explicit PoolingLayerInfo(PoolingType type, DataLayout layout)
        : pool_type(type), data_layout(layout), is_global_pooling(true) {}
    explicit PoolingLayerInfo(PoolingType type, Size2D size, DataLayout layout, PadStrideInfo window = {},
                              bool exclude_pads = false, bool mixed_precision = false, bool inf_as_limit = true,
                              bool kernel_indices = false)
        : pool_type(type),
          pool_size(size),
          data_layout(layout),
          pad_stride_info(window),
          exclude_padding(exclude_pads),
          fp_mixed_precision(mixed_precision),
          use_inf_as_limit(inf_as_limit),
          use_kernel_indices(kernel_indices) {}
    explicit PoolingLayerInfo(PoolingType type, unsigned size, DataLayout layout, PadStrideInfo window = {},
                              bool exclude_pads = false, bool mixed_precision = false, bool inf_as_limit = true,
                              bool kernel_indices = false)
        : PoolingLayerInfo(type, Size2D(size, size), layout, window, exclude_pads, mixed_precision, inf_as_limit,
                           kernel_indices) {}

    static PoolingLayerInfo adaptive(PoolingType type, const Size2D &output_size,
                                     DataLayout layout = DataLayout::UNKNOWN) {
        PoolingLayerInfo info(type, 0, layout);
        info.adaptive_size = output_size;
        return info;
    }

    /// The same pooling with a unit depth axis.
    Pooling3dLayerInfo volumetric() const;

    PoolingType pool_type = PoolingType::MAX;
    Size2D pool_size;
    DataLayout data_layout = DataLayout::UNKNOWN;  ///< UNKNOWN stands for the source's
    PadStrideInfo pad_stride_info;
    bool exclude_padding = false;
    bool is_global_pooling = false;
    bool fp_mixed_precision = false;
    bool use_inf_as_limit = true;
    bool use_kernel_indices = false;
    Size2D dilation{1, 1};
    std::optional<Size2D> adaptive_size;
};

}  // namespace arm_like
