#include "src/kernels/lstm/LstmPackKernel.h"

#include "src/core/Sequences.h"
#include "src/kernels/Defines.h"

namespace arm_like {

void LstmPackKernel::configure(const CLCompileContext &context, const LstmShape &shape, int stage,
                               const LstmParameter &parameter) {
    using enum LstmParameter::Kind;
    const bool is_matrix = parameter.kind <= PROJECTION;
    const int64_t first_row = parameter.gate * shape.units;
    if (is_matrix) {
        const std::array chunks_before{int64_t{0}, shape.input_chunks(), shape.gate_chunks()};
        _start =
            (parameter.plane * shape.plane_weights() + chunks_before[parameter.kind] * 4 * shape.units + first_row) *
            shape.chunk();
        _packed_rows = 4 * (parameter.kind == PROJECTION ? shape.projection_units() : shape.units);
    } else {
        using enum LstmShape::VectorRow;
        constexpr std::array rows_before{BIAS_ROW, SECOND_BIAS_ROW, PEEPHOLE_ROW, NORM_ROW, PROJECTION_BIAS_ROW};
        _start = parameter.plane * shape.plane_vectors() + rows_before[parameter.kind - BIAS] * shape.units + first_row;
    }
    _parameter = parameter;
    _packed_role = lstm_role::own(stage, is_matrix ? lstm_role::Own::WEIGHTS : lstm_role::Own::VECTORS);

    CLBuildOptions options;
    define_elements(options, shape.type, {0});
    options.define("OPERAND_BYTES", is_matrix ? data_size_from_type(shape.operand) : sizeof(float))
        .define("TENSOR_CORES", is_matrix && shape.tensor_cores);
    build(context, "lstm/pack.cl", "lstm_pack", options, Window());
    expect(parameter.role, &parameter.info);
}

void LstmPackKernel::enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) {
    const TensorInfo &info = _parameter.info;
    _main(argument(tensors, _parameter.role), cl_long{element_stride(info, 1)}, cl_long{element_stride(info, 0)},
          cl_int(info.dimension(1)), cl_int(info.dimension(0)), buffer_in(tensors, _packed_role), _start, _packed_rows);
    launch_items(queue, _main, info.tensor_shape().total_size());
}

}  // namespace arm_like
