// Layers on tensors too large for the reference. The source repeats a few items, so the result must repeat what the
// same layer gives for those few. The device fills and compares.
#include <chrono>

#include "arm_like/kernels/ClIm2ColKernel.h"
#include "reference/Pooling.h"
#include "src/core/CL/ProgramBuilder.h"
#include "tests/validation/support/ConvFixture.h"
#include "tests/validation/support/Specimens.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// A tensor is `lines` runs of `length` elements. Each repeats the first `period` of a line of `few`.
constexpr const char *repeat_source = R"(
#define FOR_EACH_ELEMENT                                                                                    \
    for (ulong line = 0; line < size.x; ++line)                                                             \
        for (ulong at = get_global_id(0); at < size.y; at += get_global_size(0))
#define IN_MANY (line * size.y + at)
#define IN_FEW (line * size.z + at % size.w)
#define LOAD(tensor, i) (halves ? vload_half(i, (global const half *)tensor) : tensor[i])

kernel void repeat(global float *many, global const float *few, ulong4 size, int halves) {
    FOR_EACH_ELEMENT
        if (halves) vstore_half(LOAD(few, IN_FEW), IN_MANY, (global half *)many);
        else many[IN_MANY] = few[IN_FEW];
}

kernel void compare(global const float *many, global const float *few, ulong4 size, int halves, float tolerance,
                    global long *wrong) {
    FOR_EACH_ELEMENT
        if (!(fabs(LOAD(many, IN_MANY) - LOAD(few, IN_FEW)) <= tolerance)) *wrong = IN_MANY;
})";

/// A specimen with many items.
class LargeTrial {
public:
    LargeTrial(const Specimen &specimen, size_t items)
        : _specimen(specimen),
          _few(specimen),
          _src(specimen.with_items(items).src),
          _dst(specimen.with_items(items).dst) {
        launch("repeat", _few.src, _few.src);  // A window reads items past the period.
        for (const float value : _few.run()) _largest = std::max(_largest, std::abs(value));
        launch("repeat", _src, _few.src);
        function = specimen.configure({&_src, &_dst, _few.operands.weights});
    }

    /// Runs the candidate in use and checks every element.
    void check() {
        INFO(_src.info()->describe());
        poison_buffer(_dst.cl_buffer());
        function->run();
        cl_long wrong_element = -1;
        const cl::Buffer wrong(CLScheduler::get().context(), CL_MEM_COPY_HOST_PTR, sizeof wrong_element,
                               &wrong_element);
        launch("compare", _dst, _few.dst, float(2 * tolerance_for(_dst.info()->data_type()) * _largest), wrong);
        check_cl(CLScheduler::get().queue().enqueueReadBuffer(wrong, CL_TRUE, 0, sizeof wrong_element, &wrong_element),
                 "comparing");
        CHECK(wrong_element == -1);
    }

    void check_each_method() {
        for_each_method(*function, [this] { check(); });
    }

    double seconds() const {
        double least = INFINITY;
        for (int i = 0; i < 3; ++i) {
            const auto start = std::chrono::steady_clock::now();
            function->run();
            CLScheduler::get().sync();
            least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        }
        return least;
    }

    std::unique_ptr<CLFunction> function;

private:
    template <typename... More>
    void launch(const char *name, const CLTensor &many, const CLTensor &few, const More &...more) const {
        const CLCompileContext &context = CLScheduler::get().compile_context();
        static const cl::Program &program =
            *new cl::Program(build_program(context.context(), context.get_device(), repeat_source));
        const TensorShape &shape = many.info()->tensor_shape();
        const size_t axis = _specimen.axis_of(*many.info()), item = shape.total_size_lower(axis);
        const cl_ulong4 size{{shape.total_size_upper(axis + 1), item * shape[axis], item * few.info()->dimension(axis),
                              item * Specimen::items}};
        const cl::EnqueueArgs range(CLScheduler::get().queue(),
                                    cl::NDRange(size_t(context.facts().compute_units) * 2048));
        cl::KernelFunctor<cl::Buffer, cl::Buffer, cl_ulong4, cl_int, More...>(program, name)(
            range, many.cl_buffer(), few.cl_buffer(), size, many.info()->data_type() == DataType::F16, more...);
    }

