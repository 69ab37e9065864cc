// What every layer promises, by every method: about memory, NaN, weights and misuse.
#include <sys/mman.h>

#include <set>

#include "reference/Pooling.h"
#include "src/core/Overlap.h"
#include "tests/validation/support/ConvFixture.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/Specimens.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// Host memory that ends, to within 16 bytes, where a forbidden page starts. A CPU device faults on reading past it.
class FencedMemory {
public:
    explicit FencedMemory(size_t bytes)
        : _usable((bytes / page + 1) * page),
          _pages(static_cast<char *>(mmap(nullptr, _usable + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
        REQUIRE(mprotect(_pages, _usable, PROT_READ | PROT_WRITE) == 0);
        buffer =
            cl::Buffer(CLScheduler::get().context(), CL_MEM_USE_HOST_PTR, bytes, _pages + (_usable - bytes) / 16 * 16);
    }
    FencedMemory(const FencedMemory &) = delete;
    FencedMemory &operator=(const FencedMemory &) = delete;
    ~FencedMemory() {
        CLScheduler::get().queue().finish();
        buffer = cl::Buffer();
        munmap(_pages, _usable + page);
    }

    cl::Buffer buffer;

private:
    static constexpr size_t page = 1 << 16;
    size_t _usable;
    char *_pages;
};

TensorInfo moved_by(TensorInfo info, size_t bytes) {
    info.init(info.tensor_shape(), 1, info.data_type(), info.strides_in_bytes(), bytes, bytes + info.total_size());
    return info;
}

/// The offset of every byte of a tensor, as often as it is part of an element.
std::multiset<size_t> bytes_of(const TensorInfo &info) {
    std::multiset<size_t> bytes;
    execute_window_loop(Window(info.tensor_shape()), [&](const Coordinates &at) {
        for (size_t i = 0; i < info.element_size(); ++i) bytes.insert(info.offset_element_in_bytes(at) + i);
    });
    return bytes;
}

}  // namespace

TEST_SUITE_BEGIN("Contract");

TEST_CASE("imported buffers of the exact size serve, also in turns with others") {
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        std::deque<FencedMemory> memories;
        Trial trial(specimen);
        const std::vector<float> expected = trial.run();
        const auto move_in = [&](CLTensor &tensor, const std::vector<float> &values) {
            REQUIRE(tensor.allocator()->import_memory(memories.emplace_back(tensor.info()->total_size()).buffer));
            write_tensor(tensor, values);
        };
        for (size_t i = 0; i < trial.weights.size(); ++i) move_in(trial.weights[i], trial.weight_values[i]);
        for_each_method(*trial.function, [&] {
            for (int turn = 0; turn < 2; ++turn) {
                poison_buffer(trial.src.cl_buffer());
                move_in(trial.src, trial.src_values);
                move_in(trial.dst, expected);
                CHECK(trial.gives(expected));
            }
        });
    });
}

TEST_CASE("sub-tensors at odd offsets serve, and what surrounds them is neither used nor changed") {
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        constexpr auto ragged = GuardedTensor::Fit::RAGGED;
        Trial plain(specimen);
        const std::vector<float> expected = plain.run();
        GuardedTensor src(specimen.src, plain.src_values, ragged), dst(specimen.dst, {}, ragged);
        std::deque<GuardedTensor> weights;
        SpecimenTensors operands{&src, &dst};
        for (size_t i = 0; i < specimen.weights.size(); ++i)
            operands.weights.push_back(&weights.emplace_back(specimen.weights[i], plain.weight_values[i], ragged));
        const std::unique_ptr<CLFunction> function = specimen.configure(operands);
        for_each_method(*function, [&] {
            dst.poison();
            function->run();
            CHECK(agree(dst.read(), expected, specimen.dst.data_type()));
        });
    });
}

TEST_CASE("windows slide over 217x217, which no work-group divides") {
    ConvFixture conv(
        {.input = {1, 3, {1, 217, 217}}, .filters = 5, .kernel = {1, 3, 3}, .pad = {0, 1, 1}, .pad_end = {0, 1, 1}},
        {.type = DataType::F16, .data = ConvFixture::Data::RANDOM});
    auto layer = conv.layer<CLConvolutionLayer>();
    for_each_method(layer, [&] { conv.check(layer); });

    const reference::Pooling pool{.input = conv.expected.input,
                                  .kernel = {1, 3, 3},
                                  .pad = {0, 1, 1},
                                  .pad_end = {0, 1, 1},
                                  .src = conv.expected.src};
    GuardedTensor pooled(info_for(pool.output(), DataType::F16));
    CLPoolingLayer pooling;
    pooling.configure(&conv.src, &pooled, PoolingLayerInfo(PoolingType::MAX, 3, DataLayout::NHWC, {1, 1, 1, 1}));
    for_each_method(pooling, [&] {
        pooled.poison();
        pooling.run();
        CHECK(relative_error(pooled.read(), [&](size_t i) { return pool.at(int64_t(i)).value; }) == 0);
    });
}

