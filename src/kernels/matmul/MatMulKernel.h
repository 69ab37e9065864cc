#pragma once

#include "src/kernels/Traits.h"
#include "src/kernels/matmul/MatMulProblem.h"

namespace arm_like {

/// One configuration of matmul/tiled.cl, matmul/register.cl or matmul/register_bytes.cl.
struct MatMulPlan {
    /// The roles of the tiled kernel's workspace.
    enum Role { KEPT = ACL_INT_0, PARTIALS = ACL_INT_1 };

    std::string name;
    double predicted_us;
    Traits traits;
    CLBuildOptions options;
    int64_t groups;          ///< Work-groups; or work-items, if the next is zero
    int group_size = 0;      ///< Zero for the register kernel
    int64_t kept_bytes = 0;  ///< Tensor maps and counters
    int64_t partial_sums = 0;
    int64_t finishing_groups = 0;  ///< Those of a second launch that adds up a split reduction
};

/// @name For a simplified problem
/// @{
MatMulPlan register_matmul_plan(const MatMulProblem &problem, const DeviceFacts &facts);
/// The best few, or an Error that says why there is none.
std::vector<MatMulPlan> tiled_matmul_plans(const MatMulProblem &problem, const DeviceFacts &facts);
/// @}

class MatMulKernel : public ICLKernel {
public:
    void configure(const CLCompileContext &context, const MatMulProblem &problem, const MatMulPlan &plan);
    void wait_for_build() override;

private:
    void enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) override;

    MatMulProblem _problem;
    MatMulPlan _plan{};
    CLEntryPoint _finish;
};

}  // namespace arm_like
