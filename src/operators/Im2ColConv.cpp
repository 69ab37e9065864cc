#include "src/operators/Im2ColConv.h"

#include "arm_like/kernels/ClIm2ColKernel.h"
#include "src/core/Arithmetic.h"
#include "src/kernels/conv/Machine.h"
#include "src/operators/ConvSelection.h"

namespace arm_like {
namespace {

/// Enough rows to fill a large GPU, yet few enough that its cache holds them between the two kernels.
constexpr int64_t chunk_bytes = 32 << 20;
/// No tile has more pixels.
constexpr int64_t largest_tile = 1024;

class Im2ColConv : public ClOperator {
public:
    Im2ColConv(const CLCompileContext &context, const ConvPlan &plan, int64_t chunk_rows)
        : _pixels(plan.problem.pixels()),
          _rows(chunk_rows < _pixels ? chunk_rows / plan.tile_pixels * plan.tile_pixels : _pixels),
          _im2col(add<opencl::kernels::ClIm2ColKernel>(Stage::RUN, context, plan.problem, _rows,
                                                       plan.role(ConvPlan::MATRIX))),
          _product(append_conv(*this, context, plan)) {
        reserve(plan.role(ConvPlan::MATRIX), plan.problem.matrix_info(_rows), Workspace::Lifetime::RUN);
    }

    void run(ITensorPack &tensors, cl::CommandQueue &queue) override {
        for (const Step &step : steps())
            if (ICLKernel *packer = step.kernel.get();
                step.stage == Stage::RUN && packer != &_im2col && packer != &_product)
                packer->run_op(tensors, packer->window(), queue);
        for (int64_t first = 0; first < _pixels; first += _rows) {
            const int64_t count = std::min(_rows, _pixels - first);
            Window rows = _im2col.window();
            rows.set(Window::DimY, {0, int(count)});
            _im2col.set_first_pixel(first);
            _im2col.run_op(tensors, rows, queue);
            _product.set_pixels(first, count);
            _product.run_op(tensors, _product.window(), queue);
        }
    }

private:
    int64_t _pixels, _rows;
    opencl::kernels::ClIm2ColKernel &_im2col;
    opencl::kernels::ClConvKernel &_product;
};

}  // namespace

int64_t im2col_chunk_rows(const ConvProblem &problem, const DeviceFacts &facts) {
    const int64_t row_bytes = problem.matrix_info(1).total_size(),
                  limit = std::min<size_t>(facts.max_allocation, 1 << 30);
    const int64_t rows = std::min(problem.pixels(), std::max(largest_tile, std::min(chunk_bytes, limit) / row_bytes));
    require(rows * row_bytes <= limit, "{} rows of the matrix take {} bytes; the limit is {}", rows, rows * row_bytes,
            limit);
    return rows;
}

double predict_im2col(const ConvProblem &problem, const DeviceFacts &facts, int64_t chunk_rows) {
    const double loads = 16.0 / problem.src.element_bytes() / problem.src.channel_run(problem.channels());
    const ItemWork work{.items = problem.matrix_info(chunk_rows).total_size() / 16.0,
                        .instructions = 60 + 25 * loads,
                        .cache_cycles = 48,
                        .round_trips = 2,
                        .registers = 32};
    const double chunks = ceil_div(problem.pixels(), chunk_rows);
    return chunks * predict_items(work, problem, facts, 1 / chunks);
}

std::unique_ptr<ClOperator> make_im2col_conv(const CLCompileContext &context, const ConvPlan &plan,
                                             int64_t chunk_rows) {
    return std::make_unique<Im2ColConv>(context, plan, chunk_rows);
}

}  // namespace arm_like
