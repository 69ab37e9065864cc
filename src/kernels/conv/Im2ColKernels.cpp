#include "arm_like/kernels/ClIm2ColKernel.h"
#include "src/core/Arithmetic.h"
#include "src/core/Checks.h"
#include "src/kernels/conv/ConvPlan.h"

namespace arm_like::opencl::kernels {
namespace {

/// Kernels index a matrix in 32 bits.
void require_small_matrix(const ConvProblem &problem, int64_t rows) {
    const size_t elements = problem.matrix_info(rows).tensor_shape().total_size();
    require(elements < 1 << 30, "the im2col matrix would have {} elements; the limit is 2^30, so work in chunks",
            elements);
}

std::pair<ConvProblem, TensorInfo> im2col_problem(const TensorInfo *src, const TensorInfo *weights,
                                                  const TensorInfo *matrix, const Conv3dInfo &info) {
    const TensorInfo output;
    const ConvProblem problem = ConvProblem::of(src, weights, nullptr, &output, info);
    const int64_t rows = matrix && matrix->total_size() > 0 ? int64_t(matrix->dimension(1)) : problem.pixels();
    const TensorInfo resolved = resolve_destination(matrix, problem.matrix_info(rows), "the matrix");
    require(resolved.is_dense() && resolved.offset_first_element_in_bytes() % 16 == 0,
            "the matrix must be dense and aligned to 16 bytes");
    require_small_matrix(problem, rows);
    return {problem, resolved};
}

ConvProblem gemm_problem(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                         const TensorInfo *dst, const Conv3dInfo &info) {
    ConvProblem problem = standalone_problem(src, weights, biases, dst, info);
    require_small_matrix(problem, problem.pixels());
    return problem;
}

}  // namespace

void ClIm2ColKernel::configure(const CLCompileContext &compile_context, const TensorInfo *src,
                               const TensorInfo *weights, TensorInfo *matrix, const Conv3dInfo &info) {
    const auto [problem, resolved] = im2col_problem(src, weights, matrix, info);
    configure(compile_context, problem, resolved.dimension(1), ACL_DST);
    *matrix = resolved;
}

Status ClIm2ColKernel::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *matrix,
                                const Conv3dInfo &info) {
    return Status::of([&] { im2col_problem(src, weights, matrix, info); });
}

void ClIm2ColKernel::configure(const CLCompileContext &compile_context, const ConvProblem &problem, int64_t rows,
                               int matrix_role) {
    _src_shift = problem.src.shifted({}).offset;
    _first_pixel = 0;
    _run = 16 / problem.src.element_bytes();
    ConvPlan plan(problem, Addressing::GATHER, WeightSource::RAW, "conv/im2col.cl");
    plan.options.define("PADDING", problem.src_zero());
    plan.options.define("MATRIX_RUN", _run).define("INPUT_RUN", problem.src.channel_run(problem.channels()));
    const TensorInfo matrix = problem.matrix_info(rows);
    build(compile_context, plan.file, "im2col", plan.options, Window(matrix.tensor_shape()));
    expect(_src_role = problem.src.role, &problem.src.info);
    expect(_matrix_role = matrix_role, &matrix);
}

void ClIm2ColKernel::enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) {
    TensorArgument src = argument(tensors, _src_role);
    src.offset += _src_shift;
    const Window::Dimension &columns = window.x(), &rows = window.y();
    _main(src, argument(tensors, _matrix_role), cl_long{_first_pixel}, cl_int2{{columns.start(), rows.start()}},
          cl_int2{{columns.end(), rows.end()}});
    launch_items(queue, _main, (ceil_div(columns.end(), _run) - columns.start() / _run) * window.num_iterations(1));
}

void ClGemmConvKernel::configure(const CLCompileContext &compile_context, const TensorInfo *src,
                                 const TensorInfo *weights, const TensorInfo *biases, TensorInfo *dst,
                                 const Conv3dInfo &info) {
    const ConvProblem problem = gemm_problem(src, weights, biases, dst, info);
    ConvPlan plan = standalone_plan(problem, compile_context.facts(), Addressing::MATRIX);
    plan.roles[ConvPlan::MATRIX] = ACL_SRC_0;
    ClConvKernel::configure(compile_context, plan);
    const TensorInfo matrix = problem.matrix_info(problem.pixels());
    expect(ACL_SRC_0, &matrix);
    *dst = problem.dst.info;
}

Status ClGemmConvKernel::validate(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *biases,
                                  const TensorInfo *dst, const Conv3dInfo &info) {
    return Status::of([&] { gemm_problem(src, weights, biases, dst, info); });
}

}  // namespace arm_like::opencl::kernels