    const Specimen &_specimen;
    Trial _few;
    CLTensor _src, _dst;
    float _largest = 0;
};

/// The items for which the larger tensor has a little over this many elements.
size_t items_for(const Specimen &specimen, size_t elements) {
    const auto item = [&](const TensorInfo &info) {
        return info.tensor_shape().total_size() / info.dimension(specimen.axis_of(info));
    };
    return elements / std::max(item(specimen.src), item(specimen.dst)) * 101 / 100 + 5;
}

bool has_large_gpu() {
    const DeviceFacts &facts = CLScheduler::get().facts();
    if (!facts.is_cpu() && facts.max_allocation >= size_t{18} << 30) return true;
    report_skipped("it needs a GPU that allocates 18 GiB at once");
    return false;
}

std::vector<Specimen> with_tall_ones(const ImageSize &image, size_t tall_width) {
    std::vector<Specimen> list = specimens(image);
    std::ranges::move(tall_specimens(tall_width, image.channels, image.type), std::back_inserter(list));
    return list;
}

constexpr size_t most_sequences = 1 << 18;

}  // namespace

TEST_SUITE_BEGIN("Large");

TEST_CASE("65537 images, or rows of an image") {
    const bool slow = CLScheduler::get().facts().is_cpu();
    for_each_specimen(with_tall_ones(slow ? ImageSize{2, 2, 2, DataType::F32} : ImageSize{5, 7, 16, DataType::F16}, 3),
                      [](const Specimen &specimen) { LargeTrial(specimen, 65537).check_each_method(); });
}

TEST_CASE("tensors of over 2^32 elements") {
    if (!has_large_gpu()) return;
    for_each_specimen(with_tall_ones({40, 14, 64, DataType::F16}, 4099), [](const Specimen &specimen) {
        size_t items = items_for(specimen, size_t{1} << 32);
        if (specimen.name == "lstm" || specimen.name == "cell") {
            CHECK_FAILS(LargeTrial(specimen, most_sequences + 1), "2^18 sequences");
            items = most_sequences;  // Their gates still pass 2^31 elements.
        }
        LargeTrial(specimen, items).check_each_method();
    });
}

TEST_CASE("windows whose stride or dilation is huge neither wrap around nor take long") {
    constexpr int64_t far = (1 << 29) - 8, wide = 1 << 27;
    const reference::Shape input{2, 8, {1, 5, 6}};
    const reference::Convolution shapes[] = {{.input = input,
                                              .filters = 8,
                                              .kernel = {1, 3, 3},
                                              .dilation = {1, wide, 1},
                                              .pad = {0, wide, 1},
                                              .pad_end = {0, wide, 1}},
                                             {.input = input,
                                              .filters = 8,
                                              .kernel = {1, 3, 3},
                                              .stride = {1, 1, far},
                                              .pad = {0, 1, far},
                                              .pad_end = {0, 1, far}}};
    for (const reference::Convolution &shape : shapes) {
        ConvFixture conv(shape, {.type = DataType::F16, .data = ConvFixture::Data::RANDOM});
        auto layer = conv.layer<CLConvolutionLayer>();
        for_each_method(layer, [&] { conv.check(layer); });

        const reference::Pooling pool{.input = input,
                                      .mode = reference::Pooling::Mode::MEAN,
                                      .kernel = shape.kernel,
                                      .stride = shape.stride,
                                      .dilation = shape.dilation,
                                      .pad = shape.pad,
                                      .pad_end = shape.pad_end,
                                      .src = conv.expected.src};
        Pooling3dLayerInfo info(PoolingType::AVG, {3, 3, 1}, conv.info.stride, conv.info.padding);
        info.dilation = conv.info.dilation;
        CLPooling3dLayer pooling;
        pooling.configure(&conv.src, &conv.dst, info);
        for_each_method(pooling, [&] {
            conv.dst.poison();
            pooling.run();
            CHECK(relative_error(conv.dst.read(), [&](size_t i) { return pool.at(int64_t(i)).value; }) <=
                  tolerance_for(DataType::F16));
        });
    }
}

