// The kernels for mobile GPUs, on shapes that are small enough for a simulator, and the rules that they keep to.
#include <atomic>

#include "arm_like/kernels/ClDirectConv2dKernel.h"
#include "src/core/Text.h"
#include "src/device/DeviceModel.h"
#include "src/operators/ConvSelection.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/FreshCache.h"
#include "tests/validation/support/QuantizedFixture.h"
#include "tests/validation/support/Specimens.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

const reference::Convolution mobile_image{
    .input = {2, 18, {1, 5, 7}}, .filters = 33, .kernel = {1, 3, 2}, .pad = {0, 1, 0}, .pad_end = {0, 1, 1}};

ConvProblem wide_problem(size_t channels, size_t filters, size_t depth, const Conv3dInfo &info = {}) {
    const TensorInfo src = TensorInfo::ndhwc(1, depth, 14, 14, channels, DataType::F32), dst;
    const TensorInfo weights = TensorInfo::ncdhw(filters, channels, depth, 3, 3, DataType::F32);
    return ConvProblem::of(&src, &weights, nullptr, &dst, info);
}

std::string best_direct(const ConvProblem &problem, const DeviceFacts &facts) {
    return direct_options(problem, facts).at(0).name;
}

}  // namespace

TEST_SUITE_BEGIN("Mobile");

TEST_CASE("register tiles are exact on random shapes and configurations") {
    const PretendDevice device = standing_in_for("mali-g610");
    reference::Random random(21);
    for (int i = 0; i < (runs_on_cpu() ? 12 : 30); ++i) {
        ConvFixture conv(random_convolution(random),
                         {.type = i % 2 ? DataType::F16 : DataType::F32,
                          .bias = i % 4 != 0,
                          .fit = i % 3 == 2 ? GuardedTensor::Fit::RAGGED : GuardedTensor::Fit::DENSE});
        auto layer = conv.layer<CLConv3D>();
        std::vector<CandidateInfo> tiles = layer.candidates();
        std::erase_if(tiles, [](const CandidateInfo &c) { return c.name.starts_with("winograd"); });
        std::ranges::sort(tiles, {}, &CandidateInfo::name);  // So that the cost model does not change what is tested.
        layer.use_candidate(tiles[random.next() % tiles.size()].name);
        conv.check(layer);
    }
}

TEST_CASE("Winograd, depthwise and pointwise layers run as on a Mali") {
    const PretendDevice device = standing_in_for("mali-g52");
    const reference::Dhw same{0, 1, 1};
    const std::pair<const char *, reference::Convolution> layers[] = {
        {"winograd", {.input = {1, 32, {1, 6, 9}}, .filters = 32, .kernel = {1, 3, 3}, .pad = same, .pad_end = same}},
        {"depthwise", {.input = {1, 8, {1, 6, 9}}, .filters = 8, .groups = 8, .kernel = {1, 3, 3}, .pad = same}},
        {"direct registers 4x4x4", {.input = {2, 32, {1, 5, 7}}, .filters = 128, .groups = 1}}};
    for (const auto &[method, shape] : layers) {
        ConvFixture conv(shape, {.data = ConvFixture::Data::RANDOM});
        auto layer = conv.layer<CLConv3D>();
        use_candidate_with(layer, {method});
        conv.check(layer);
    }
}

TEST_CASE("a row that streams reads only the input, even for outputs wholly in the padding") {
    const PretendDevice device = standing_in_for("panfrost");
    ConvFixture conv({.input = {1, 4, {1, 2, 3}},
                      .filters = 4,
                      .groups = 4,
                      .kernel = {1, 2, 3},
                      .pad = {0, 0, 1},
                      .pad_end = {0, 0, 9}},
                     {});
    auto layer = conv.layer<CLConv3D>();
    use_candidate_with(layer, {"depthwise 1x5x4"});
    conv.check(layer);
}

TEST_CASE("under Mesa, Apple's GPUs launch tiles in the work-groups that they were compiled for") {
    const PretendDevice device = standing_in_for("asahi");
    ConvFixture conv({.input = {1, 8, {1, 4, 5}}, .filters = 4}, {});
    auto layer = conv.layer<CLConv3D>();
    use_candidate_with(layer, {"direct registers 2x4x4"});  // Ten work-items, which would get a group of 16.
    conv.check(layer);
}

