#include "src/kernels/lstm/LstmShape.h"

#include "src/kernels/Defines.h"

namespace arm_like {

namespace {

/// As define_activation, but tanh goes by its quicker form in gates.h.
void define_cell_activation(CLBuildOptions &options, const ActivationLayerInfo &info, const std::string &name) {
    define_activation(options, info, name);
    if (info == ActivationFunction::TANH) options.define_token(name, "quick_tanh");
}

std::string describe_cell_activation(const ActivationLayerInfo &info) {
    return fmt::format("{} {} {}", string_from_activation_func(info.activation()), info.a(), info.b());
}

}  // namespace

void LstmShape::check() const {
    require(cell_clip >= 0 && projection_clip >= 0 && sum_clip >= 0,
            "the clipping limits are {}, {} and {}, but must be zero or more", cell_clip, projection_clip, sum_clip);
    require(!coupled || !coupled_forget, "the input gate and the forget gate cannot each follow from the other");
    const bool needs_lstm = coupled || coupled_forget || peepholes || normalised || projected || cell_clip > 0;
    require(cell == RecurrentCell::LSTM || !needs_lstm,
            "only an LSTM has coupled gates, peepholes, a layer norm, a projection or a cell state to clip");
    require(checked_product(4 * units, inputs + outputs) < 1U << 31 && batch <= 1 << 18,
            "{} units of {} inputs in a batch of {} are beyond the limit of 2^31 weights a layer and 2^18 sequences",
            units, inputs + outputs, batch);
}

CLBuildOptions LstmShape::defines(int64_t span) const {
    CLBuildOptions options;
    define_elements(options, type, {span, planes * plane_weights(), planes * batch * 4 * (units + outputs)});
    define_cell_activation(options, activation, "ACTIVATION");
    define_cell_activation(options, state_activation, "STATE_ACTIVATION");
    define_cell_activation(options, gate_activation, "GATE_ACTIVATION");
    options.define("CELL", int(cell)).define("PHASES", phases());
    options.define("GATES", gates()).define("PACKED_GATES", packed_gates());
    options.define("SUM_CLIP", sum_clip).define("COUPLED_FORGET", coupled_forget);
    options.define("BATCH", batch).define("UNITS", units).define("INPUTS", inputs).define("OUTPUTS", outputs);
    options.define("PLANES", planes).define("STACKED", stacked).define("REVERSED", reversed);
    options.define("COUPLED", coupled).define("PEEPHOLES", peepholes).define("NORMALISED", normalised);
    options.define("PROJECTED", projected).define("CELL_CLIP", cell_clip).define("PROJECTION_CLIP", projection_clip);
    options.define("PRODUCT_APART", product_apart).define("PLANE_TABLE", plane_table());
    options.define("BIAS_ROW", +BIAS_ROW).define("SECOND_BIAS_ROW", +SECOND_BIAS_ROW).define("NORM_ROW", +NORM_ROW);
    options.define("PEEPHOLE_ROW", +PEEPHOLE_ROW).define("PROJECTION_BIAS_ROW", +PROJECTION_BIAS_ROW);
    return options.define("OPERAND_BYTES", data_size_from_type(operand)).define("TENSOR_CORES", tensor_cores);
}

std::string LstmShape::describe() const {
    std::string text = fmt::format("{} batch {} units {}", string_from_data_type(type), batch, units);
    if (projected) text += fmt::format(" projected {} clip {}", outputs, projection_clip);
    if (coupled) text += " coupled";
    if (coupled_forget) text += " coupled-forget";
    if (reversed) text += " reversed";
    if (peepholes) text += " peepholes";
    if (normalised) text += " normalised";
    if (cell_clip > 0) text += fmt::format(" cell-clip {}", cell_clip);
    if (sum_clip > 0) text += fmt::format(" sum-clip {}", sum_clip);
    if (gate_activation.activation() != ActivationFunction::LOGISTIC)
        text += " gates " + describe_cell_activation(gate_activation);
    if (state_activation != activation) text += " state " + describe_cell_activation(state_activation);
    return text + " " + describe_cell_activation(activation);
}

}  // namespace arm_like
