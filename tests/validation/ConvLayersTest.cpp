// The convolution function objects, as the test device runs them by default.
#include "tests/validation/support/ConvFixture.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

const reference::Convolution small_image{
    .input = {2, 8, {1, 9, 10}}, .filters = 12, .kernel = {1, 3, 3}, .pad = {0, 1, 1}, .pad_end = {0, 1, 1}};

template <typename Layer>
void check_random_layers(ConvolutionMethod method, uint64_t seed) {
    reference::Random random(seed);
    for (int i = 0; i < 8; ++i) {
        ConvFixture conv(random_convolution(random),
                         {.type = i % 2 ? DataType::F16 : DataType::F32,
                          .data = i % 4 < 2 ? ConvFixture::Data::INTEGERS : ConvFixture::Data::RANDOM,
                          .bias = i % 3 != 0,
                          .fit = i % 3 == 1 ? GuardedTensor::Fit::RAGGED : GuardedTensor::Fit::DENSE});
        auto layer = conv.layer<Layer>();
        CHECK(layer.convolution_method() == method);
        conv.check(layer);
    }
}

}  // namespace

TEST_SUITE_BEGIN("ConvLayers");

TEST_CASE("direct convolution on random shapes") {
    check_random_layers<CLDirectConvolutionLayer>(ConvolutionMethod::DIRECT, 1);
}

TEST_CASE("indirect convolution on random shapes") {
    check_random_layers<CLIndirectConvolutionLayer>(ConvolutionMethod::INDIRECT, 2);
}

TEST_CASE("im2col convolution on random shapes") {
    check_random_layers<CLGEMMConvolutionLayer>(ConvolutionMethod::GEMM, 3);
}

TEST_CASE("Winograd convolution on random shapes, in chunks") {
    const PretendDevice device([](DeviceFacts &facts) { facts.max_allocation = 4 << 20; });
    reference::Random random(6);
    for (int i = 0; i < 6; ++i) {
        reference::Convolution shape = random_convolution(random);
        for (const int axis : {1, 2}) {
            const bool transformed = i % 3 != axis;
            shape.kernel[axis] = transformed ? 3 + (i < 3 ? 0 : (i + axis) % 3) : 1;
            if (transformed) shape.stride[axis] = 1;
            shape.input.size[axis] = random.between(7, 30) + (shape.kernel[axis] > 3 ? 6 : 0);
        }
        ConvFixture conv(shape, {.type = i == 4 ? DataType::F16 : DataType::F32,
                                 .data = ConvFixture::Data::RANDOM,
                                 .activation = ActivationFunction::RELU,
                                 .fit = i % 2 ? GuardedTensor::Fit::RAGGED : GuardedTensor::Fit::DENSE});
        conv.expected.src[random.next() % conv.expected.src.size()] = i % 2 ? NAN : INFINITY;
        write_tensor(conv.src, conv.expected.src);
        auto layer = conv.layer<CLWinogradConvolutionLayer>();
        conv.check(layer);
    }
    ConvFixture wide({.input = {1, 2, {1, 9, 9}}, .kernel = {1, 7, 7}}, {});
    CHECK_FAILS(wide.layer<CLWinogradConvolutionLayer>(), "must be 3 to 5, with stride 1, or 1");
}

TEST_CASE("the depthwise kernel on random shapes") {
    reference::Random random(4);
    for (int i = 0; i < 8; ++i) {
        reference::Convolution shape = random_convolution(random);
        shape.groups = shape.input.channels = i % 2 ? 16 : random.between(2, 12);
        shape.filters = shape.groups * (i % 3 == 2 ? 2 : 1);
        ConvFixture conv(shape, {.type = i % 4 < 2 ? DataType::F16 : DataType::F32});
        auto layer = conv.layer<CLConvolutionLayer>();
        use_candidate_with(layer, {"depthwise"});
        conv.check(layer);
    }
}

TEST_CASE("CLDepthwiseConvolutionLayer takes its weights as one image") {
    for (const bool channels_last : {true, false}) {
        ConvFixture conv({.input = {2, 4, {1, 7, 9}, channels_last},
                          .filters = 8,
                          .groups = 4,
                          .kernel = {1, 2, 3},
                          .stride = {1, 1, 2},
                          .dilation = {1, 2, 1},
                          .pad = {0, 1, 0},
                          .pad_end = {0, 0, 2}},
                         {});
        const reference::Shape image{1, 8, conv.expected.kernel, channels_last};
        std::vector<float> values(image.count());
        for (int64_t i = 0; i < image.count(); ++i)
            values[i] =
                conv.expected.weights[conv.expected.weight_shape().index({image.place(i).c, 0, image.place(i).at})];
        GuardedTensor weights(info_for(image, DataType::F32), values);
        const PadStrideInfo window(2, 1, 0, 2, 1, 0, DimensionRoundingType::FLOOR);

        CLDepthwiseConvolutionLayer layer;
        CHECK_FAILS(layer.configure(&conv.src, &weights, conv.bias.get(), &conv.dst, window, 1, {}, {1, 2}),
                    "depth_multiplier is 1");
        layer.configure(&conv.src, &weights, conv.bias.get(), &conv.dst, window, 2, {}, {1, 2});
        conv.check(layer);
    }
}