TEST_CASE("an axis of 2^31 elements is refused by validate") {
    const TensorInfo vector = TensorInfo::vector(size_t{1} << 31, DataType::F16), empty;
    CHECK_REFUSED(CLActivationLayer::validate(&vector, &empty, {}), "the limit is 2147483647");
    CHECK_REFUSED(CLSoftmaxLayer::validate(&vector, &empty), "the limit is 2147483647");
    CHECK_REFUSED(CLCopy::validate(&vector, &empty), "the limit is 2147483647");
    CHECK_REFUSED(CLPooling3dLayer::validate(&vector, &empty, Pooling3dLayerInfo(PoolingType::MAX)), "at most 2^30");
    CHECK_FAILS(TensorInfo::nhwc(1 << 16, 1 << 16, 1 << 16, 1 << 16, DataType::F16), "beyond the limit of 2^62");
}

TEST_CASE("a buffer of over 2 GiB is filled to its end") {
    if (!has_large_gpu()) return;
    CLTensor bytes(TensorInfo::matrix(3, 1'000'000'000, DataType::U8));
    fill_buffer(CLScheduler::get().queue(), bytes.cl_buffer(), 7);
    uint8_t last = 0;
    CLScheduler::get().queue().enqueueReadBuffer(bytes.cl_buffer(), CL_TRUE, bytes.info()->total_size() - 1, 1, &last);
    CHECK(last == 7);
}

TEST_CASE("im2col of 256 channels by 19x146x258") {
    const TensorInfo src = TensorInfo::ndhwc(1, 19, 146, 258, 256, DataType::F16), empty,
                     weights({16, 256, 3, 3, 3}, 1, DataType::F16, DataLayout::NDHWC);
    const Conv3dInfo info{.padding = {1, 1, 0}};
    CHECK_REFUSED(opencl::kernels::ClIm2ColKernel::validate(&src, &weights, &empty, info), "the limit is 2^30");
    if (!has_large_gpu()) return;

    const auto configure = [&](const SpecimenTensors &o) {
        auto layer = std::make_unique<CLConv3D>();
        layer->configure(o.src, o.weights[0], nullptr, o.dst, info);
        return layer;
    };
    const Specimen planes{"planes",
                          TensorInfo::ndhwc(1, 5, 146, 258, 256, DataType::F16),
                          TensorInfo::ndhwc(1, 3, 146, 258, 16, DataType::F16),
                          {weights},
                          configure};
    LargeTrial trial(planes, 17);
    use_candidate_with(*trial.function, {"im2col"});
    CHECK(trial.function->workspace_bytes() < 64 << 20);
    trial.check();
}

TEST_CASE("a Mali takes the mean of nine million pixels") {
    const PretendDevice device = standing_in_for("mali-g610");
    std::vector<float> values(size_t{3000} * 3000 * 2);
    for (size_t i = 0; i < values.size(); ++i) values[i] = float(i % 3);
    GuardedTensor src(TensorInfo::nhwc(1, 3000, 3000, 2, DataType::F32), values),
        dst(TensorInfo::nhwc(1, 1, 1, 2, DataType::F32));
    CLPoolingLayer layer;
    layer.configure(&src, &dst, PoolingLayerInfo(PoolingType::AVG, DataLayout::NHWC));
    layer.run();
    CHECK(relative_error(dst.read(), [](size_t) { return 1; }) <= tolerance_for(DataType::F32));
}

TEST_CASE("ten times the work takes about ten times the time and memory, at most") {
    if (!has_large_gpu()) return;
    for_each_specimen(specimens({14, 14, 64, DataType::F16}), [](const Specimen &specimen) {
        const size_t items = std::min(items_for(specimen, 1 << 25), most_sequences / 10);
        const LargeTrial some(specimen, items), more(specimen, 10 * items);
        INFO(some.function->method(), ", then ", more.function->method());
        CHECK(more.function->workspace_bytes() <= 11 * some.function->workspace_bytes());
        CHECK(more.seconds() <= 13 * some.seconds());
    });
}

TEST_SUITE_END();
