#pragma once

#include <optional>

#include "arm_like/core/CL/CLBuildOptions.h"
#include "arm_like/core/CL/CLEntryPoint.h"
#include "arm_like/core/ITensorPack.h"
#include "arm_like/function_info/ConvolutionInfo.h"
#include "src/core/Geometry.h"
#include "src/kernels/Requantization.h"

namespace arm_like {

/// A tensor of a convolution: where a pack holds it, how the caller described it, and how kernels address it.
/// An operator that is built on convolution may point the Volume at any part of the tensor, in any order.
struct ConvTensor : Volume {
    ConvTensor() = default;
    ConvTensor(const Volume &volume, const TensorInfo &described, int pack_role)
        : Volume(volume), info(described), role(pack_role) {}

    /// Moves an argument from the tensor's first element to the volume's.
    TensorArgument shifted(TensorArgument argument) const {
        argument.offset += offset - info.offset_first_element_in_bytes() / info.element_size();
        return argument;
    }

    TensorInfo info;
    int role = 0;
};

/// One checked convolution. A matrix product is one with a unit kernel.
///
/// A quantised src takes quantised weights of either sign, and an S32 bias in steps of the product of their scales. Its
/// dst and its residual may each be quantised or any float, and dst may be S32 for the sums themselves. Scales and zero
/// points are those of each tensor's `info`.
struct ConvProblem {
    enum class Weights {
        FILTERS,   ///< A batch of filters in src's layout; for NDHWC, [OFM, IFM, x, y, z] as Arm Compute Library has it
        DEPTHWISE  ///< One image in src's layout, with a channel for each filter
    };

    ConvTensor src;
    ConvTensor weights;              ///< A batch of filters, with the channels of one group
    ConvTensor dst;                  ///< For floats, of src's type or F32
    std::optional<ConvTensor> bias;  ///< Along the channel axis; for floats, of dst's type
    /// Added before the activation. It has dst's sizes and strides, and its type or src's. It may be dst itself.
    /// Or else it is one pixel, with a value for each filter, as the slopes of a PReLU are.
    std::optional<ConvTensor> residual;
    /// Alpha, which scales the convolution with its bias, and beta, which scales the residual: read at each run.
    /// Null stands for ones. With a beta of zero the residual is not read.
    std::shared_ptr<const std::array<float, 2>> blend;
    DataLayout layout = DataLayout::NHWC;  ///< Orders the dimensions of a window over dst
    Geometry geometry;
    /// The block of pixels over which each output's channels are spread, as by a pixel shuffle. `dst` then steps from
    /// block to block. A pixel's channels must be whole, aligned vectors.
    Xyz shuffle{1, 1, 1};
    int64_t groups = 1;
    int64_t merged = 1;  ///< The user's groups in each of those, with zeros for the weights between them
    ActivationLayerInfo activation;
    bool fast_math = false;
    bool weights_in_image = false;
    /// Takes the place of adding the residual. Source 0 is the sum with its bias, and source 1 the residual, as F32.
    std::optional<Expression> combination;

    /// @name A *prologue* makes the inputs of a pointwise convolution of floats, without groups, on their way in
    /// @{
    /// What it multiplies by. Without `depthwise` these are gates, of any type of float: one pixel for each image.
    std::optional<ConvTensor> factors;
    /// A convolution with a filter for each channel, whose result `src` only describes. The factors are its weights in
    /// F32, with a row of channels for each tap, then one for the bias.
    std::shared_ptr<const ConvProblem> depthwise;
    bool is_gated() const { return factors && !depthwise; }
    /// The tensor that kernels read.
    const ConvTensor &source() const { return depthwise ? depthwise->src : src; }
    /// @}

    /// Checks a user's tensors and options, and throws what is wrong. `dst` may be empty. It and the bias have the
    /// type of src, unless `dst_type` says otherwise.
    static ConvProblem of(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *bias,
                          const TensorInfo *dst, const Conv3dInfo &info, Weights order = Weights::FILTERS,
                          std::optional<DataType> dst_type = {});

    /// The same convolution with a prologue, whose factors have the role ACL_SRC_4. `gates` are in NDHWC.
    ConvProblem with_gates(const TensorInfo &gates) const;
    ConvProblem after_depthwise(const ConvProblem &first) const;
    /// The same convolution with `count` groups taken as one.
    ConvProblem with_merged_groups(int64_t count) const;

    /// @name Within one group
    /// @{
    int64_t channels() const { return src.size.channel / groups; }
    int64_t filters() const { return dst.size.channel / groups; }
    int64_t depth() const { return channels() * taps(); }
    /// @}
    int64_t taps() const { return product(geometry.kernel); }
    int64_t image_pixels() const { return product(dst.size.space); }
    int64_t pixels() const { return image_pixels() * dst.size.batch; }

    bool is_quantized() const { return is_data_type_quantized(src.type); }
    /// The element of src that stands for zero.
    int src_zero() const { return is_quantized() ? src.info.quantization_info().uniform().offset : 0; }
    /// See count_weight_parts; 1 for floats.
    int weight_parts() const { return is_quantized() ? count_weight_parts(weights.info) : 1; }
    /// What turns each filter's S32 sums into the floats that the epilogue takes.
    std::vector<float> scales() const;

    bool residual_is_per_filter() const { return residual && residual->size != dst.size; }
    /// Neighbouring output channels that one access can move, when accesses start at multiples of `start`.
    int64_t dst_run(int64_t start) const;
    /// Whether each output pixel reads just the input pixel at its own place.
    bool is_pointwise() const;
    /// For a pointwise convolution whose input pixels are evenly spaced, the elements between them; else zero.
    int64_t src_pixel_step() const;

    /// How far offsets into src can reach while kernels address its padding.
    int64_t padded_span() const;

    /// The terms of one group in a row of an im2col matrix, with the zeros that align the next.
    int64_t matrix_depth() const;
    TensorInfo matrix_info(int64_t rows) const;
    /// Throws if an offset would not fit in the table.
    TensorInfo table_info() const;
    Window window() const;

    /// All that becomes of a sum: the blend or the combination, then the activation.
    Expression epilogue() const;
    /// The constants of problem.h and epilogue.h.
    CLBuildOptions options() const;
    std::string describe() const;
};

}  // namespace arm_like