TEST_CASE("sums of bytes are exact for either sign and any zero points") {
    const reference::Dhw one{1, 1, 1}, same{0, 1, 1};
    const reference::Convolution dense{
        .input = {1, 36, {1, 4, 9}}, .filters = 10, .kernel = {1, 3, 3}, .pad = same, .pad_end = {0, 4, 4}},
        stem{.input = {1, 3, {1, 6, 9}}, .filters = 8, .kernel = {1, 3, 3}, .stride = {1, 2, 2}, .pad = same},
        depthwise{
            .input = {1, 8, {2, 5, 9}}, .filters = 8, .groups = 8, .kernel = {2, 3, 5}, .pad = one, .pad_end = one};
    const auto u8 = [](int zero) { return reference::Quantization{1, zero, false}; };
    const auto s8 = [](int zero) { return reference::Quantization{1, zero, true}; };
    for (const auto &[profile, method, shape, input, weights] :
         {std::tuple{"mali-g610", "direct registers 3x4x8", dense, u8(0), u8(255)},
          {"mali-g610", "im2col registers 5x4x8", stem, s8(-128), s8(127)},
          {"adreno-650", "direct registers 2x8x4", stem, s8(127), u8(128)},
          {"adreno-650", "indirect registers 2x4x16", dense, u8(255), s8(-128)},
          {"mali-g610", "depthwise 1x4x4", depthwise, u8(3), u8(0)},
          {"amd", "depthwise 2x2x4", depthwise, u8(200), s8(0)},
          {"amd", "strips 5x2x2", depthwise, s8(-77), u8(120)}}) {
        const PretendDevice device = standing_in_for(profile);
        QuantizedFixture conv(shape, {.input = input, .weights = weights, .unquantized_dst = DataType::S32});
        Selected layer = conv.layer();
        use_candidate_with(layer, {method});
        conv.check(layer);
    }
}

TEST_CASE("Arm's and Qualcomm's dot products get the signs that they take") {
    if (!runs_on_cpu()) return report_skipped("the test stands in for those extensions, on a CPU");
    const std::pair<const char *, const char *> extensions[] = {
        {"mali-g610",
         "#define cl_arm_integer_dot_product_accumulate_int8\n#define arm_dot_acc(a, b, sum) DOT(a, b, sum)\n"},
        {"adreno-650",
         "#define cl_qcom_dot_product8\n#define qcom_dot8_acc(a, b, sum) DOT(as_char4(a), as_uchar4(b), sum)\n"
         "#define qcom_udot8_acc(a, b, sum) DOT(as_uchar4(a), as_uchar4(b), sum)\n"}};
    for (const auto &[profile, extension] : extensions)
        for (const bool is_signed : {false, true}) {
            const FreshCache cache;  // Or the edited programs would stand for the real ones.
            set_program_cache({.folder = cache.path(), .include_pocl = false});
            const PretendDevice device([name = profile](DeviceFacts &facts) {
                facts = with_profile(facts, name);
                facts.dot_products = true;
            });
            DriverSpy spy;
            std::atomic<bool> edited = false;
            spy.edit_source = [&edited, text = std::string(extension)](std::string &source) {
                // Plain code would now be wrong.
                const std::string plain = "products.x + products.y";
                if (!contains(source, plain)) return;
                edited = true;
                source.replace(source.find(plain), plain.size(), "1");
                source.insert(0, text +
                                     "#pragma clang diagnostic ignored \"-Wignored-pragmas\"\n"
                                     "#define DOT(a, b, sum) (sum + (int)dot(convert_float4(a), convert_float4(b)))\n");
            };
            QuantizedFixture conv({.input = {1, 16, {1, 2, 3}}, .filters = 4},
                                  {.input = {1, 9, is_signed}, .unquantized_dst = DataType::S32});
            Selected layer = conv.layer();
            use_candidate_with(layer, {"direct registers 1x4x16"});
            conv.check(layer);
            CHECK(edited);
        }
}

