#pragma once

namespace arm_like {

/// The optional tensors of CLLSTMLayer. `T` is ICLTensor for `configure` and ITensorInfo for `validate`.
/// Shapes are in reading order.
template <typename T>
class LSTMParams {
public:
    /// Gives the input gate weights of its own, [units, inputs] and [units, outputs], a peephole and a bias, [units].
    /// Without this call the gates are coupled (CIFG): the input gate is one minus the forget gate.
    /// The peephole counts only together with set_peephole_params.
    LSTMParams &set_cifg_params(const T *input_to_input_weights, const T *recurrent_to_input_weights,
                                T *cell_to_input_weights, const T *input_gate_bias) {
        _input_to_input = input_to_input_weights;
        _recurrent_to_input = recurrent_to_input_weights;
        _cell_to_input = cell_to_input_weights;
        _input_gate_bias = input_gate_bias;
        _coupled = false;
        return *this;
    }
    /// Projects the output with weights [outputs, units] and a bias [outputs], which may be null.
    LSTMParams &set_projection_params(const T *projection_weights, const T *projection_bias) {
        _projection = projection_weights;
        _projection_bias = projection_bias;
        _projected = true;
        return *this;
    }
    /// Lets the gates see the cell state, through weights [units].
    LSTMParams &set_peephole_params(T *cell_to_forget_weights, T *cell_to_output_weights) {
        _cell_to_forget = cell_to_forget_weights;
        _cell_to_output = cell_to_output_weights;
        _peepholes = true;
        return *this;
    }
    /// Normalises each gate's sums over the units, then scales them by these weights [units] and adds the bias.
    /// The first may be null if the gates are coupled.
    LSTMParams &set_layer_normalization_params(T *input_layer_norm_weights, T *forget_layer_norm_weights,
                                               T *cell_layer_norm_weights, T *output_layer_norm_weights) {
        _input_norm = input_layer_norm_weights;
        _forget_norm = forget_layer_norm_weights;
        _cell_norm = cell_layer_norm_weights;
        _output_norm = output_layer_norm_weights;
        _normalised = true;
        return *this;
    }
    /// Used where `configure` is given a `cell_threshold` of zero.
    LSTMParams &set_cell_clip_params(float cell_clip) {
        _cell_clip = cell_clip;
        return *this;
    }
    /// Used where `configure` is given a `projection_threshold` of zero.
    LSTMParams &set_projection_clip_params(float projection_clip) {
        _projection_clip = projection_clip;
        return *this;
    }

    const T *input_to_input_weights() const { return _input_to_input; }
    const T *recurrent_to_input_weights() const { return _recurrent_to_input; }
    const T *input_gate_bias() const { return _input_gate_bias; }
    T *cell_to_input_weights() const { return _cell_to_input; }
    T *cell_to_forget_weights() const { return _cell_to_forget; }
    T *cell_to_output_weights() const { return _cell_to_output; }
    const T *projection_weights() const { return _projection; }
    const T *projection_bias() const { return _projection_bias; }
    T *input_layer_norm_weights() const { return _input_norm; }
    T *forget_layer_norm_weights() const { return _forget_norm; }
    T *cell_layer_norm_weights() const { return _cell_norm; }
    T *output_layer_norm_weights() const { return _output_norm; }
    float cell_clip() const { return _cell_clip; }
    float projection_clip() const { return _projection_clip; }

    bool has_cifg_opt() const { return _coupled; }
    bool has_peephole_opt() const { return _peepholes; }
    bool has_projection() const { return _projected; }
    bool use_layer_norm() const { return _normalised; }

private:
    const T *_input_to_input{}, *_recurrent_to_input{}, *_input_gate_bias{}, *_projection{}, *_projection_bias{};
    T *_cell_to_input{}, *_cell_to_forget{}, *_cell_to_output{};
    T *_input_norm{}, *_forget_norm{}, *_cell_norm{}, *_output_norm{};
    float _cell_clip = 0, _projection_clip = 0;
    bool _coupled = true, _peepholes = false, _projected = false, _normalised = false;
};

}  // namespace arm_like
