#pragma once

#include "src/kernels/BoxKernel.h"
#include "src/kernels/conv/ConvProblem.h"

namespace arm_like {

/// A checked transposed convolution, as one ordinary convolution between two rearrangements; see layers/phases.cl.
struct DeconvProblem {
    /// Throws unless the arguments make sense. `dst` may be empty.
    DeconvProblem(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *bias, const TensorInfo *dst,
                  const DeconvolutionInfo &info);

    /// The user's tensors and options. Its geometry leads from `dst` to `src`.
    ConvProblem user;
    /// The convolution that runs. Its weights and its destination are workspace.
    ConvProblem phases;
    /// Whether that destination is the user's instead, because every result has a place there as it is.
    bool is_direct = false;
};

class PhaseKernel : public BoxKernel {
public:
    enum class Job { SPLIT_FILTERS, INTERLEAVE };

    void configure(const CLCompileContext &context, const DeconvProblem &problem, Job job);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    std::optional<DeconvProblem> _problem;
    Job _job = Job::INTERLEAVE;
};

}  // namespace arm_like
