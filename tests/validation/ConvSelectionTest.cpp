// Which kernels the cost model picks, from device facts alone, and what operators built on convolution rely on.
#include "src/operators/ConvSelection.h"
#include "tests/validation/support/ConvFixture.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// The best candidate for 3x3x3 filters with padding 1.
doctest::String choice_for(const DeviceFacts &facts, const reference::Shape &input, size_t filters, DataType type,
                           bool fast_math = false) {
    const TensorInfo src = info_for(input, type, true), dst;
    const TensorInfo weights = TensorInfo::ncdhw(filters, input.channels, 3, 3, 3, type);
    const Conv3dInfo info{.padding = {1, 1, 1}, .enable_fast_math = fast_math};
    Selection selection = select_conv(ConvProblem::of(&src, &weights, nullptr, &dst, info), facts);
    selection.rank();
    std::vector<std::string> names;
    names.reserve(selection.candidates.size());
    for (const Candidate &candidate : selection.candidates) names.push_back(candidate.name);
    std::ranges::sort(names);
    CHECK(std::ranges::adjacent_find(names) == names.end());
    return selection.candidates.front().name.c_str();
}

}  // namespace

TEST_SUITE_BEGIN("ConvSelection");

TEST_CASE("a large 3D layer and its neighbours take halo tiles on wgmma") {
    for (const reference::Shape &input : {reference::Shape{128, 32, {16, 16, 16}},
                                          {100, 32, {16, 16, 16}},
                                          {128, 48, {16, 16, 16}},
                                          {128, 32, {20, 18, 15}},
                                          {100, 48, {20, 18, 15}}}) {
        const doctest::String name = choice_for(h100_facts(), input, 64, DataType::F16);
        CHECK(name == doctest::Contains("direct wgmma"));
        CHECK(name == doctest::Contains("halo="));
    }
}

TEST_CASE("F16 takes tensor cores for any channel count and either layout") {
    for (const bool channels_last : {true, false})
        for (const int64_t channels : {1, 3, 7, 24, 58, 255, 650})
            CHECK(choice_for(h100_facts(), {4, channels, {8, 28, 28}, channels_last}, 61, DataType::F16) ==
                  doctest::Contains(" wgmma "));
}

TEST_CASE("the choice follows the device and the precision") {
    const reference::Shape input{8, 64, {16, 28, 28}};
    DeviceFacts facts = h100_facts();
    CHECK(choice_for(facts, input, 64, DataType::F32) == doctest::Contains(" fma "));
    CHECK(choice_for(facts, input, 64, DataType::F32, true) == doctest::Contains(" wgmma "));
    facts.tensor_cores = TensorCores::MMA;
    CHECK(choice_for(facts, input, 64, DataType::F16) == doctest::Contains(" mma "));
    const DeviceFacts phone{.target = GPUTarget::VALHALL,
                            .compute_units = 4,
                            .max_work_group = 1024,
                            .local_bytes = 32768,
                            .max_allocation = 1 << 30};
    CHECK(choice_for(phone, input, 64, DataType::F16) == doctest::Contains(" registers "));
}

TEST_CASE("a residual and scales are fused, and a zero beta reads nothing") {
    // The fma loop does not stage these results, and Winograd is not offered beside them.
    const TensorCores own = CLScheduler::get().facts().tensor_cores;
    for (const auto &[kernel, cores] : {std::pair{"halo=", own},
                                        {"staged=", TensorCores::WGMMA},
                                        {"direct registers", own},
                                        {"winograd", TensorCores::NONE}}) {
        const PretendDevice device = desktop_gpu(cores);
        ConvFixture({.input = {2, 8, {1, 9, 10}}, .filters = 16, .kernel = {1, 3, 3}}, {.type = DataType::F16})
            .check_blended(kernel);
    }
}

TEST_SUITE_END();
