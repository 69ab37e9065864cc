#pragma once

#include <optional>

#include "src/kernels/layers/Expression.h"
#include "src/kernels/layers/View.h"

namespace arm_like {

/// A batch of matrix products. Axis 0 of each view runs along a row, axis 1 down a column, and the others through the
/// batch, along which an operand may repeat.
///
/// Both operands may be quantised, with either sign and one scale each. The epilogue then works on real numbers, and
/// dst may be quantised, any float, or S32 for the sums themselves. The addend may be quantised too.
struct MatMulProblem {
    /// Throws what is wrong.
    void check() const;
    /// The same products as kernels take them: with dst's rows contiguous if its columns were, with as few axes of the
    /// batch as will do, and with those along which `b` repeats joined to the rows.
    MatMulProblem simplified() const;

    int64_t rows() const { return dst.axes[1].size; }
    int64_t filters() const { return dst.axes[0].size; }
    int64_t depth() const { return a.axes[0].size; }
    int64_t batch() const { return dst.elements() / rows() / filters(); }
    DataType type() const { return a.info.data_type(); }
    bool is_quantized() const { return is_data_type_quantized(type()); }
    /// What the tensors take of global memory.
    double bytes() const;

    /// The parameters of matmul/problem.h, but for the pieces.
    CLBuildOptions options() const;
    std::string describe() const;

    View dst;                    ///< For floats, of the operands' type or F32
    View a, b;                   ///< Of one float type, or both quantised
    std::optional<View> addend;  ///< With dst's shape; for floats, of any float type
    /// Source 0 is the product, and source 1 the addend.
    Expression epilogue = Expression::source(0, DataType::F32);
    bool fast_math = false;
    double sum_scale = 1;  ///< Set by PackOperandsKernel: the product of the operands' scales
};

}  // namespace arm_like
