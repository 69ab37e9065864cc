#pragma once

#include "arm_like/core/CoreTypes.h"
#include "arm_like/function_info/ActivationLayerInfo.h"

namespace arm_like {

/// The options of CLFullyConnectedLayer.
struct FullyConnectedLayerInfo {
    FullyConnectedLayerInfo &set_weights_trained_layout(DataLayout layout) {
        weights_trained_layout = layout;
        return *this;
    }
    FullyConnectedLayerInfo &set_transpose_weights(bool transpose) {
        transpose_weights = transpose;
        return *this;
    }

    ActivationLayerInfo activation_info{};
    /// Whether the weights expect an image's features with the channels first or last.
    DataLayout weights_trained_layout = DataLayout::NCHW;
    /// Whether the weights have a row for each output, as PyTorch's do, and not a row for each input.
    bool transpose_weights = true;
    bool are_weights_reshaped = false;  ///< True means the same as `transpose_weights = false`
    bool enable_fast_math = false;
    bool fp_mixed_precision = false;  ///< Has no effect: sums are always F32
};

}  // namespace arm_like
