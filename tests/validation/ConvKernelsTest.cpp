// The kernel classes that users schedule themselves.
#include "arm_like/kernels/ClDirectConv2dKernel.h"
#include "arm_like/kernels/ClIm2ColKernel.h"
#include "arm_like/kernels/ClIndirectConv2dKernel.h"
#include "tests/validation/support/ConvFixture.h"

using namespace arm_like;
using namespace arm_like::test;
using namespace arm_like::opencl::kernels;

namespace {

const reference::Convolution strided_image{.input = {2, 6, {1, 11, 13}},
                                           .filters = 10,
                                           .kernel = {1, 3, 2},
                                           .stride = {1, 1, 2},
                                           .pad = {0, 1, 0},
                                           .pad_end = {0, 2, 1}};

const reference::Convolution grouped_volume{.input = {2, 8, {4, 5, 6}, false},
                                            .filters = 6,
                                            .groups = 2,
                                            .kernel = {2, 3, 3},
                                            .dilation = {2, 1, 1},
                                            .pad = {1, 1, 1}};

Window random_part(const Window &whole, reference::Random &random) {
    Window part;
    for (size_t d = 0; d < MAX_DIMS; ++d) {
        const int start = random.between(0, whole[d].end() - 1);
        part.set(d, {start, random.between(start + 1, whole[d].end())});
    }
    return part;
}

/// The whole window, then random parts of it, must each be written exactly.
void check_windows(ICLKernel &kernel, ITensorPack pack, ConvFixture &conv) {
    reference::Random random(5);
    for (int i = 0; i < 12; ++i) {
        const Window window = i == 0 ? kernel.window() : random_part(kernel.window(), random);
        conv.dst.poison();
        kernel.run_op(pack, window, CLScheduler::get().queue());
        conv.check_window(window);
    }
}

/// Fills a tensor in pieces, and checks that they make up what one run does.
void fill_in_pieces(ICLKernel &kernel, ITensorPack pack, GuardedTensor &filled) {
    for (size_t x = 0; x < 3; ++x)
        for (size_t y = 0; y < 2; ++y)
            kernel.run_op(pack, kernel.window().split_window(0, x, 3).split_window(1, y, 2),
                          CLScheduler::get().queue());
    const std::vector<float> pieces = filled.read();
    filled.poison();
    CLScheduler::get().enqueue_op(kernel, pack);
    CHECK(filled.read() == pieces);
}

}  // namespace

TEST_SUITE_BEGIN("ConvKernels");

TEST_CASE("the direct kernel computes any window") {
    for (const reference::Convolution &shape : {strided_image, grouped_volume}) {
        ConvFixture conv(shape, {.type = shape.groups == 1 ? DataType::F16 : DataType::F32});
        ClDirectConv2dKernel kernel;
        kernel.configure(CLScheduler::get().compile_context(), conv.src.info(), conv.weights.info(), conv.bias->info(),
                         conv.dst.info(), conv.info);
        check_windows(kernel, conv.pack(), conv);
    }
}

TEST_CASE("the indirect kernel computes any window, with any tile") {
    const CLCompileContext &context = CLScheduler::get().compile_context();
    const PadStrideInfo window(2, 1, 0, 1, 1, 2, DimensionRoundingType::FLOOR);
    const ActivationLayerInfo relu(ActivationFunction::RELU);
    for (const DirectConvComputeKernelInfo tile : {DirectConvComputeKernelInfo{4, 4, 4}, {5, 3, 3}, {2, 4, 8, true}}) {
        if (tile.export_weights_to_cl_image && context.facts().image_width == 0)
            return report_skipped("the device has no images");
        ConvFixture conv(strided_image, {.type = tile.m0 == 5 ? DataType::F16 : DataType::F32, .activation = relu});
        TensorInfo table_info;
        ClIndirectConv2dAddressPrecalculationKernel addresses;
        addresses.configure(context, conv.src.info(), conv.weights.info(), &table_info, window, tile);
        GuardedTensor table(table_info);
        fill_in_pieces(addresses, {{ACL_DST, &table}}, table);

        ClIndirectConv2dKernel kernel;
        kernel.configure(context, conv.src.info(), table.info(), conv.weights.info(), conv.bias->info(),
                         conv.dst.info(), window, relu, tile);
        ITensorPack pack = conv.pack();
        CHECK_FAILS(CLScheduler::get().enqueue_op(kernel, pack), "role 3");
        pack.add_const_tensor(ACL_SRC_3, &table);
        check_windows(kernel, pack, conv);

        CHECK_REFUSED(ClIndirectConv2dKernel::validate(conv.src.info(), table.info(), conv.weights.info(), nullptr,
                                                       conv.dst.info(), window, relu, {9, 4, 4}),
                      "m0 is 9");
        CHECK_REFUSED(ClIndirectConv2dKernel::validate(conv.src.info(), conv.bias->info(), conv.weights.info(), nullptr,
                                                       conv.dst.info(), window, relu, tile),
                      "the offset table");
    }
}

TEST_CASE("im2col and its product compute any window") {
    const CLCompileContext &context = CLScheduler::get().compile_context();
    ConvFixture conv(grouped_volume, {.type = DataType::F16});
    TensorInfo matrix_info;
    ClIm2ColKernel im2col;
    im2col.configure(context, conv.src.info(), conv.weights.info(), &matrix_info, conv.info);
    GuardedTensor matrix(matrix_info);
    fill_in_pieces(im2col, {{ACL_SRC_0, &conv.src}, {ACL_DST, &matrix}}, matrix);

    ClGemmConvKernel product;
    product.configure(context, conv.src.info(), conv.weights.info(), conv.bias->info(), conv.dst.info(), conv.info);
    ITensorPack pack = conv.pack();
    pack.add_tensor(ACL_SRC_0, &matrix);
    check_windows(product, pack, conv);
}

TEST_CASE("a kernel has an id, a target and hints, and checks its window and pack") {
    ConvFixture conv(strided_image, {});
    TensorInfo table_info;
    ClIndirectConv2dAddressPrecalculationKernel kernel, other;
    kernel.configure(CLScheduler::get().compile_context(), conv.src.info(), conv.weights.info(), &table_info,
                     conv.info);
    conv.info.padding = {1, 0, 1, 2, 0, 0};
    other.configure(CLScheduler::get().compile_context(), conv.src.info(), conv.weights.info(), &table_info, conv.info);
    CHECK(kernel.config_id() != other.config_id());
    CHECK(kernel.get_target() == CLScheduler::get().target());

    GuardedTensor table(table_info);
    ITensorPack pack{{ACL_DST, &table}}, wrong{{ACL_DST, &conv.dst}};
    CLScheduler::get().enqueue_op(kernel, pack);
    const std::vector<float> unhinted = table.read();
    for (const cl::NDRange &hint : {cl::NDRange(7), cl::NDRange(4, 4), cl::NDRange(1 << 20)}) {
        kernel.set_lws_hint(hint, 2);
        table.poison();
        CLScheduler::get().enqueue_op(kernel, pack);
        CHECK(table.read() == unhinted);
    }
    CHECK(kernel.wbsm_hint() == 2);

    Window beyond = kernel.window();
    beyond.set(Window::DimY, {0, 7});
    CHECK_FAILS(kernel.run_op(pack, beyond, CLScheduler::get().queue()), "is not part of the kernel's");
    CHECK_FAILS(CLScheduler::get().enqueue_op(kernel, wrong), "was configured for S32");
}

TEST_SUITE_END();
