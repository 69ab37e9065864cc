#pragma once

#include <utility>
#include <vector>

#include "arm_like/core/Coordinates.h"
#include "arm_like/core/CoreTypes.h"
#include "arm_like/core/QuantizationInfo.h"
#include "arm_like/core/Strides.h"

/// The options of the small layers.
namespace arm_like {

/// Concerns integer arithmetic, so it is accepted and has no effect.
enum class RoundingPolicy { TO_ZERO, TO_NEAREST_UP, TO_NEAREST_EVEN };

/// For each dimension of a result, fastest first, the dimension of the source that it is.
using PermutationVector = Strides;

/// Steps along each dimension, fastest first, which may be negative.
using BiStrides = Coordinates;

/// How CLComparison compares. Only NotEqual is true of a NaN.
enum class ComparisonOperation { Equal, NotEqual, Greater, GreaterEqual, Less, LessEqual };

/// What CLReductionOperation finds. The first two are places, and MEAN_SUM is the mean.
enum class ReductionOperation { ARG_IDX_MAX, ARG_IDX_MIN, MEAN_SUM, PROD, SUM_SQUARE, SUM, MIN, MAX };

/// Where local response normalisation finds its neighbours: along the width, in a square, or along the channels.
enum class NormType { IN_MAP_1D, IN_MAP_2D, CROSS_MAP };

/// The options of CLNormalizationLayer, which gives x / (kappa + scale_coeff() * S)^beta. S is the sum of the squares
/// of x's neighbours.
class NormalizationLayerInfo {
public:
    /// `norm_size` is odd, and counts x itself.
    NormalizationLayerInfo(NormType type, uint32_t norm_size = 5, float alpha = 0.0001F, float beta = 0.5F,
                           float kappa = 1, bool is_scaled = true)
        : _type(type), _size(norm_size), _alpha(alpha), _beta(beta), _kappa(kappa), _scaled(is_scaled) {}

    NormType type() const { return _type; }
    uint32_t norm_size() const { return _size; }
    float alpha() const { return _alpha; }
    float beta() const { return _beta; }
    float kappa() const { return _kappa; }
    bool is_scaled() const { return _scaled; }
    bool is_cross_map() const { return _type == NormType::CROSS_MAP; }
    bool is_in_map() const { return !is_cross_map(); }
    /// Alpha, over the number of neighbours if it is scaled.
    float scale_coeff() const {
        return _scaled ? _alpha / float(_size) / float(_type == NormType::IN_MAP_2D ? _size : 1) : _alpha;
    }

private:
    NormType _type;
    uint32_t _size;
    float _alpha, _beta, _kappa;
    bool _scaled;
};

/// One value for a tensor's elements. It is rounded to their type where it is used.
class PixelValue {
public:
    PixelValue(double value = 0, DataType /*type*/ = DataType::F32) : _value(value) {}
    /// For a quantised type, the element that stands for `value`.
    PixelValue(double value, DataType type, const QuantizationInfo &info)
        : _value(type == DataType::QASYMM8          ? quantize_qasymm8(float(value), info)
                 : type == DataType::QASYMM8_SIGNED ? quantize_qasymm8_signed(float(value), info)
                                                    : value) {}
    explicit PixelValue(half value) : _value(value) {}

    template <typename T>
    T get() const {
        return static_cast<T>(_value);
    }

private:
    double _value;
};

/// The elements to add before and after each dimension, fastest first.
using PaddingInfo = std::pair<uint32_t, uint32_t>;
using PaddingList = std::vector<PaddingInfo>;

/// What CLPadLayer puts around a tensor.
enum class PaddingMode {
    CONSTANT,   ///< 0 0 | 1 2 3
    REFLECT,    ///< 3 2 | 1 2 3
    SYMMETRIC,  ///< 2 1 | 1 2 3
    REPLICATE,  ///< 1 1 | 1 2 3
    WRAP        ///< 2 3 | 1 2 3
};

/// BILINEAR is linear along every spatial axis.
enum class InterpolationPolicy { NEAREST_NEIGHBOR, BILINEAR };

/// What interpolation finds past the edge. UNDEFINED is REPLICATE, which is PyTorch's rule.
enum class BorderMode { UNDEFINED, CONSTANT, REPLICATE };

/// Which point of a pixel its coordinates name.
enum class SamplingPolicy { CENTER, TOP_LEFT };

/// The options of CLScale.
struct ScaleKernelInfo {
    /// `padded` has no effect: tensors are never padded.
    ScaleKernelInfo(InterpolationPolicy interpolation, BorderMode border, PixelValue border_value = {},
                    SamplingPolicy sampling = SamplingPolicy::CENTER, bool padded = true, bool corners_aligned = false,
                    DataLayout layout = DataLayout::UNKNOWN)
        : interpolation_policy(interpolation),
          border_mode(border),
          constant_border_value(border_value),
          sampling_policy(sampling),
          use_padding(padded),
          align_corners(corners_aligned),
          data_layout(layout) {}

    InterpolationPolicy interpolation_policy;
    BorderMode border_mode;
    PixelValue constant_border_value;
    SamplingPolicy sampling_policy;
    bool use_padding;
    bool align_corners;      ///< Maps the first and last pixels onto each other, whatever the sampling policy
    DataLayout data_layout;  ///< UNKNOWN stands for the source's
};

}  // namespace arm_like
