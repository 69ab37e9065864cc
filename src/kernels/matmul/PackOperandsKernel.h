#pragma once

#include "src/kernels/matmul/MatMulProblem.h"

namespace arm_like {

/// Copies the operands of a product of bytes into workspace; see matmul/packed.h.
class PackOperandsKernel : public ICLKernel {
public:
    static constexpr int role = ACL_INT_2;

    /// The same product of what the kernel writes, for a simplified problem. Both operands lie in one tensor.
    static MatMulProblem packed(const MatMulProblem &problem);
    static double predict_us(const MatMulProblem &problem, const DeviceFacts &facts);

    void configure(const CLCompileContext &context, const MatMulProblem &problem);

private:
    void enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) override;

    View _a, _b;
    int64_t _groups = 0, _group_size = 0;
};

}  // namespace arm_like
