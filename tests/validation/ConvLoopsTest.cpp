// The parts of the tiled convolution, in their combinations. A device without tensor cores runs their twins.
#include "tests/validation/support/ConvFixture.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// Sizes that no tile divides.
const reference::Convolution awkward_volume{
    .input = {2, 24, {3, 9, 11}}, .filters = 72, .kernel = {3, 3, 3}, .pad = {1, 1, 1}, .pad_end = {1, 1, 1}};

/// Few outputs with a long reduction.
const reference::Convolution deep_layer{.input = {1, 200, {1, 5, 5}}, .filters = 24, .kernel = {1, 3, 3}};

const char *loop_name(TensorCores cores) { return std::array{" fma ", " mma ", " wgmma "}.at(size_t(cores)); }

/// Runs on the CPU take a second for each program, so a GPU tries many more.
int trials(int on_cpu, int on_gpu) { return runs_on_cpu() ? on_cpu : on_gpu; }

void check_random_shapes(TensorCores cores, uint64_t seed) {
    const int count = trials(7, 16);
    const PretendDevice device = desktop_gpu(cores);
    reference::Random random(seed);
    for (int i = 0; i < count; ++i) {
        const bool f16 = i % 3 != 0;
        ConvFixture conv(random_convolution(random),
                         {.type = f16 ? DataType::F16 : DataType::F32,
                          .bias = i % 4 != 0,
                          .fast_math = !f16,
                          .fit = i % 5 == 4 ? GuardedTensor::Fit::RAGGED : GuardedTensor::Fit::DENSE});
        auto layer = conv.layer<CLDirectConvolutionLayer>();
        std::vector<CandidateInfo> tiled = layer.candidates();
        std::erase_if(tiled,
                      [&](const CandidateInfo &c) { return c.name.find(loop_name(cores)) == std::string::npos; });
        REQUIRE(!tiled.empty());
        layer.use_candidate(tiled[random.next() % tiled.size()].name);
        conv.check(layer);
    }
}

}  // namespace

TEST_SUITE_BEGIN("ConvLoops");

TEST_CASE("the fma loop is exact on random shapes and configurations") { check_random_shapes(TensorCores::NONE, 11); }

TEST_CASE("the mma loop is exact on random shapes and configurations") { check_random_shapes(TensorCores::MMA, 12); }

TEST_CASE("the wgmma loop is exact on random shapes and configurations") {
    check_random_shapes(TensorCores::WGMMA, 13);
}

TEST_CASE("each loop reads a halo, a table and a matrix") {
    for (const TensorCores cores : {TensorCores::NONE, TensorCores::MMA, TensorCores::WGMMA}) {
        const PretendDevice device = desktop_gpu(cores);
        ConvFixture conv(awkward_volume, {.type = DataType::F16, .data = ConvFixture::Data::RANDOM});
        auto layer = conv.layer<CLConv3D>();
        for (const char *source : {"halo=", "indirect", "im2col"}) {
            use_candidate_with(layer, {source, loop_name(cores)});
            conv.check(layer);
        }
    }
}

TEST_CASE("wgmma takes filters or pixels first, in F16 and TF32") {
    const PretendDevice device = desktop_gpu(TensorCores::WGMMA);
    if (CLScheduler::get().facts().local_bytes <= 32 << 10)
        return report_skipped("its tiles need over 32 KiB of local memory");
    reference::Convolution shape = awkward_volume;
    shape.input.size = {2, 16, 16};
    shape.filters = 60;
    for (const DataType type : {DataType::F16, DataType::F32}) {
        ConvFixture conv(shape, {.type = type, .data = ConvFixture::Data::RANDOM, .fast_math = true});
        auto layer = conv.layer<CLConv3D>();
        use_candidate_with(layer, {"halo=", "filters-first"});
        conv.check(layer);
        use_candidate_with(layer, {"columns"});
        conv.check(layer);
    }
}

TEST_CASE("a split reduction repeats bit for bit, in one launch or two") {
    const DeviceFacts real = CLScheduler::get().facts();
    for (const bool one_launch : {true, false}) {
        const PretendDevice device([&](DeviceFacts &facts) {
            allow_local_memory(facts);
            facts.compute_units = 64;
            if (!one_launch)
                facts = {.target = GPUTarget::AMD,
                         .compute_units = 64,
                         .max_work_group = 256,
                         .local_bytes = 32768,
                         .max_allocation = real.max_allocation};
        });
        ConvFixture conv(deep_layer, {.data = ConvFixture::Data::RANDOM, .fast_math = one_launch && real.ptx > 0});
        auto layer = conv.layer<CLDirectConvolutionLayer>();
        use_candidate_with(layer, {"splits="});
        conv.check(layer);
        const std::vector<float> first = conv.dst.read();
        for (int i = 0; i < 20; ++i) {
            conv.dst.poison();
            layer.run();
            REQUIRE(conv.dst.read() == first);
        }
    }
}

TEST_CASE("the narrowest tiles split their reductions") {
    const PretendDevice device([](DeviceFacts &facts) {
        allow_local_memory(facts);
        facts.compute_units = 64;
        if (!facts.has_fast_local_memory()) facts.target = GPUTarget::AMD;
    });
    ConvFixture conv({.input = {1, 2400, {1, 7, 8}}, .filters = 2}, {});
    auto layer = conv.layer<CLDirectConvolutionLayer>();
    for (const CandidateInfo &candidate : layer.candidates()) {
        if (candidate.name.find("teams=1x1") == std::string::npos ||
            candidate.name.find("splits=") == std::string::npos)
            continue;
        layer.use_candidate(candidate.name);
        conv.check(layer);
    }
    use_candidate_with(layer, {"x8x", "splits="});
}

TEST_CASE("NaN and infinity reach only the outputs that depend on them") {
    for (const TensorCores cores : {TensorCores::NONE, TensorCores::WGMMA}) {
        const PretendDevice device = desktop_gpu(cores);
        ConvFixture conv({.input = {2, 3, {1, 13, 13}}, .filters = 8, .kernel = {1, 3, 3}, .pad = {0, 1, 1}},
                         {.type = DataType::F16, .activation = ActivationFunction::RELU});
        conv.expected.src[conv.expected.input.index({0, 2, {0, 12, 12}})] = NAN;
        conv.expected.src[conv.expected.input.index({1, 0, {0, 5, 0}})] = INFINITY;
        write_tensor(conv.src, conv.expected.src);
        auto layer = conv.layer<CLConvolutionLayer>();
        use_candidate_with(layer, {"halo="});
        conv.check(layer);
    }
}

TEST_SUITE_END();
