#include "src/operators/ClBlastConv.h"

#include "src/core/Arithmetic.h"

#ifdef ARM_LIKE_CLBLAST

#include <clblast.h>

#include "arm_like/kernels/ClIm2ColKernel.h"
#include "src/core/CL/Replay.h"
#include "src/operators/ChunkedOperator.h"
#include "src/operators/ConvSelection.h"
#include "src/operators/Im2ColConv.h"

namespace arm_like {
namespace {

/// The plan's own roles come first; what it calls the matrix holds the products.
constexpr int patches_role = ACL_INT_VEC + int{ConvPlan::NUM_ROLES}, scratch_role = patches_role + 1;
constexpr auto row_major = clblast::Layout::kRowMajor;
constexpr auto as_stored = clblast::Transpose::kNo;

void check_clblast(clblast::StatusCode code) {
    check_cl(static_cast<cl_int>(code), "running CLBlast's GEMM");  // Its codes include OpenCL's.
}

ConvPlan clblast_plan(const ConvProblem &problem) {
    ConvPlan plan(problem, Addressing::MATRIX, WeightSource::PACKED, "conv/clblast.cl");
    plan.columns = problem.dst.size.channel;
    plan.packed = TensorInfo::matrix(problem.depth(), plan.columns, DataType::F32);
    plan.packing_items = problem.depth() * plan.columns;
    plan.options.define("COLUMNS", plan.columns).define("DST_RUN", 1);
    return plan;
}

/// For each chunk of output pixels: im2col, a GEMM for each group, and the epilogue.
class ClBlastConv : public ChunkedOperator {
public:
    ClBlastConv(const CLCompileContext &context, const ConvProblem &problem, int64_t rows)
        : ChunkedOperator(problem.pixels(), rows),
          _plan(clblast_plan(problem)),
          _im2col(add<opencl::kernels::ClIm2ColKernel>(Stage::RUN, context, problem, rows, patches_role)),
          _epilogue(append_conv(*this, context, _plan)) {
        using enum Workspace::Lifetime;
        reserve(patches_role, problem.matrix_info(rows), RUN);
        reserve(_plan.role(ConvPlan::MATRIX), TensorInfo::matrix(rows, _plan.columns, DataType::F32), RUN);
        reserve(scratch_role, TensorInfo::vector(scratch_bytes(context), DataType::U8), RUN);
    }

    void prepare(ITensorPack &tensors, cl::CommandQueue &queue) override {
        ClOperator::prepare(tensors, queue);
        multiply(tensors, 0, queue);  // CLBlast compiles at its first call.
    }

private:
    void aim_at(int64_t first, int64_t count) override {
        _im2col.set_first_pixel(first);
        _epilogue.set_pixels(first, count);
    }

    void after(const ICLKernel &kernel, const ITensorPack &tensors, cl::CommandQueue &queue) override {
        for (int64_t group = 0; &kernel == &_im2col && group < _plan.problem.groups; ++group)
            multiply(tensors, group, queue);
    }

    /// CLBlast pads and transposes large operands, in a buffer that it would otherwise allocate at every call. The
    /// last group needs the most, since an operand with an offset is always copied.
    size_t scratch_bytes(const CLCompileContext &context) const {
        const ConvProblem &p = _plan.problem;
        cl::CommandQueue queue(context.context(), context.get_device());
        const size_t group = p.groups - 1;
        size_t bytes = 0;
        check_clblast(clblast::GemmTempBufferSize<float>(
            row_major, as_stored, as_stored, chunk(), p.filters(), p.depth(), group * p.matrix_depth(),
            p.groups * p.matrix_depth(), group * p.filters(), _plan.columns, group * p.filters(), _plan.columns,
            &queue(), bytes));
        return std::max<size_t>(bytes, 1);
    }

    void multiply(const ITensorPack &tensors, int64_t group, cl::CommandQueue &queue) const {
        const ConvProblem &p = _plan.problem;
        const auto buffer = [&](int role) { return ICLKernel::argument(tensors, role).buffer; };
        Replay::interrupt();
        check_clblast(clblast::Gemm(row_major, as_stored, as_stored, chunk(), p.filters(), p.depth(), 1.F,
                                    buffer(patches_role), group * p.matrix_depth(), p.groups * p.matrix_depth(),
                                    buffer(_plan.role(ConvPlan::PACKED_WEIGHTS)), group * p.filters(), _plan.columns,
                                    0.F, buffer(_plan.role(ConvPlan::MATRIX)), group * p.filters(), _plan.columns,
                                    &queue(), nullptr, buffer(scratch_role)));
    }

    ConvPlan _plan;
    opencl::kernels::ClIm2ColKernel &_im2col;
    opencl::kernels::ClConvKernel &_epilogue;
};

}  // namespace

void propose_clblast_conv(const std::shared_ptr<const ConvProblem> &problem, const DeviceFacts &facts,
                          std::vector<Candidate> &candidates) {
    require(!problem->is_quantized(), "it has no product of bytes");
    require(problem->src.type == DataType::F32, "it has no product of 16-bit floats that sums in F32");
    require(!problem->weights_in_image, "it cannot read weights from an image");
    // Equal chunks, so that every product has one shape and the last has few rows of zeros.
    const int64_t chunks = ceil_div(problem->pixels(), im2col_chunk_rows(*problem, facts));
    const int64_t rows = ceil_div(problem->pixels(), chunks);
    const int64_t elements = std::max(rows, problem->depth()) * problem->dst.size.channel;
    require(elements < 1 << 30 && size_t(elements) * sizeof(float) <= facts.max_allocation,
            "a matrix of {} elements is too large", elements);

    // CLBlast's speed depends on its own table of devices, which the cost model cannot see, and it takes seconds to
    // compile. So it ranks last, and only the tuner or the caller chooses it.
    const double slowest =
        candidates.empty() ? 0 : std::ranges::max(candidates, {}, &Candidate::predicted_us).predicted_us;
    candidates.push_back({"im2col clblast", slowest + predict_im2col(*problem, facts, rows),
                          [problem, rows](const CLCompileContext &context) {
                              return std::make_unique<ClBlastConv>(context, *problem, rows);
                          },
                          true});
}

}  // namespace arm_like

#else

void arm_like::propose_clblast_conv(const std::shared_ptr<const ConvProblem> &, const DeviceFacts &,
                                    std::vector<Candidate> &) {
    throw Error("the library was built without CLBlast");
}

#endif
