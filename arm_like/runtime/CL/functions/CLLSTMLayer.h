#pragma once

#include "arm_like/function_info/ActivationLayerInfo.h"
#include "arm_like/runtime/CL/CLFunction.h"
#include "arm_like/runtime/common/LSTMParams.h"

namespace arm_like {

/// One time step of an LSTM, in F32, F16 or BF16. For whole sequences CLRecurrentLayer is much faster.
class CLLSTMLayer : public CLLayer<CLLSTMLayer> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// Shapes are in reading order, and all tensors have one type:
    ///
    ///     input                                       [batch, inputs]
    ///     input_to_*_weights                          [units, inputs]
    ///     recurrent_to_*_weights                      [units, outputs], where outputs = units unless projected
    ///     *_bias                                      [units]
    ///     output_state_in, output_state_out, output   [batch, outputs]
    ///     cell_state_in, cell_state_out               [batch, units]
    ///     scratch_buffer                              [batch, 4 * units], or 3 * units with coupled gates
    ///
    /// A state's `_out` may be its `_in`. `scratch_buffer` may be null; it receives the input gate (unless coupled),
    /// the cell state, the forget gate and the output gate. The thresholds limit the magnitude of the cell state and
    /// of the projected output, unless they are zero.
    void configure(const ICLTensor *input, const ICLTensor *input_to_forget_weights,
                   const ICLTensor *input_to_cell_weights, const ICLTensor *input_to_output_weights,
                   const ICLTensor *recurrent_to_forget_weights, const ICLTensor *recurrent_to_cell_weights,
                   const ICLTensor *recurrent_to_output_weights, const ICLTensor *forget_gate_bias,
                   const ICLTensor *cell_bias, const ICLTensor *output_gate_bias, const ICLTensor *output_state_in,
                   const ICLTensor *cell_state_in, ICLTensor *scratch_buffer, ICLTensor *output_state_out,
                   ICLTensor *cell_state_out, ICLTensor *output, const LSTMParams<ICLTensor> &lstm_params,
                   const ActivationLayerInfo &activation_info, float cell_threshold = 0,
                   float projection_threshold = 0);

    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const ITensorInfo *input, const ITensorInfo *input_to_forget_weights,
                           const ITensorInfo *input_to_cell_weights, const ITensorInfo *input_to_output_weights,
                           const ITensorInfo *recurrent_to_forget_weights, const ITensorInfo *recurrent_to_cell_weights,
                           const ITensorInfo *recurrent_to_output_weights, const ITensorInfo *forget_gate_bias,
                           const ITensorInfo *cell_bias, const ITensorInfo *output_gate_bias,
                           const ITensorInfo *output_state_in, const ITensorInfo *cell_state_in,
                           const ITensorInfo *scratch_buffer, const ITensorInfo *output_state_out,
                           const ITensorInfo *cell_state_out, const ITensorInfo *output,
                           const LSTMParams<ITensorInfo> &lstm_params, const ActivationLayerInfo &activation_info,
                           float cell_threshold = 0, float projection_threshold = 0);
};

}  // namespace arm_like
