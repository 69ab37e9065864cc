#pragma once

#include "src/kernels/BoxKernel.h"
#include "src/kernels/conv/ConvProblem.h"

namespace arm_like {

/// A depthwise convolution whose only reader is a pointwise one; see conv/separable.cl.
struct SeparableProblem {
    static constexpr int64_t filter_alignment = 8;

    int64_t channels() const { return depthwise.src.size.channel; }
    int64_t filter_pitch() const { return round_up(pointwise.filters(), filter_alignment); }
    /// The weights and biases of both, in role ACL_SRC_1.
    TensorInfo parameters() const {
        return TensorInfo::vector((depthwise.taps() + 1) * channels() + (channels() + 1) * filter_pitch(),
                                  depthwise.src.type);
    }

    /// Their weights and the tensor between them are only descriptions.
    ConvProblem depthwise, pointwise;
};

/// The outputs of a work-group, and how its items share them.
struct SeparableTile {
    int64_t pixels, filters, rows, group;
    /// Whether depthwise loads are forced to start together, at a price in registers.
    bool early;

    int64_t slices(const SeparableProblem &p) const {
        // The fewest that need no more steps than the most would.
        const int64_t most = group / (filters / 4 * pixels / rows);
        return even_part(p.channels() / 4, most);
    }
    /// An odd number of float4s, so that neighbouring rows lie in different banks.
    static int64_t pitch(const SeparableProblem &p) { return (p.channels() / 4 | 1) * 4; }
    int64_t local_bytes(const SeparableProblem &p) const {
        return 4 * pixels * std::max(pitch(p), slices(p) * filters);
    }
    int64_t groups(const SeparableProblem &p) const {
        return ceil_div(p.pointwise.pixels(), pixels) * ceil_div(p.pointwise.filters(), filters);
    }
};

class SeparableKernel : public BoxKernel {
public:
    /// Only the whole window can run.
    void configure(const CLCompileContext &context, const SeparableProblem &problem, const SeparableTile &tile);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    SeparableProblem _problem;
    SeparableTile _tile{};
};

}  // namespace arm_like
