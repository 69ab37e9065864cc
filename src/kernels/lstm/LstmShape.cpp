#include "src/kernels/lstm/LstmShape.h"

#include "src/kernels/Defines.h"

namespace arm_like {

void LstmShape::check() const {
    require(cell_clip >= 0 && projection_clip >= 0, "the clipping limits are {} and {}, but must be zero or more",
            cell_clip, projection_clip);
    require(checked_product(4 * units, inputs + outputs) < 1U << 31 && batch <= 1 << 18,
            "{} units of {} inputs in a batch of {} are beyond the limit of 2^31 weights a layer and 2^18 sequences",
            units, inputs + outputs, batch);
}

CLBuildOptions LstmShape::defines(int64_t span) const {
    const bool plain_tanh =
        activation.activation() == ActivationFunction::TANH && activation.a() == 1 && activation.b() == 1;
    CLBuildOptions options;
    define_elements(options, type, {span, planes * plane_weights(), planes * batch * 4 * (units + outputs)});
    define_activation(options, activation);
    define_activation(options, gate_activation, "GATE_ACTIVATION");
    options.define("PLAIN_GATES", has_plain_gates());
    options.define("BATCH", batch).define("UNITS", units).define("INPUTS", inputs).define("OUTPUTS", outputs);
    options.define("PLANES", planes).define("STACKED", stacked).define("PLAIN_TANH", plain_tanh);
    options.define("COUPLED", coupled).define("PEEPHOLES", peepholes).define("NORMALISED", normalised);
    options.define("PROJECTED", projected).define("CELL_CLIP", cell_clip).define("PROJECTION_CLIP", projection_clip);
    options.define("PRODUCT_APART", product_apart).define("PLANE_VECTORS", plane_vectors());
    options.define("BIAS_ROW", +BIAS_ROW).define("SECOND_BIAS_ROW", +SECOND_BIAS_ROW).define("NORM_ROW", +NORM_ROW);
    options.define("PEEPHOLE_ROW", +PEEPHOLE_ROW).define("PROJECTION_BIAS_ROW", +PROJECTION_BIAS_ROW);
    return options.define("OPERAND_BYTES", data_size_from_type(operand)).define("TENSOR_CORES", tensor_cores);
}

std::string LstmShape::describe() const {
    std::string text = fmt::format("{} batch {} units {}", string_from_data_type(type), batch, units);
    if (projected) text += fmt::format(" projected {} clip {}", outputs, projection_clip);
    if (coupled) text += " coupled";
    if (peepholes) text += " peepholes";
    if (normalised) text += " normalised";
    if (cell_clip > 0) text += fmt::format(" cell-clip {}", cell_clip);
    if (!has_plain_gates())
        text += fmt::format(" gates {} {} {}", string_from_activation_func(gate_activation.activation()),
                            gate_activation.a(), gate_activation.b());
    return text + fmt::format(" {} {} {}", string_from_activation_func(activation.activation()), activation.a(),
                              activation.b());
}

}  // namespace arm_like
