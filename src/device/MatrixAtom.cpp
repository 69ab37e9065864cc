#include "src/device/MatrixAtom.h"

#include <array>

namespace arm_like {
namespace {

using enum MatrixAtom::Kind;
using enum MatrixAtom::Reads;

constexpr MatrixAtom fma_atom{"fma", "fma.h", FMA, 32, 0};
constexpr MatrixAtom mma_atom{"mma", "mma.h", WARP, 32, 16};
constexpr MatrixAtom wgmma_atom{"wgmma", "wgmma.h", WARPGROUP, 128, 64};

/// In the order of MatrixUnit. They take F16 and BF16.
constexpr std::array unit_atoms{
    fma_atom,
    MatrixAtom{"xmx", "xmx.h", WARP, 8, 8, BY_TERM, 8, 16},
    MatrixAtom{"xmx", "xmx.h", WARP, 16, 16, BY_TERM, 8, 16},
    MatrixAtom{"wmma", "amd.h", WARP, 32, 16, BY_FILTER, 8, 16},
    MatrixAtom{"wmma", "amd.h", WARP, 32, 16, BY_FILTER, 8, 8},
    MatrixAtom{"mfma", "amd.h", WARP, 64, 16, BY_FILTER, 4, 4},
};

/// The same for bytes, which no instruction transposes.
constexpr MatrixAtom dot_atom{"dot", "fma.h", FMA, 32, 0};
constexpr MatrixAtom byte_mma_atom{"mma", "mma.h", WARP, 32, 16, BY_FILTER};
constexpr MatrixAtom byte_wgmma_atom{"wgmma", "wgmma.h", WARPGROUP, 128, 64, BY_FILTER, 0, 0, 16};
constexpr std::array byte_unit_atoms{
    dot_atom,      unit_atoms[1], unit_atoms[2],
    unit_atoms[3], unit_atoms[4], MatrixAtom{"mfma", "amd.h", WARP, 64, 16, BY_FILTER, 4, 4, 8, true},
};

}  // namespace

const MatrixAtom &best_atom(const DeviceFacts &facts, DataType operands, bool fast_math) {
    if (is_data_type_quantized(operands)) {
        if (facts.tensor_cores == TensorCores::NONE) return byte_unit_atoms.at(size_t(facts.matrix_unit));
        return facts.tensor_cores == TensorCores::WGMMA ? byte_wgmma_atom : byte_mma_atom;
    }
    if (facts.tensor_cores == TensorCores::NONE)
        return operands == DataType::F32 ? fma_atom : unit_atoms.at(size_t(facts.matrix_unit));
    if (operands == DataType::F32 && !fast_math) return fma_atom;
    return facts.tensor_cores == TensorCores::WGMMA ? wgmma_atom : mma_atom;
}

}  // namespace arm_like
