#pragma once

#include <vector>

#include "arm_like/function_info/ActivationLayerInfo.h"

namespace arm_like {

/// How a batch of sequences lies in a tensor. Shapes are in reading order.
enum class SequenceLayout {
    TIME_MAJOR,   ///< [steps, batch, width]
    BATCH_MAJOR,  ///< [batch, steps, width]
    /// [rows, width], as PyTorch's PackedSequence.data: every sequence's first step, then every second step, and so on,
    /// each time longest sequence first. Sequences of equal length keep their order.
    PACKED
};

/// The parameters of one direction of one layer, named and shaped as in PyTorch's nn.LSTM, where the gates are in the
/// order input, forget, cell, output. `T` is ICLTensor for `configure` and ITensorInfo for `validate`.
template <typename T>
struct LSTMWeights {
    const T *weight_ih = nullptr;   ///< [4 * units, inputs]
    const T *weight_hh = nullptr;   ///< [4 * units, outputs]
    const T *bias_ih = nullptr;     ///< [4 * units]. This and the rest are optional.
    const T *bias_hh = nullptr;     ///< [4 * units]
    const T *weight_hr = nullptr;   ///< [outputs, units]: the projection. Without it, outputs = units.
    const T *bias_hr = nullptr;     ///< [outputs]
    const T *peepholes = nullptr;   ///< [3 * units]: for the input, forget and output gates
    const T *layer_norm = nullptr;  ///< [4 * units]: scales the normalised sums, before the biases are added
};

/// The states before the first step and after each sequence's last. All are optional; initial states default to zero.
/// A final state may be the very tensor of the initial one.
template <typename T>
struct LSTMStates {
    const T *initial_hidden = nullptr;  ///< [layers * directions, batch, outputs], of the source's type
    const T *initial_cell = nullptr;    ///< [layers * directions, batch, units], always F32
    T *final_hidden = nullptr;
    T *final_cell = nullptr;
};

/// The options of CLLSTMSequenceLayer.
struct LSTMSequenceInfo {
    SequenceLayout layout = SequenceLayout::TIME_MAJOR;
    /// The steps of each sequence, in any order; zero is allowed. If empty, padded sequences are all full.
    std::vector<int> lengths;
    bool bidirectional = false;
    /// Makes the input gate one minus the forget gate. Its own parameters are ignored.
    bool coupled_gates = false;
    /// Applied to the candidate and to the cell state.
    ActivationLayerInfo activation{ActivationFunction::TANH};
    /// Limits on the magnitude of the cell state and of the projected output; zero for none.
    float cell_clip = 0, projection_clip = 0;
    /// Lets F32 products run on tensor cores, as TF32.
    bool enable_fast_math = false;
    /// Applied to the input, forget and output gates.
    ActivationLayerInfo gate_activation{ActivationFunction::LOGISTIC};
};

}  // namespace arm_like