TEST_CASE("a device without 64-bit integers runs layers at offsets in their buffers") {
    const PretendDevice device = standing_in_for("v3d");
    ConvFixture conv({.input = {1, 8, {1, 6, 9}}, .filters = 8, .kernel = {1, 3, 3}, .pad = {0, 1, 1}},
                     {.data = ConvFixture::Data::RANDOM, .bias = true});
    for (const char *method : {"winograd", "im2col registers"}) conv.check_blended(method);

    GuardedTensor src(TensorInfo::nhwc(1, 2, 2, 1, DataType::F32), {1, 4, 3, 2}),
        dst(TensorInfo::nhwc(1, 1, 1, 1, DataType::F32));
    CLPoolingLayer pool;
    pool.configure(&src, &dst, PoolingLayerInfo(PoolingType::MAX, DataLayout::NHWC));
    pool.run();
    CHECK(dst.read() == std::vector{4.F});

    CLEntryPoint fill(CLScheduler::get().compile_context().program("fill.cl", {}), "fill");
    CHECK_FAILS(fill(cl_ulong{1} << 32), "the device has no 64-bit integers");
}

TEST_CASE("a device has its family's published rates, but one that stands in for it keeps its own") {
    const DeviceModel mali(profile_facts("mali-g610")), h100(h100_facts()),
        stand_in(with_profile(h100_facts(), "mali-g610"));
    CHECK(mali.memory_rate * mali.cores * mali.mhz == doctest::Approx(25.1e3).epsilon(0.01));
    CHECK(mali.launch_us > 10 * h100.launch_us);
    CHECK(stand_in.launch_us == h100.launch_us);
    CHECK(stand_in.item_registers == mali.item_registers);
}

TEST_CASE("a kernel without workspace reads the user's weights") {
    const PretendDevice device = standing_in_for("mali-g610");
    ConvFixture conv(mobile_image, {});
    opencl::kernels::ClDirectConv2dKernel kernel;
    kernel.configure(CLScheduler::get().compile_context(), conv.src.info(), conv.weights.info(), conv.bias->info(),
                     conv.dst.info(), conv.info);
    ITensorPack pack = conv.pack();
    CLScheduler::get().enqueue_op(kernel, pack);
    conv.check_window(kernel.window());
}

TEST_CASE("a Mali shares a large window between work-groups, with no local memory") {
    const PretendDevice device = standing_in_for("mali-g610");
    const std::vector<float> values = reference::Random(4).integers(8 * 24 * 24, 50);
    GuardedTensor src(TensorInfo::nhwc(1, 24, 24, 8, DataType::F32), values),
        dst(TensorInfo::nhwc(1, 1, 1, 8, DataType::F32));
    CLPoolingLayer layer;
    layer.configure(&src, &dst, PoolingLayerInfo(PoolingType::AVG, DataLayout::NHWC));
    for (const CandidateInfo &candidate : layer.candidates()) CHECK(candidate.name.starts_with("t"));
    CHECK(layer.method().starts_with("team 1 "));
    layer.use_candidate("team 1 splits=4 group=128");
    std::vector<double> means(8);
    for (size_t i = 0; i < values.size(); ++i) means[i % 8] += values[i] / (24 * 24);
    for (int run = 0; run < 2; ++run) {
        dst.poison();
        layer.run();
        CHECK(relative_error(dst.read(), [&](size_t i) { return means[i]; }) <= tolerance_for(DataType::F32));
    }
}

TEST_CASE("native half sums in F32, unless fast math is on") {
    if (!CLScheduler::get().facts().native_half) return report_skipped("the device has no cl_khr_fp16");
    const PretendDevice device = standing_in_for("mali-g610");
    // 2048 + 1 is 2048 in F16, so a sum in F16 loses the ones that stand between 2048 and -2048.
    for (const bool fast_math : {false, true}) {
        const auto row = [](size_t count) { return TensorInfo::nhwc(count, 1, 1, 8, DataType::F16); };
        GuardedTensor src(row(1), {2048, 1, 1, 1, 1, 1, 1, -2048}), weights(row(8), std::vector(64, 1.F)), dst(row(1));
        CLConv3D layer;
        layer.configure(&src, &weights, nullptr, &dst, {.enable_fast_math = fast_math});
        use_candidate_with(layer, {"direct registers 1x4x8"});
        layer.run();
        CHECK((dst.read() == std::vector(8, 6.F)) == !fast_math);
    }
    ConvFixture conv(mobile_image, {.type = DataType::F16, .data = ConvFixture::Data::RANDOM, .fast_math = true});
    auto layer = conv.layer<CLConv3D>();
    use_candidate_with(layer, {"direct registers 2x4x8"});
    conv.check(layer);
}

