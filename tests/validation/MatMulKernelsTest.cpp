// The matrix-product kernels, on each atom and each way for an operand to lie.
#include "src/operators/MatMulSelection.h"
#include "tests/validation/support/ConvFixture.h"
#include "tests/validation/support/Selected.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

struct ProductCase {
    size_t rows, columns, depth;
    DataType type = F16;
    bool a_transposed = false, b_transposed = false, dst_transposed = false;
    size_t a_batch = 1, b_batch = 1;  ///< Along two different axes, so that each operand repeats along the other's
    bool has_addend = false;
    GuardedTensor::Fit fit = DENSE;
};

/// Whole numbers, whose products are exact in every type, even TF32.
Operand whole_matrix(size_t rows, size_t columns, bool transposed, const TensorShape &batch, const ProductCase &c) {
    const TensorShape shape(transposed ? rows : columns, transposed ? columns : rows, batch[0], batch[1]);
    return {TensorInfo(shape, 1, c.type), reference::Random(rows + 3 * columns).integers(shape.total_size(), 2), c.fit};
}

View matrix_view(int role, const ITensor &tensor, bool transposed, const ProductCase &c) {
    const View view =
        View(role, *tensor.info()).permuted(transposed ? std::array<size_t, 2>{1, 0} : std::array<size_t, 2>{0, 1});
    return view.broadcast(TensorShape(view.axes[0].size, view.axes[1].size, c.a_batch, c.b_batch));
}

void check_product(const ProductCase &c, std::initializer_list<const char *> words) {
    const Operand a = whole_matrix(c.rows, c.depth, c.a_transposed, {c.a_batch, 1}, c);
    const Operand b = whole_matrix(c.depth, c.columns, c.b_transposed, {1, c.b_batch}, c);
    const Operand addend(TensorInfo(TensorShape(c.columns, 1, c.a_batch), 1, F32));
    Operand dst = whole_matrix(c.rows, c.columns, c.dst_transposed, {c.a_batch, c.b_batch}, c);
    MatMulProblem problem{.dst = matrix_view(ACL_DST, dst, c.dst_transposed, c),
                          .a = matrix_view(ACL_SRC_0, a, c.a_transposed, c),
                          .b = matrix_view(ACL_SRC_1, b, c.b_transposed, c),
                          .fast_math = true};
    if (c.has_addend) {
        problem.addend = View(ACL_SRC_2, *addend.info()).broadcast(problem.dst.shape());
        problem.epilogue = (problem.epilogue + Expression::source(1, F32)).activated(ActivationFunction::ABS);
    }
    Selected product(select_matmul(problem, CLScheduler::get().facts()),
                     {{ACL_SRC_0, &a}, {ACL_SRC_1, &b}, {ACL_SRC_2, &addend}, {ACL_DST, &dst}});
    const auto element = [](const Operand &m, bool transposed, int row, int column, const Coordinates &at) {
        return m[Coordinates(transposed ? row : column, transposed ? column : row, at[2], at[3])];
    };
    for (const char *word : words)
        product.check(word, dst, [&](const Coordinates &at) {
            const int row = at[c.dst_transposed ? 0 : 1], column = at[c.dst_transposed ? 1 : 0];
            double sum = 0;
            for (int k = 0; k < int(c.depth); ++k)
                sum += element(a, c.a_transposed, row, k, at) * element(b, c.b_transposed, k, column, at);
            return c.has_addend ? std::abs(sum + element(addend, false, row, column, at)) : sum;
        });
}

}  // namespace

TEST_SUITE_BEGIN("MatMulKernels");

TEST_CASE("plain multiply-adds take any strides, batches and addends") {
    const PretendDevice device = desktop_gpu(TensorCores::NONE);
    check_product({.rows = 37, .columns = 44, .depth = 52, .type = F32, .a_batch = 2, .b_batch = 3, .has_addend = true},
                  {"registers", "tiles"});
    check_product({.rows = 36, .columns = 21, .depth = 27, .a_transposed = true, .b_transposed = true, .a_batch = 2},
                  {"registers", "tiles"});
    check_product({.rows = 9, .columns = 7, .depth = 601, .type = F32, .dst_transposed = true, .fit = RAGGED},
                  {"registers", "splits="});
}

TEST_CASE("mma.sync takes the second operand either way round") {
    const PretendDevice device = desktop_gpu(TensorCores::MMA);
    check_product({.rows = 50, .columns = 88, .depth = 72, .b_batch = 2, .has_addend = true}, {"staged="});
    check_product({.rows = 33, .columns = 30, .depth = 44, .type = F32, .a_transposed = true}, {"mma"});
}

TEST_CASE("wgmma takes both operands from the copy engine, or from loaders") {
    const PretendDevice device = desktop_gpu(TensorCores::WGMMA);
    if (CLScheduler::get().facts().local_bytes < 100 << 10)
        return report_skipped("its tiles need 100 KiB of local memory");
    const char *boxes = CLScheduler::get().facts().tensor_maps ? " tma" : "wgmma";
    check_product({.rows = 70, .columns = 136, .depth = 200, .a_batch = 2, .b_batch = 2, .has_addend = true}, {boxes});
    check_product({.rows = 130, .columns = 40, .depth = 136, .b_transposed = true, .a_batch = 2}, {boxes});
    // More jobs than cores, so that one's results are stored during the next.
    check_product({.rows = 70, .columns = 40, .depth = 150, .b_transposed = true, .a_batch = runs_on_cpu() ? 5U : 150U},
                  {"staged="});
    check_product({.rows = 20, .columns = 66, .depth = 70}, {"wgmma"});
    check_product({.rows = 20, .columns = 23, .depth = 71, .b_transposed = true, .fit = RAGGED}, {"wgmma"});
}

TEST_CASE("Intel's and AMD's matrix units take weights that were not packed") {
    for (const MatrixUnit unit : {MatrixUnit::XMX_8, MatrixUnit::WMMA_GFX11}) {
        const PretendDevice device = with_matrix_unit(unit);
        check_product({.rows = 35, .columns = 72, .depth = 80, .has_addend = true},
                      {unit == MatrixUnit::XMX_8 ? "xmx" : "wmma"});
    }
}

TEST_CASE("a product whose shapes disagree is refused") {
    const auto matrix = [](size_t rows, size_t columns) { return View(0, TensorInfo::matrix(rows, columns, F32)); };
    CHECK_FAILS((MatMulProblem{matrix(2, 5), matrix(2, 3), matrix(4, 5)}.check()), "rows of 3 elements");
    CHECK_FAILS((MatMulProblem{matrix(2, 6), matrix(2, 3), matrix(3, 5)}.check()), "the product is 2 by 5");
}

TEST_SUITE_END();