TEST_CASE("no NaN comes from workspace, from a neighbour in the batch, or from the run before") {
    DriverSpy spy;
    spy.poisons_buffers = true;
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        Trial trial(specimen);
        std::vector<float> spoiled = trial.src_values;
        const size_t item = spoiled.size() / Specimen::items;
        for (size_t i = item; i < 2 * item; ++i) spoiled[i] = i % 3 == 0 ? INFINITY : NAN;
        for_each_method(*trial.function, [&] {
            const std::vector<float> clean = trial.run();
            CHECK(std::ranges::all_of(clean, [](float value) { return std::isfinite(value); }));
            write_tensor(trial.src, spoiled);
            std::vector<float> result = trial.run();
            const auto middle = std::span(result).subspan(result.size() / 3, result.size() / 3);
            CHECK(std::ranges::any_of(middle, [](float value) { return std::isnan(value); }));
            std::copy_n(&clean[middle.size()], middle.size(), middle.begin());
            CHECK(agree(result, clean, specimen.dst.data_type()));
            write_tensor(trial.src, trial.src_values);
            CHECK(trial.gives(clean));
        });
    });
}

TEST_CASE("a NaN or an infinity reaches only the outputs that a large number in its place would change") {
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        if (specimen.name == "lstm" || specimen.name == "cell") return;  // A large number saturates them.
        Trial trial(specimen);
        for (CLTensor &tensor : trial.weights)
            write_tensor(tensor, std::vector(tensor.info()->tensor_shape().total_size(), 0.125F));
        const auto run_with = [&](float planted) {
            std::vector<float> values(trial.src_values.size(), 0);
            for (size_t i = 0; i < values.size(); i += values.size() / 5 + 3) values[i] = values.back() = planted;
            write_tensor(trial.src, values);
            return trial.run();
        };
        const std::vector<float> calm = run_with(0), stirred = run_with(1024);
        for_each_method(*trial.function, [&] {
            for (const float planted : {NAN, INFINITY}) {
                const std::vector<float> result = run_with(planted);
                int misplaced = 0;
                for (size_t i = 0; i < result.size(); ++i)
                    misplaced += std::isfinite(result[i]) == (std::abs(stirred[i] - calm[i]) > 0.01);
                CHECK(misplaced == 0);
                if (std::isinf(planted) && specimen.name != "softmax")
                    CHECK(std::ranges::none_of(result, [](float value) { return std::isnan(value); }));
            }
        });
    });
}

TEST_CASE("Winograd keeps an outlier within its window, at any scale and beside zeros") {
    const auto check = [](const reference::Convolution &shape) {
        ConvFixture conv(shape, {.data = ConvFixture::Data::RANDOM, .bias = false});
        auto layer = conv.layer<CLWinogradConvolutionLayer>();
        const std::vector<float> ordinary = conv.expected.src;
        const size_t count = ordinary.size();
        for (const auto &[scale, outlier] : {std::pair{1.F, 1e6F}, {1.F, -1e20F}, {1e-12F, 1.F}, {1e9F, 3e38F}}) {
            CAPTURE(outlier);
            std::vector<float> &src = conv.expected.src;
            for (size_t i = 0; i < count; ++i) src[i] = i < count / 2 ? 0 : scale * ordinary[i];
            const auto results = [&] {
                std::vector<double> all(conv.expected.output().count());
                for (size_t i = 0; i < all.size(); ++i) all[i] = conv.expected.at(int64_t(i));
                return all;
            };
            const std::vector<double> calm = results();
            for (const size_t at : {count / 9, count / 2, count * 4 / 5, count - 1}) src[at] = outlier;
            const std::vector<double> stirred = results();
            write_tensor(conv.src, src);
            layer.run();

            std::vector<float> actual = conv.dst.read();
            for (size_t i = 0; i < actual.size(); ++i)
                if (stirred[i] != calm[i]) actual[i] = float(calm[i]);
            CHECK(relative_error(actual, [&](size_t i) { return calm[i]; }) <= tolerance_for(DataType::F32));
        }
    };
    check({.input = {1, 140, {1, 14, 13}}, .filters = 8, .kernel = {1, 3, 3}, .pad = {0, 1, 1}, .pad_end = {0, 1, 1}});
    check({.input = {2, 6, {1, 15, 12}, false}, .filters = 6, .groups = 2, .kernel = {1, 5, 3}, .dilation = {1, 1, 2}});
    check({.input = {1, 5, {9, 8, 11}}, .filters = 7, .kernel = {3, 1, 4}, .stride = {2, 1, 1}, .pad = {1, 0, 2}});
}

