#include "src/operators/MatMulSelection.h"

#include "src/kernels/matmul/MatMulKernel.h"
#include "src/kernels/matmul/PackOperandsKernel.h"

namespace arm_like {

Selection select_matmul(const MatMulProblem &problem, const DeviceFacts &facts) {
    problem.check();
    const auto simple = std::make_shared<const MatMulProblem>(problem.simplified());
    Selection selection{.problem = simple->describe(), .fast_math = problem.fast_math};
    selection.again = [simple](const DeviceFacts &other) { return select_matmul(*simple, other); };
    const bool packs = problem.is_quantized();
    const auto product = packs ? std::make_shared<const MatMulProblem>(PackOperandsKernel::packed(*simple)) : simple;
    const double packing_us = packs ? PackOperandsKernel::predict_us(*simple, facts) : 0;
    const auto offer = [&](const MatMulPlan &plan, bool is_last_resort) {
        const auto make = [simple, product, plan](const CLCompileContext &context) {
            using enum Workspace::Lifetime;
            auto op = std::make_unique<ClOperator>();
            if (plan.kept_bytes > 0)
                op->reserve(MatMulPlan::KEPT, TensorInfo::vector(plan.kept_bytes, DataType::U8), FUNCTION);
            if (plan.partial_sums > 0)
                op->reserve(MatMulPlan::PARTIALS, TensorInfo::vector(plan.partial_sums, DataType::F32), RUN);
            if (product != simple) {
                op->reserve(PackOperandsKernel::role, product->a.info, RUN);
                op->add<PackOperandsKernel>(ClOperator::Stage::RUN, context, *simple);
            }
            op->add<MatMulKernel>(ClOperator::Stage::RUN, context, *product, plan);
            return op;
        };
        selection.candidates.push_back({plan.name, packing_us + plan.predicted_us, make, is_last_resort, plan.traits});
    };
    offer(register_matmul_plan(*product, facts), false);
    selection.consider("tiles", [&] {
        for (const MatMulPlan &plan : tiled_matmul_plans(*product, facts)) offer(plan, !facts.has_fast_local_memory());
    });
    return selection;
}

}  // namespace arm_like
