#include "arm_like/kernels/ClIndirectConv2dKernel.h"
#include "src/core/Checks.h"
#include "src/core/Require.h"
#include "src/kernels/conv/RegisterLayout.h"

namespace arm_like::opencl::kernels {
namespace {

void check_table(const TensorInfo *table, const ConvProblem &problem) {
    require_like(table, problem.table_info(), "the offset table");
    require(table->is_dense(), "the offset table must be dense");
}

ConvProblem table_problem(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *table,
                          const Conv3dInfo &info) {
    const TensorInfo output;
    ConvProblem problem = ConvProblem::of(src, weights, nullptr, &output, info);
    const TensorInfo resolved = resolve_destination(table, problem.table_info(), "the offset table");
    check_table(&resolved, problem);
    return problem;
}

ConvProblem indirect_problem(const TensorInfo *src, const TensorInfo *table, const TensorInfo *weights,
                             const TensorInfo *biases, const TensorInfo *dst, const Conv3dInfo &info,
                             const DirectConvComputeKernelInfo &desc) {
    ConvProblem problem = standalone_problem(src, weights, biases, dst, info);
    check_table(table, problem);
    require(desc.m0 >= 1 && desc.m0 <= 8, "m0 is {}, but must be from 1 to 8", desc.m0);
    require(desc.n0 >= 1 && desc.n0 <= 16, "n0 is {}, but must be from 1 to 16", desc.n0);
    require(desc.k0 >= 1 && desc.k0 <= 16, "k0 is {}, but must be from 1 to 16", desc.k0);
    problem.weights_in_image |= desc.export_weights_to_cl_image;
    return problem;
}

}  // namespace

void ClIndirectConv2dAddressPrecalculationKernel::configure(const CLCompileContext &compile_context,
                                                            const TensorInfo *src, const TensorInfo *weights,
                                                            TensorInfo *dst, const Conv3dInfo &info) {
    const ConvProblem problem = table_problem(src, weights, dst, info);
    configure(compile_context, problem, ACL_DST);
    *dst = resolve_destination(dst, problem.table_info());
}

Status ClIndirectConv2dAddressPrecalculationKernel::validate(const TensorInfo *src, const TensorInfo *weights,
                                                             const TensorInfo *dst, const Conv3dInfo &info) {
    return Status::of([&] { table_problem(src, weights, dst, info); });
}

void ClIndirectConv2dAddressPrecalculationKernel::configure(const CLCompileContext &compile_context,
                                                            const ConvProblem &problem, int table_role) {
    const TensorInfo table = problem.table_info();
    build(compile_context, "conv/offsets.cl", "fill_offsets", problem.options(), Window(table.tensor_shape()));
    expect(_role = table_role, &table);
}

void ClIndirectConv2dAddressPrecalculationKernel::enqueue(const ITensorPack &tensors, const Window &window,
                                                          cl::CommandQueue &queue) {
    const cl_int2 begin{{window.x().start(), window.y().start()}};
    const cl_int2 size{{cl_int(window.num_iterations(0)), cl_int(window.num_iterations(1))}};
    launch_items(queue, _main(argument(tensors, _role), begin, size), window.num_iterations_total());
}

void ClIndirectConv2dKernel::configure(const CLCompileContext &compile_context, const TensorInfo *src,
                                       const TensorInfo *off, const TensorInfo *weights, const TensorInfo *biases,
                                       TensorInfo *dst, const Conv3dInfo &info,
                                       const DirectConvComputeKernelInfo &desc) {
    const ConvProblem problem = indirect_problem(src, off, weights, biases, dst, info, desc);
    const ConvRequest request{problem, compile_context.facts(), Addressing::TABLE, true};
    ConvPlan plan = RegisterLayout(request, {desc.m0, desc.n0, desc.k0}).plan(request);
    plan.roles[ConvPlan::TABLE] = ACL_SRC_3;
    ClConvKernel::configure(compile_context, plan);
    *dst = problem.dst.info;
}

Status ClIndirectConv2dKernel::validate(const TensorInfo *src, const TensorInfo *off, const TensorInfo *weights,
                                        const TensorInfo *biases, const TensorInfo *dst, const Conv3dInfo &info,
                                        const DirectConvComputeKernelInfo &desc) {
    return Status::of([&] { indirect_problem(src, off, weights, biases, dst, info, desc); });
}

}  // namespace arm_like::opencl::kernels