TEST_CASE("F16 Winograd stays finite where the direct method does") {
    ConvFixture conv({.input = {1, 4, {1, 9, 10}}, .filters = 4, .kernel = {1, 3, 3}},
                     {.type = DataType::F16, .data = ConvFixture::Data::RANDOM});
    for (float &value : conv.expected.src) value = value < 0 ? -65504 : 65504;
    for (float &value : conv.expected.weights) value = value < 0 ? -0x1p-6F : 0x1p-6F;
    write_tensor(conv.src, conv.expected.src);
    write_tensor(conv.weights, conv.expected.weights);
    auto layer = conv.layer<CLWinogradConvolutionLayer>();
    conv.check(layer);
}

TEST_CASE("weights that the library sees written take effect at the next run") {
    using Write = std::function<void(CLTensor &, CLTensor &)>;
    const std::map<std::string, Write> writes{
        {"write_tensor", [](CLTensor &weights, CLTensor &fresh) { write_tensor(weights, read_tensor(fresh)); }},
        {"import_memory",
         [](CLTensor &weights, CLTensor &fresh) { REQUIRE(weights.allocator()->import_memory(fresh.cl_buffer())); }},
        {"map",
         [](CLTensor &weights, CLTensor &fresh) {
             weights.map(), fresh.map();
             std::copy_n(fresh.buffer(), fresh.info()->total_size(), weights.buffer());
             weights.unmap(), fresh.unmap();
         }},
        {"a function, through another tensor", [](CLTensor &weights, CLTensor &fresh) {
             CLTensor alias;
             alias.allocator()->init(*weights.info());
             REQUIRE(alias.allocator()->import_memory(weights.cl_buffer()));
             CLCopy copy;
             copy.configure(&fresh, &alias);
             copy.run();
         }}};
    for_each_specimen(small_specimens(), [&](const Specimen &specimen) {
        Trial trial(specimen), reloaded(specimen);
        for (int run = 0; run < 3; ++run) trial.run();  // Enough to be replayed
        for (const auto &[way, write] : writes) {
            INFO(way);
            for (size_t i = 0; i < trial.weights.size(); ++i) {
                std::ranges::reverse(trial.weight_values[i]);
                CLTensor fresh(*trial.weights[i].info());
                for (CLTensor *tensor : {&fresh, &reloaded.weights[i]}) write_tensor(*tensor, trial.weight_values[i]);
                write(trial.weights[i], fresh);
                reloaded.function->reload_weights();
                CHECK(trial.gives(reloaded.run()));
            }
        }
    });
}

TEST_CASE("packed weights may be freed, and only reload_weights() shows a write that the library cannot see") {
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        if (specimen.weights.empty() || !specimen.packs_weights) return;
        Trial trial(specimen);
        for_each_method(*trial.function, [&] {
            std::vector<float> before = trial.run();
            for (size_t i = 0; i < trial.weights.size(); ++i) {
                std::ranges::reverse(trial.weight_values[i]);
                CLTensor fresh(*trial.weights[i].info());
                write_tensor(fresh, trial.weight_values[i]);
                CLScheduler::get().queue().enqueueCopyBuffer(fresh.cl_buffer(), trial.weights[i].cl_buffer(), 0, 0,
                                                             fresh.info()->total_size());
                CHECK(trial.gives(before));
                trial.function->reload_weights();
                CHECK(!trial.gives(before));
                before = trial.run();
            }
            for (CLTensor &tensor : trial.weights) tensor.allocator()->free();
            CHECK_FAILS(trial.function->reload_weights(), "allocate it first");
            CHECK_FAILS(trial.function->use_candidate(trial.function->method()), "were freed");
            CHECK(trial.gives(before));
            for (size_t i = 0; i < trial.weights.size(); ++i) {
                if (i > 0) CHECK_FAILS(trial.function->run(), "were freed");
                trial.weights[i].allocator()->allocate();
                write_tensor(trial.weights[i], trial.weight_values[i]);
            }
            CHECK(trial.gives(before));
        });
    });
}

