#pragma once

#include "arm_like/core/CoreTypes.h"
#include "arm_like/function_info/ActivationLayerInfo.h"

namespace arm_like {

/// How a convolution is computed. Each method has many candidates.
enum class ConvolutionMethod {
    GEMM,      ///< im2col, then a matrix product
    DIRECT,    ///< Reads the input where it lies
    INDIRECT,  ///< Reads the input through a table of offsets
    WINOGRAD   ///< Multiplies transformed tiles
};

/// Every option of a convolution. With a unit depth it describes a 2D or 1D one too.
struct Conv3dInfo {
    Size3D stride{1, 1, 1};
    Padding3D padding{};
    ActivationLayerInfo act_info{};
    Size3D dilation{1, 1, 1};
    DimensionRoundingType round_type = DimensionRoundingType::FLOOR;
    /// Lets F32 products be rounded to TF32, so that they run on tensor cores, and a few F16 ones be summed in F16.
    bool enable_fast_math = false;
    unsigned num_groups = 1;
    /// Reads the weights through an image, or fails with the reason why that cannot be done.
    bool export_weights_to_cl_image = false;

    /// The options of a 2D convolution.
    static Conv3dInfo planar(const PadStrideInfo &window, const ActivationLayerInfo &activation = {},
                             const Size2D &dilation = {1, 1}, bool enable_fast_math = false, unsigned num_groups = 1) {
        return {.stride = window.stride_3d(),
                .padding = window.padding_3d(),
                .act_info = activation,
                .dilation = {dilation.width, dilation.height, 1},
                .round_type = window.round(),
                .enable_fast_math = enable_fast_math,
                .num_groups = num_groups};
    }
    bool operator==(const Conv3dInfo &) const = default;
};

/// Every option of a transposed convolution. Along each axis, input i and tap k add to output
/// i * stride + k * dilation - padding at the start.
struct DeconvolutionInfo {
    Size3D stride{1, 1, 1};
    Padding3D padding{};      ///< The outputs to drop at each end
    Size3D output_padding{};  ///< The outputs to add at the far end
    Size3D dilation{1, 1, 1};
    ActivationLayerInfo act_info{};
    bool enable_fast_math = false;
    unsigned num_groups = 1;
};

/// Describes weights that the caller has reshaped. The library packs weights itself, so it refuses those.
class WeightsInfo {
public:
    WeightsInfo() = default;
    WeightsInfo(bool are_reshaped, unsigned /*kernel_width*/, unsigned /*kernel_height*/, unsigned /*num_kernels*/)
        : _are_reshaped(are_reshaped) {}
    bool are_reshaped() const { return _are_reshaped; }

private:
    bool _are_reshaped = false;
};

}  // namespace arm_like
