#pragma once

#include "arm_like/core/CL/CLBuildOptions.h"
#include "arm_like/core/CL/ICLTensor.h"
#include "arm_like/core/ITensorPack.h"
#include "arm_like/function_info/ActivationLayerInfo.h"
#include "src/core/Arithmetic.h"

namespace arm_like {

/// The roles in the pack of an LSTM operator. Parameters follow from ACL_SRC_VEC on.
namespace lstm_role {
inline constexpr int src = ACL_SRC_0, hidden_in = ACL_SRC_1, cell_in = ACL_SRC_2;
inline constexpr int dst = ACL_DST_0, hidden_out = ACL_DST_1, cell_out = ACL_DST_2, scratch = ACL_DST_2 + 1;

/// Workspace that the stages use in turn.
enum Shared { schedule = ACL_INT, packed_src, between, gates, state, hidden, products, raw, staged, mail, tickets };
/// Another name for src or packed_src, whichever has no padding.
inline constexpr int real_steps = ACL_SRC_3;

/// Workspace of which each stage has its own. That of its matrix products follows.
enum class Own { WEIGHTS, VECTORS, ALARM, PRODUCTS };
constexpr int own(int stage, Own what) { return ACL_INT_VEC + 64 * stage + static_cast<int>(what); }
}  // namespace lstm_role

/// The buffer of the tensor in this role; a null one if there is none.
inline const cl::Buffer &buffer_in(const ITensorPack &tensors, int role) {
    static const cl::Buffer none;
    const auto *tensor = static_cast<const ICLTensor *>(tensors.get_const_tensor(role));
    return tensor ? tensor->cl_buffer() : none;
}

/// Whether both roles have a tensor, and these start at the same place.
inline bool start_together(const ITensorPack &tensors, int role, int other) {
    const auto start = [&](int of) { return tensors.get_const_tensor(of)->info()->offset_first_element_in_bytes(); };
    return buffer_in(tensors, role)() && buffer_in(tensors, role) == buffer_in(tensors, other) &&
           start(role) == start(other);
}

/// What the kernels of one launch compute, and how its parameters are packed: see cl/lstm/weights.h and gates.h.
struct LstmShape {
    DataType type = DataType::F32;
    int64_t batch = 1, units = 1, outputs = 1;
    int64_t inputs = 0;  ///< Zero where a matrix product has projected them beforehand
    int64_t planes = 1;
    bool stacked = false;  ///< Whether the planes are layers rather than directions

    bool coupled = false, peepholes = false, normalised = false, projected = false;
    ActivationLayerInfo activation, gate_activation{ActivationFunction::LOGISTIC};
    float cell_clip = 0, projection_clip = 0;

    DataType operand = DataType::F32;  ///< The type of the packed weights
    bool tensor_cores = false;
    bool product_apart = false;  ///< Whether a matrix product applies the recurrent weights before each step

    bool has_plain_gates() const { return gate_activation.activation() == ActivationFunction::LOGISTIC; }
    int64_t chunk() const { return 16 / data_size_from_type(operand); }
    int64_t input_chunks() const { return ceil_div(inputs, chunk()); }
    int64_t hidden_chunks() const { return ceil_div(outputs, chunk()); }
    int64_t gate_chunks() const { return product_apart ? 0 : input_chunks() + hidden_chunks(); }
    int64_t projection_units() const { return ceil_div(outputs, 4); }
    /// In chunks.
    int64_t plane_weights() const {
        return 4 * (gate_chunks() * units + (projected ? ceil_div(units, chunk()) * projection_units() : 0));
    }
    /// Where each kind of vector starts in a plane's table, in rows of `units`.
    enum VectorRow { BIAS_ROW = 0, SECOND_BIAS_ROW = 4, PEEPHOLE_ROW = 8, NORM_ROW = 11, PROJECTION_BIAS_ROW = 15 };
    int64_t plane_vectors() const { return PROJECTION_BIAS_ROW * units + outputs; }

    /// Throws if a size or a limit makes no sense.
    void check() const;
    /// `span` is the largest offset in any other tensor of the program.
    CLBuildOptions defines(int64_t span) const;
    /// The sizes and options, without the packing.
    std::string describe() const;
};

}  // namespace arm_like