TEST_CASE("a write beside the weights, in the same buffer, packs nothing again") {
    CLTensor memory(TensorInfo::matrix(6, 4, DataType::F32));
    write_tensor(memory, std::vector<float>(24, 1));
    CLSubTensor src(&memory, {4, 1}, {0, 0}), weights(&memory, {4, 4}, {0, 1}), dst(&memory, {4, 1}, {0, 5});
    CLFullyConnectedLayer layer;
    layer.configure(&src, &weights, nullptr, &dst);
    layer.run();
    const DriverSpy spy;
    layer.run();
    const int usual = spy.launches;
    write_tensor(src, std::vector<float>(4, 2));
    CHECK(read_tensor(weights) == std::vector<float>(16, 1));
    layer.run();
    CHECK(read_tensor(dst) == std::vector<float>(4, 8));
    CHECK(spy.launches == 2 * usual);
}

TEST_CASE("copying a strided view to or from the host leaves the weights beside it packed") {
    CLTensor memory(TensorInfo::matrix(6, 4, DataType::F32)), bias(TensorInfo::vector(4, DataType::F32));
    CLTensor src(TensorInfo::matrix(1, 4, DataType::F32)), dst(*src.info());
    write_tensor(memory, std::vector<float>(24, 1));
    for (CLTensor *tensor : {&src, &bias}) write_tensor(*tensor, std::vector<float>(4, 1));
    CLSubTensor weights(&memory, {4, 4}, {0, 0}), beside(&memory, {2, 2}, {1, 4}), within(&memory, {2, 2}, {1, 1});
    CLFullyConnectedLayer layer;
    layer.configure(&src, &weights, &bias, &dst);
    layer.run();
    bias.allocator()->free();  // From now on, packing throws.
    const std::vector<float> values{2, 3, 4, 5};
    write_tensor(beside, values);
    CHECK(read_tensor(beside) == values);
    CHECK(read_tensor(within) == std::vector<float>(4, 1));
    layer.run();
    CHECK(read_tensor(dst) == std::vector<float>(4, 5));
    write_tensor(within, values);
    CHECK_FAILS(layer.run(), "were freed");
}

TEST_CASE("weights in a buffer over the host's memory are packed again after a write") {
    CLTensor src(TensorInfo::matrix(1, 4, DataType::F32)), dst(*src.info());
    const FencedMemory memory(16 * sizeof(float));
    CLTensor weights;
    weights.allocator()->init(TensorInfo::matrix(4, 4, DataType::F32));
    REQUIRE(weights.allocator()->import_memory(memory.buffer));
    write_tensor(src, std::vector<float>(4, 1));
    CLFullyConnectedLayer layer;
    layer.configure(&src, &weights, nullptr, &dst);
    for (const float value : {1.F, 2.F}) {
        write_tensor(weights, std::vector<float>(16, value));
        layer.run();
        CHECK(read_tensor(dst) == std::vector<float>(4, 4 * value));
    }
}

TEST_CASE("weights that are not constant are read by every run") {
    for_each_specimen(small_specimens(), [](Specimen specimen) {
        if (specimen.weights.empty()) return;
        Trial constant(specimen);
        // A convolution's bias speaks for its weights too.
        const bool is_recurrent = specimen.name == "lstm" || specimen.name == "cell";
        for (TensorInfo &info : specimen.weights)
            if (is_recurrent || &info == &specimen.weights.back()) info.set_are_values_constant(false);
        Trial trial(specimen);
        for_each_method(*trial.function, [&] {
            for (int run = 0; run < 3; ++run) trial.run();  // Enough to be replayed
            for (size_t i = 0; i < trial.weights.size(); ++i) {
                std::ranges::reverse(trial.weight_values[i]);
                for (Trial *both : {&trial, &constant}) write_tensor(both->weights[i], trial.weight_values[i]);
            }
            constant.function->reload_weights();
            CHECK(trial.gives(constant.run()));
        });
    });
}