TEST_CASE("every activation is fused") {
    for (int i = 0; i <= int(ActivationFunction::HARD_SIGMOID); ++i) {
        const ActivationLayerInfo activation(ActivationFunction(i), 0.75F, -0.5F);
        ConvFixture conv({.input = {1, 2, {1, 1, 40}}, .filters = 2},
                         {.data = ConvFixture::Data::RANDOM, .activation = activation});
        auto layer = conv.layer<CLConvolutionLayer>();
        conv.check(layer);
    }
}

TEST_CASE("a program in Arm Compute Library's call order") {
    CLTensor src, weights, dst;
    src.allocator()->init(TensorInfo(TensorShape(5U, 4U), 1, DataType::F32));
    weights.allocator()->init(TensorInfo(TensorShape(2U, 2U), 1, DataType::F32));
    const PadStrideInfo window(2, 2, 0, 0, DimensionRoundingType::CEIL);
    CHECK(CLConvolutionLayer::validate(src.info(), weights.info(), nullptr, dst.info(), window));

    CLConvolutionLayer layer;
    layer.configure(CLKernelLibrary::get().get_compile_context(), &src, &weights, nullptr, &dst, window);
    CHECK(layer.convolution_method() ==
          CLConvolutionLayer::get_convolution_method(src.info(), weights.info(), dst.info(), window));
    CHECK_FAILS(layer.run(), "allocate it first");
    for (CLTensor *tensor : {&src, &weights, &dst}) tensor->allocator()->allocate();
    write_tensor(src, std::vector<float>(20, 1));
    write_tensor(weights, std::vector<float>{1, 2, 3, 4});
    layer.run();
    CHECK(read_tensor(dst) == std::vector<float>{10, 10, 4, 10, 10, 4});
}

TEST_CASE("F16 operands may give an F32 result, with a residual of either type") {
    const reference::Convolution dense{.input = {2, 16, {1, 6, 7}}, .filters = 24, .kernel = {1, 3, 3}},
        depthwise{.input = {1, 20, {1, 6, 8}}, .filters = 20, .groups = 20, .kernel = {1, 3, 3}};
    for (const reference::Convolution &shape : {dense, depthwise})
        ConvFixture(shape, {.type = DataType::F16}).check_widened();
}

TEST_CASE("new weights take effect, whether or not they are marked as constant") {
    for (const bool constant : {true, false}) {
        ConvFixture conv(small_image, {});
        conv.weights.info()->set_are_values_constant(constant);
        auto layer = conv.layer<CLGEMMConvolutionLayer>();
        layer.prepare();
        std::ranges::reverse(conv.expected.weights);
        write_tensor(conv.weights, conv.expected.weights);
        conv.check(layer);
    }
}

TEST_CASE("after prepare, run compiles and allocates nothing") {
    const auto manager = std::make_shared<MemoryManagerOnDemand>();
    ConvFixture conv(small_image, {});
    auto first = conv.layer<CLGEMMConvolutionLayer>(manager), second = conv.layer<CLGEMMConvolutionLayer>(manager);
    first.prepare();
    const size_t bytes = manager->allocated_bytes(), programs = CLScheduler::get().compile_context().num_programs();
    CHECK(bytes > 0);
    second.prepare();
    conv.check(first);
    conv.check(second);
    CHECK(manager->allocated_bytes() == bytes);
    CHECK(CLScheduler::get().compile_context().num_programs() == programs);
}

TEST_CASE("im2col works in chunks that fit the device") {
    const PretendDevice device([](DeviceFacts &facts) { facts.max_allocation = 1100 * 72 * 4; });
    reference::Convolution shape = small_image;
    shape.input.size = {1, 41, 37};
    ConvFixture conv(shape, {});
    auto layer = conv.layer<CLGEMMConvolutionLayer>();
    CHECK(layer.workspace_bytes() < shape.output().pixels() * 72 * 4);
    conv.check(layer);
}

