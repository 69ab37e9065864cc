#pragma once

#include "arm_like/core/CL/CLBuildOptions.h"
#include "arm_like/core/CL/ICLTensor.h"
#include "arm_like/core/ITensorPack.h"
#include "arm_like/function_info/RecurrentInfo.h"
#include "src/core/Arithmetic.h"

namespace arm_like {

/// The roles in the pack of a recurrent operator. Parameters follow from ACL_SRC_VEC on.
namespace lstm_role {
inline constexpr int src = ACL_SRC_0, hidden_in = ACL_SRC_1, cell_in = ACL_SRC_2;
inline constexpr int dst = ACL_DST_0, hidden_out = ACL_DST_1, cell_out = ACL_DST_2, scratch = ACL_DST_2 + 1;

/// Workspace that the sweeps use in turn.
enum Shared { schedule = ACL_INT, packed_src, between, gates, state, hidden, products, raw, staged, mail, tickets };
/// Another name for src or packed_src, whichever has no padding.
inline constexpr int real_steps = ACL_SRC_3;

/// Workspace of which each sweep has its own. That of its matrix products follows.
enum class Own { WEIGHTS, TABLE, ALARM, PRODUCTS };
constexpr int own(int sweep, Own what) { return ACL_INT_VEC + 64 * sweep + static_cast<int>(what); }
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
    RecurrentCell cell = RecurrentCell::LSTM;
    DataType type = DataType::F32;
    int64_t batch = 1, units = 1, outputs = 1;
    int64_t inputs = 0;  ///< Zero where a matrix product has projected them beforehand
    int64_t planes = 1;
    bool stacked = false;  ///< Whether the planes are layers rather than directions

    bool reversed = false;

    bool coupled = false, coupled_forget = false, peepholes = false, normalised = false, projected = false;
    ActivationLayerInfo activation, state_activation, gate_activation{ActivationFunction::LOGISTIC};
    float sum_clip = 0, cell_clip = 0, projection_clip = 0;

    DataType operand = DataType::F32;  ///< The type of the packed weights
    bool tensor_cores = false;
    bool product_apart = false;  ///< Whether a matrix product applies the recurrent weights before each phase

    /// The rows that a unit has in the caller's matrices, and in the packed ones.
    int64_t gates() const { return gates_of(cell); }
    int64_t packed_gates() const { return cell == RecurrentCell::GRU && inputs > 0 ? 4 : gates(); }
    /// The products of one step, each of which needs every unit's result from the last.
    int phases() const { return cell == RecurrentCell::GRU_RESET_FIRST ? 2 : 1; }
    /// One vector of each of a unit's packed rows.
    int block_bytes() const { return int(16 * packed_gates()); }
    int64_t vector_size() const { return 16 / data_size_from_type(operand); }
    int64_t input_vectors() const { return ceil_div(inputs, vector_size()); }
    int64_t hidden_vectors() const { return ceil_div(outputs, vector_size()); }
    int64_t gate_vectors() const { return product_apart ? 0 : input_vectors() + hidden_vectors(); }
    int64_t projection_units() const { return ceil_div(outputs, 4); }
    /// In vectors.
    int64_t plane_weights() const {
        return packed_gates() *
               (gate_vectors() * units + (projected ? ceil_div(units, vector_size()) * projection_units() : 0));
    }
    /// Where each kind of parameter starts in a plane's table, in rows of `units`.
    enum TableRow { BIAS_ROW = 0, SECOND_BIAS_ROW = 4, PEEPHOLE_ROW = 8, NORM_ROW = 11, PROJECTION_BIAS_ROW = 15 };
    int64_t plane_table() const { return PROJECTION_BIAS_ROW * units + outputs; }

    /// Throws if a size or a limit makes no sense.
    void check() const;
    /// `span` is the largest offset in any other tensor of the program.
    CLBuildOptions defines(int64_t span) const;
    /// The sizes and options, without the packing.
    std::string describe() const;
};

}  // namespace arm_like