TEST_CASE("a tensor without memory, mapped, from another context or of another shape is refused, until it is mended") {
    CLScheduler other;
    other.init(CLScheduler::get().compile_context().get_device());
    for_each_specimen(small_specimens(), [&](const Specimen &specimen) {
        Trial trial(specimen);
        for_each_method(*trial.function, [&] {
            const std::vector<float> expected = trial.run();
            for (CLTensor *tensor : {&trial.src, &trial.dst}) {
                const TensorInfo info = *tensor->info();
                tensor->map();
                CHECK_FAILS(trial.function->run(), "call unmap()");
                tensor->allocator()->free();
                CHECK_FAILS(trial.function->run(), "allocate it first");
                {
                    const CLScheduler::Scope scope(other);
                    tensor->allocator()->allocate();
                }
                CHECK_FAILS(trial.function->run(), "another context");
                *tensor = CLTensor(TensorInfo::vector(1, info.data_type()));
                CHECK_FAILS(trial.function->run(), "differs in shape");
                *tensor = CLTensor(info);
                write_tensor(trial.src, trial.src_values);
            }
            CHECK(trial.gives(expected));
        });

        CLTensor longer(TensorInfo(specimen.dst).set_tensor_shape(specimen.with_items(4).dst.tensor_shape()));
        CHECK_FAILS(specimen.configure({&trial.src, &longer, trial.operands.weights}), "but must be");
        CHECK_FAILS(specimen.configure({nullptr, &trial.dst, trial.operands.weights}), "is null");
    });
}

TEST_CASE("a destination that overlaps its source is refused") {
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        const Trial trial(specimen);
        CLTensor memory(TensorInfo::vector(specimen.src.total_size() + specimen.dst.total_size(), DataType::U8));
        CLSubTensor src(&memory, specimen.src), dst(&memory, moved_by(specimen.dst, 16));
        const std::unique_ptr<CLFunction> function = specimen.configure({&src, &dst, trial.operands.weights});
        CHECK_FAILS(function->run(), "shares its memory");
        *dst.info() = moved_by(specimen.dst, specimen.src.total_size());
        CHECK_NOTHROW(function->run());
    });
}

TEST_CASE("overlap is found through sub-buffers and within a destination, and interleaving is allowed") {
    const TensorInfo halves = TensorInfo::matrix(2, 4096, DataType::F32);
    CLTensor whole(TensorInfo::matrix(4, 4096, DataType::F32)), src, dst;
    const auto take_rows = [&](CLTensor &part, size_t first) {
        const cl_buffer_region region{first * 4096 * sizeof(float), halves.total_size()};
        part.allocator()->init(halves);
        REQUIRE(part.allocator()->import_memory(
            cl::Buffer(whole.cl_buffer()).createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region)));
    };
    take_rows(src, 0);
    take_rows(dst, 1);
    CLCopy copy;
    copy.configure(&src, &dst);
    CHECK_FAILS(copy.run(), "shares its memory");
    take_rows(dst, 2);
    CHECK_NOTHROW(copy.run());
    REQUIRE(dst.allocator()->import_memory(
        cl::Buffer(CLScheduler::get().context(), CL_MEM_READ_ONLY, halves.total_size())));
    CHECK_FAILS(copy.run(), "may not write");

    CLSubTensor left(&whole, {2048, 4}, {0, 0}), right(&whole, {2048, 4}, {2048, 0});
    copy.configure(&left, &right);
    CHECK_NOTHROW(copy.run());

    TensorInfo folded;
    CHECK_FAILS(folded.init({2048, 4}, 1, DataType::F32, {4, 0}, 0, 1 << 15), "stride of dimension 1 is 0");
    folded.init({2048, 4}, 1, DataType::F32, {4, 4096}, 0, 1 << 15);
    CLTensor sliding(folded);
    copy.configure(&left, &sliding);
    CHECK_FAILS(copy.run(), "two elements in one place");
}

TEST_CASE("overlap agrees with a list of the bytes, for any strides") {
    reference::Random random(5);
    const auto random_tensor = [&] {
        const DataType type = std::array{DataType::U8, DataType::F16, DataType::F32}.at(random.between(0, 2));
        const auto bytes = [&](int most) { return data_size_from_type(type) * random.between(1, most); };
        TensorInfo info;
        info.init({random.between(1, 3), random.between(1, 4), random.between(1, 3)}, 1, type,
                  {bytes(4), bytes(16), bytes(40)}, bytes(30), 1024);
        return info;
    };
    int wrong = 0, overlapping = 0;
    for (int i = 0; i < 5000; ++i) {
        const TensorInfo a = random_tensor(), b = random_tensor();
        const int distance = random.between(-20, 20);
        const std::multiset<size_t> of_a = bytes_of(a);
        const bool shared = std::ranges::any_of(bytes_of(b), [&](size_t at) { return of_a.contains(at + distance); });
        overlapping += shared;
        wrong += overlap(a, b, distance) != shared;
        wrong += overlaps_itself(a) != (std::ranges::adjacent_find(of_a) != of_a.end());
    }
    CHECK(wrong == 0);
    CHECK(std::abs(overlapping - 2500) < 1500);
}

TEST_SUITE_END();