TEST_CASE("weights fold into a narrow image, as a view and as a copy") {
    const DeviceFacts real = CLScheduler::get().facts();
    if (real.image_width == 0) return report_skipped("the device has no images");
    for (const bool view : {false, true}) {
        if (view && real.image_pitch == 0) return report_skipped("the device has no images from buffers");
        const PretendDevice device([&](DeviceFacts &facts) {
            facts = with_profile(facts, "adreno-650");
            if (!view) facts.image_pitch = 0;
            facts.image_width = view ? facts.image_pitch : 32;
        });
        for (const DataType type : {DataType::F32, DataType::F16}) {
            ConvFixture conv(mobile_image, {.type = type});
            conv.info.export_weights_to_cl_image = true;
            auto layer = conv.layer<CLConv3D>();
            layer.prepare();
            poison_buffer(conv.weights.cl_buffer()), poison_buffer(conv.bias->cl_buffer());  // They were packed.
            conv.check(layer);
        }
    }
}

TEST_CASE("large filters fit an image of 8192 x 8192, for any channel count") {
    const DeviceFacts facts = phone_facts("powervr");
    for (const auto &[channels, filters, depth] : {std::array<size_t, 3>{1, 2048, 1},
                                                   {3, 2048, 1},
                                                   {255, 2048, 1},
                                                   {2048, 2048, 1},
                                                   {14000, 2048, 1},
                                                   {650, 2048, 3},
                                                   {100001, 7, 3}}) {
        const ConvProblem problem = wide_problem(channels, filters, depth, {.export_weights_to_cl_image = true});
        const ConvPlan plan = direct_options(problem, facts).at(0).plan(problem);
        const auto [width, height] = plan.image_size;
        CHECK(std::max(width, height) <= 8192);
        CHECK(width % 64 == 0);
        CHECK(4 * width * height >= size_t(problem.weights.elements()));
    }
}

TEST_CASE("the automatic choice falls back to a buffer, and a request for an image says why it cannot") {
    DeviceFacts facts = phone_facts("adreno-650");
    CHECK(best_direct(wide_problem(64, 64, 1), facts).ends_with("image"));
    CHECK(best_direct(wide_problem(64, 64, 1), phone_facts("mali-g610")).ends_with("image"));
    CHECK(!best_direct(wide_problem(64, 64, 1), phone_facts("mali-g52")).ends_with("image"));

    const auto refusal = [&](size_t channels) {
        return Status::of(
            [&] { select_conv(wide_problem(channels, 2048, 1, {.export_weights_to_cl_image = true}), facts).rank(); });
    };
    CHECK_REFUSED(refusal(14000), "the limit is 998244352");
    facts.image_width = facts.image_height = 512;
    CHECK(!best_direct(wide_problem(64, 2048, 1), facts).ends_with("image"));
    CHECK_REFUSED(refusal(64), "the device's largest is 512x512");
    facts.image_width = facts.image_height = 0;
    CHECK_REFUSED(refusal(64), "the device has no images");
}

TEST_CASE("no convolution or LSTM step that a Mali may choose takes local memory") {
    const PretendDevice device = standing_in_for("mali-g610");
    ConvFixture conv({.input = {1, 64, {1, 14, 14}}, .filters = 64, .kernel = {1, 3, 3}}, {});
    for (const CandidateInfo &candidate : conv.layer<CLConv3D>().candidates())
        CHECK((contains(candidate.name, " registers ") || contains(candidate.name, "clblast")));

    GuardedTensor steps(TensorInfo({64, 4, 10}, 1, DataType::F32)), weights(TensorInfo::matrix(256, 64, DataType::F32));
    CLLSTMSequenceLayer lstm;
    lstm.configure(&steps, {{&weights, &weights}}, &steps);
    for (const CandidateInfo &candidate : lstm.candidates()) CHECK(contains(candidate.name, " parts 1 "));
}

TEST_SUITE_END();
