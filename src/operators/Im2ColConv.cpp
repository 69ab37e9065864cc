#include "src/operators/Im2ColConv.h"

#include "arm_like/kernels/ClIm2ColKernel.h"
#include "src/core/Arithmetic.h"
#include "src/device/DeviceModel.h"
#include "src/kernels/conv/Compilers.h"
#include "src/operators/ChunkedOperator.h"
#include "src/operators/ConvSelection.h"

namespace arm_like {
namespace {

/// Enough rows to fill a large GPU, yet few enough that its cache holds them between the two kernels.
constexpr int64_t chunk_bytes = 32 << 20;
/// No tile has more pixels.
constexpr int64_t largest_tile = 1024;

class Im2ColConv : public ChunkedOperator {
public:
    Im2ColConv(const CLCompileContext &context, const ConvPlan &plan, int64_t rows)
        : ChunkedOperator(plan.problem.pixels(), rows),
          _im2col(add<opencl::kernels::ClIm2ColKernel>(Stage::RUN, context, plan.problem, rows,
                                                       plan.role(ConvPlan::MATRIX))),
          _product(append_conv(*this, context, plan)) {
        reserve(plan.role(ConvPlan::MATRIX), plan.problem.matrix_info(rows), Workspace::Lifetime::RUN);
    }

private:
    void aim_at(int64_t first, int64_t count) override {
        _im2col.set_first_pixel(first);
        _product.set_pixels(first, count);
    }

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
    const bool divides_slowly = is_panfrost(facts) || facts.target == GPUTarget::ADRENO;
    const ItemWork work{.items = problem.matrix_info(chunk_rows).total_size() / 16.0,
                        .instructions = (60 + 25 * loads) * (divides_slowly ? 5 : 1),
                        .cache_cycles = 48,
                        .round_trips = 2,
                        .registers = 32};
    const double chunks = ceil_div(problem.pixels(), chunk_rows);
    return chunks *
           predict_items(work, 16 * work.items + problem.src.elements() * problem.src.element_bytes() / chunks, facts);
}

std::unique_ptr<ClOperator> make_im2col_conv(const CLCompileContext &context, const ConvPlan &plan,
                                             int64_t chunk_rows) {
    const int64_t whole_tiles = chunk_rows / plan.tile_pixels * plan.tile_pixels;
    return std::make_unique<Im2ColConv>(context, plan, chunk_rows < plan.problem.pixels() ? whole_tiles : chunk_rows);
}

}  // namespace arm_like
