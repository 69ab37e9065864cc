#pragma once

#include "src/kernels/BoxKernel.h"
#include "src/kernels/layers/View.h"

namespace arm_like {

/// What lies outside a tensor: a constant, its edge, its mirror image without or with the edge, or its other end.
enum class Border { CONSTANT, REPLICATE, REFLECT, SYMMETRIC, WRAP };

/// A tensor that is another one shifted or stretched along each axis. Both have one type, but may be quantised
/// differently.
struct Resampling {
    /// Output x lies at (x * scale + shift) / divisor of the source, which is above -1 unless it is whole. It takes
    /// the element at or below there or, if `linear`, the line between that and the next.
    struct Axis {
        int64_t scale = 1, shift = 0, divisor = 1;
        bool linear = false;
    };

    View dst, src;
    std::array<Axis, MAX_DIMS> axes{};
    Border border = Border::CONSTANT;
    float fill = 0;  ///< As an element of `src`
};

class ResampleKernel : public BoxKernel {
public:
    void configure(const CLCompileContext &context, const Resampling &resampling);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    Resampling _resampling;
};

}  // namespace arm_like
