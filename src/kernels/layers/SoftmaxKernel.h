#pragma once

#include "src/kernels/BoxKernel.h"
#include "src/kernels/layers/View.h"

namespace arm_like {

/// The softmax of beta * src along one axis, or its logarithm.
struct Softmax {
    View dst, src;
    size_t axis = 0;
    float beta = 1;
    bool logarithm = false;
};

class SoftmaxKernel : public BoxKernel {
public:
    void configure(const CLCompileContext &context, const Softmax &softmax);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;
    /// The whole of each line that passes through the box.
    Window whole_lines(Window box) const;

    Softmax _softmax;
};

}  // namespace arm_like