TEST_CASE("offsets beyond 2^31 elements") {
    constexpr size_t image_step = (size_t{1} << 32) + 4096, bytes = image_step + 8192;
    if (CLScheduler::get().facts().max_allocation < bytes) return report_skipped("the device cannot allocate 4 GiB");
    const PretendDevice device = desktop_gpu(CLScheduler::get().facts().tensor_cores);
    ConvFixture conv({.input = {2, 8, {1, 5, 6}}, .filters = 8, .kernel = {1, 3, 3}}, {.type = DataType::F16});
    CLTensor memory(TensorInfo::vector(bytes, DataType::U8));
    const auto far_apart = [&](TensorInfo info, size_t offset) {
        Strides strides = info.strides_in_bytes();
        strides[3] = image_step;
        info.init(info.tensor_shape(), 1, DataType::F16, strides, offset, bytes);
        return CLSubTensor(&memory, info);
    };
    CLSubTensor src = far_apart(*conv.src.info(), 0), dst = far_apart(*conv.dst.info(), 2048);
    CLCopy scatter, gather;
    scatter.configure(&conv.src, &src);
    gather.configure(&dst, &conv.dst);
    scatter.run();
    CLConvolutionLayer layer;
    layer.configure(&src, &conv.weights, conv.bias.get(), &dst, conv.info);
    for (const char *kernel : {"halo=", "direct registers", "indirect", "im2col"}) {
        use_candidate_with(layer, {kernel});
        for (const size_t image : {0, 1})
            CLScheduler::get().queue().enqueueFillBuffer(memory.cl_buffer(), cl_uchar{0xff}, image * image_step + 2048,
                                                         2048);
        layer.run();
        conv.check(gather);
    }
}

TEST_CASE("weights in an image") {
    const DeviceFacts real = CLScheduler::get().facts();
    if (real.image_width == 0) return report_skipped("the device has no images");
    const bool prefers_image =
        real.target == GPUTarget::ADRENO || (real.target == GPUTarget::VALHALL && real.image_pitch > 0);
    for (const DataType type : {DataType::F32, DataType::F16}) {
        ConvFixture conv({.input = {1, 5, {3, 4, 5}}, .filters = 7, .kernel = {2, 3, 3}}, {.type = type});
        auto unasked = conv.layer<CLConv3D>();
        if (!prefers_image) CHECK(!unasked.method().ends_with("image"));
        use_candidate_with(unasked, {"indirect", "image"});
        conv.check(unasked);

        conv.info.export_weights_to_cl_image = true;
        auto layer = conv.layer<CLConv3D>();
        CHECK(layer.method().ends_with("image"));
        conv.check(layer);

        const PretendDevice device([](DeviceFacts &facts) { facts.image_width = facts.image_height = 8; });
        CHECK_FAILS(conv.layer<CLConv3D>(), "the device's largest is 8x8");
    }
}

TEST_CASE("mistakes are refused with their cause") {
    const TensorInfo src = TensorInfo::nhwc(1, 8, 8, 6, DataType::F32),
                     weights = TensorInfo::nhwc(4, 3, 3, 6, DataType::F32);
    const TensorInfo empty, wrong_dst = TensorInfo::nhwc(1, 8, 8, 4, DataType::F32),
                            bias = TensorInfo::vector(5, DataType::F32);
    const auto with = [&](const Conv3dInfo &info) { return CLConv3D::validate(&src, &weights, nullptr, &empty, info); };
    const auto with_weights = [&](const TensorInfo &other) {
        return CLConv3D::validate(&src, &other, nullptr, &empty, {});
    };
    CHECK(with({}));
    CHECK_REFUSED(with({.stride = {0, 1, 1}}), "stride along the width is zero");
    CHECK_REFUSED(with({.dilation = {1, 4, 1}}), "spans 9 along the height");
    CHECK_REFUSED(with({.padding = {size_t(-1), 0, 0}}), "too large");
    CHECK_REFUSED(with({.padding = {0, 0, 1}}), "layout NHWC has no such axis");
    CHECK_REFUSED(with({.num_groups = 4}), "6 channels do not divide into 4 groups");
    CHECK_REFUSED(with({.num_groups = 2}), "has 6 channels, but src has 3 in each group");
    CHECK_REFUSED(with_weights(TensorInfo::nhwc(4, 3, 3, 6, DataType::F16)), "weights are F16, but src is F32");
    CHECK_REFUSED(with_weights(TensorInfo::nchw(4, 6, 6, 6, DataType::F32)), "their shape fits both");
    CHECK_REFUSED(CLConv3D::validate(&src, &weights, nullptr, &wrong_dst, {}), "must be F32 [N=1, H=6, W=6, C=4]");
    CHECK_REFUSED(CLConv3D::validate(&src, &weights, &bias, &empty, {}), "biases is F32 [5], but must be F32 [4]");
    CHECK_REFUSED(CLConv3D::validate(nullptr, &weights, nullptr, &empty, {}), "src is null");
    CHECK_FAILS(CLConv3D().run(), "call configure() first");

    ConvFixture conv({.input = {1, 4, {1, 3, 3}}, .filters = 4}, {});
    CLConvolutionLayer in_place;
    in_place.configure(&conv.src, &conv.weights, nullptr, &conv.src, PadStrideInfo());
    CHECK_FAILS(in_place.run(), "cannot work in place");
}

TEST_SUITE_END();
