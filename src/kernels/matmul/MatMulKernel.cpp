#include "src/kernels/matmul/MatMulKernel.h"

namespace arm_like {

void MatMulKernel::configure(const CLCompileContext &context, const MatMulProblem &problem, const MatMulPlan &plan) {
    _problem = problem;
    _plan = plan;
    const bool tiled = plan.group_size > 0;
    build(context,
          tiled                    ? "matmul/tiled.cl"
          : problem.is_quantized() ? "matmul/register_bytes.cl"
                                   : "matmul/register.cl",
          tiled ? "multiply_tiles" : "multiply_items", plan.options, Window());
    _finish = plan.finishing_groups > 0 ? CLEntryPoint(program(), "finish_splits") : CLEntryPoint();
    _is_repeatable = true;
    for (const View *view : {&problem.dst, &problem.a, &problem.b}) expect(view->role, &view->info);
    if (problem.addend) expect(problem.addend->role, &problem.addend->info);
}

void MatMulKernel::wait_for_build() {
    ICLKernel::wait_for_build();
    if (_finish) _finish.kernel();
}

void MatMulKernel::enqueue(const ITensorPack &tensors, const Window &, cl::CommandQueue &queue) {
    const TensorArgument dst = _problem.dst.argument(tensors);
    const auto bind = [&](CLEntryPoint &function, const auto &...workspace) -> CLEntryPoint & {
        return function(dst, _problem.a.argument(tensors).beside(dst), _problem.b.argument(tensors).beside(dst),
                        _problem.addend ? _problem.addend->argument(tensors).beside(dst) : TensorArgument{},
                        workspace...);
    };
    if (_plan.group_size == 0) return launch_items(queue, bind(_main), _plan.groups);
    cl_mem kept = argument(tensors, MatMulPlan::KEPT).buffer, partials = argument(tensors, MatMulPlan::PARTIALS).buffer;
    launch_groups(queue, bind(_main, kept, partials), _plan.groups, _plan.group_size);
    if (_finish) launch_groups(queue, bind(_finish, kept, partials), _plan.finishing_groups, _plan.group_size);
}

}  // namespace arm_like
