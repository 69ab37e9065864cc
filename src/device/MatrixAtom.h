#pragma once

#include "arm_like/core/CL/DeviceFacts.h"
#include "arm_like/core/CoreTypes.h"

namespace arm_like {

/// A matrix instruction, as the tile core uses it; see cl/tile/atom.h.
struct MatrixAtom {
    enum class Kind {
        FMA,       ///< Plain multiply-adds in F32, or dot products of four bytes
        WARP,      ///< A warp loads operands into its registers, and waits for their product
        WARPGROUP  ///< Four warps start a product of swizzled operands in local memory, which runs in the background
    };

    /// How it can read weights that were not packed for it.
    enum class Reads { EITHER, BY_FILTER, BY_TERM };

    const char *name;    ///< As in the names of candidates
    const char *header;  ///< In cl/tile/atoms/
    Kind kind;
    int lanes;  ///< The work-items of a team
    int block;  ///< The slots of one instruction; zero for any multiple of eight
    Reads reads = Reads::EITHER;
    /// For an atom of cl/tile/atoms/lanes.h, the neighbouring filters of a lane's sums, and the terms that it holds of
    /// a slot.
    int lane_sums = 0, lane_terms = 0;
    int width_step = 8;        ///< Beyond 24, the columns of one instruction are a multiple of this
    bool signed_only = false;  ///< Whether it must make unsigned bytes signed, by taking 128 from each

    bool is_fma() const { return kind == Kind::FMA; }
    bool is_asynchronous() const { return kind == Kind::WARPGROUP; }
};

/// The fastest atom that a device has for operands of this type. F32 reaches a matrix unit only with fast math.
const MatrixAtom &best_atom(const DeviceFacts &facts, DataType operands, bool fast_math);

}  // namespace arm_like
