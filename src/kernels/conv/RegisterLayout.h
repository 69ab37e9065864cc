#pragma once

#include "src/core/Arithmetic.h"
#include "src/kernels/BoxKernel.h"
#include "src/kernels/conv/Depthwise.h"

namespace arm_like {

/// A work-item's pixels and filters, and the channels of one step.
struct RegisterTile {
    int m0, n0, k0;
    int team = 1, passes = 1;  ///< See register_separable.cl
};

/// One configuration of register.cl or register_separable.cl, and all that follows from it.
struct RegisterLayout : RegisterTile {
    RegisterLayout(const ConvRequest &request, const RegisterTile &tile);

    int64_t tap_vectors() const { return ceil_div(k0 * n0, vector); }
    int64_t step_vectors() const { return step_taps * tap_vectors(); }
    /// The pixels that a step loads: M0 for each phase, and one for each further tap.
    int64_t step_pixels() const { return phases * m0 + step_taps - phases; }
    /// Whether the weights of a step are the smaller operand, and so stay in registers while the inputs pass.
    bool holds_weights() const { return step_taps == 1 && m0 > n0; }
    int64_t steps() const { return visits * ceil_div(terms, k0); }
    int64_t vectors() const { return columns * steps() * step_vectors(); }
    /// The registers that K0 elements take.
    int64_t step_words() const { return ceil_div(4 * k0, vector); }
    /// The products of one step for one sum.
    int64_t step_products() const { return k0 / product_terms; }
    int64_t sum_registers() const { return m0 * (n0 + sums_windows); }
    /// The sums, the loops' state and where the inputs lie. These counts are what NVIDIA's compiler needs.
    int64_t fixed_registers() const {
        return sum_registers() + prologue_registers() + (tabled ? 20 + 4 * m0 : box && !depthwise ? 22 : 18);
    }
    /// What a prologue holds during a step: the gates and their address, or the depthwise outputs.
    int64_t prologue_registers() const { return gates ? gates->words + 2 : depthwise ? m0 * step_words() : 0; }
    /// The fewest registers that it runs in: the fixed ones, and either the weights that it holds, or a step's inputs
    /// and the weights in use. Those are the whole step's, or the vectors of two terms.
    int64_t least_registers() const {
        if (holds_weights() && !raw && step_products() <= 4)
            return fixed_registers() + std::min<int64_t>(step_products() * n0, m0 * step_words() + 8);
        const int64_t vectors_in_use = n0 <= 2 ? 1 : std::max<int64_t>(2, 2 * n0 * product_terms / vector);
        const int64_t converted = vector == 8 && k0 > vector ? n0 : 0;  // Long steps convert F16 weights ahead.
        if (half_products && !raw && k0 <= vector) return fixed_registers() + m0 * step_words() + 8;
        return fixed_registers() + m0 * step_words() +
               (half_products || raw ? n0 * step_words() : 4 * vectors_in_use + converted);
    }

    /// @name What Mesa's compilers need, fitted to their listings
    /// @{
    int64_t panfrost_registers() const;  ///< It holds each address in registers of its own
    int64_t panfrost_byte_registers() const;
    int64_t adreno_registers() const;  ///< It starts all the loads of a step at once
    /// @}

    /// Folds the vectors into a near square, in rows that hold whole steps and that suit a view. Throws if none fits.
    std::array<size_t, 2> fold_into_image(const DeviceFacts &facts) const;
    double predict_us(const ConvRequest &request) const;
    ConvPlan plan(const ConvRequest &request) const;

    int64_t vector;                     ///< The elements of 16 bytes
    int64_t product_terms;              ///< See per_product
    int64_t sum_steps = 1;              ///< See register_products.h
    int64_t visits = 1, terms;          ///< The rows or taps of the kernel, and the terms of each tap
    int64_t step_taps = 1, phases = 1;  ///< See register.cl
    int64_t input_run, weight_run, tiles, filter_tiles, lanes, columns;
    bool tabled, raw, flat, simd, half_products;
    bool has_residual;
    bool has_planes;    ///< Whether the kernel has several, so that a box keeps bounds for its visits along z too
    bool finds_inputs;  ///< Whether Mesa keeps more than one pointer to say where a tile's inputs lie
    bool sums_windows;  ///< See weight_offset in register_weights.h
    bool unpacks;       ///< Whether bytes are multiplied one by one
    std::optional<Axes> box;
    std::optional<int64_t> sliding_state;  ///< On a Mali, if steps of one channel slide; see panfrost_registers

    struct Gates {
        int64_t run, words;  ///< Those of one load, and the registers for those of a step
    };
    std::optional<Gates> gates;
    std::optional<DepthwiseTile> depthwise;  ///< What one pass computes
    /// The registers that are live during a pass; and with those in which Mesa keeps where its pixels lie.
    int64_t pass_registers = 0, mesa_pass_registers = 0;
};

/// The work-items of a group of register_separable.cl.
inline int64_t separable_group(const DeviceFacts &facts) { return fitting_group_size(facts, 64); }

inline int64_t register_budget(const DeviceFacts &facts) {
    return facts.is_cpu() ? 512 : facts.is_mobile() ? mobile_registers : 144;
}

}  // namespace arm_like
