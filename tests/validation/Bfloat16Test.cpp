// Every layer in BF16, against itself in F32 on the same numbers.
#include <cfloat>

#include "reference/Data.h"
#include "tests/validation/support/Harness.h"
#include "tests/validation/support/Specimens.h"

namespace arm_like::test {
namespace {

constexpr DataType bf16 = DataType::BFLOAT16;

/// Tries the specimens whose names start so.
void compare_with_f32(const std::string &start, bool each_method) {
    const std::vector<Specimen> narrow = specimens({5, 7, 16, bf16}), wide = specimens({5, 7, 16, DataType::F32});
    for (size_t i = 0; i < narrow.size(); ++i) {
        if (!narrow[i].name.starts_with(start)) continue;
        INFO(narrow[i].name);
        Trial trial(narrow[i]), exact(wide[i]);
        write_tensor(exact.src, read_tensor(trial.src));
        for (size_t w = 0; w < trial.weights.size(); ++w) write_tensor(exact.weights[w], read_tensor(trial.weights[w]));
        const std::vector<float> expected = exact.run();
        const auto check = [&] {
            CHECK(relative_error(trial.run(), [&](size_t at) { return expected[at]; }) <=
                  reference::bf16_coarseness * reference::reduced_tolerance);
        };
        each_method ? for_each_method(*trial.function, check) : check();
    }
}

}  // namespace

TEST_SUITE_BEGIN("Bfloat16");

TEST_CASE("the host and the device round to the nearest BF16, ties to even") {
    const std::vector<float> given{1 + 0x1p-8F, 1 + 0x3p-8F, 1 + 0x1.01p-8F, -1e30F, FLT_MAX, -INFINITY, 0};
    const std::vector<float> rounded{1, 1 + 0x1p-6F, 1 + 0x1p-7F, -0x1.94p99F, INFINITY, -INFINITY, 0};
    CHECK(HostArray::of({7}, given).cast(bf16).values<float>() == rounded);
    CHECK(float(bfloat16::nearest(1 + 0x1p-8 + 0x1p-40)) == 1 + 0x1p-7F);
    CHECK(float(bfloat16::nearest(1 + 0x3p-8 - 0x1p-40)) == 1 + 0x1p-7F);

    CLTensor src(TensorInfo::vector(7, DataType::F32)), dst(TensorInfo::vector(7, bf16));
    CLCast cast;
    cast.configure(&src, &dst, ConvertPolicy::SATURATE);
    write_tensor(src, given);
    cast.run();
    CHECK(read_tensor(dst) == rounded);

    // Only its last bit tells this NaN from an infinity.
    const auto barely_nan = std::bit_cast<float>(0x7f800001);
    CHECK(std::isnan(float(bfloat16(barely_nan))));
    write_tensor(src, std::vector(7, barely_nan));
    cast.run();
    CHECK(std::isnan(read_tensor(dst)[0]));
}

TEST_CASE("every layer takes BF16") { compare_with_f32("", !runs_on_cpu()); }

TEST_CASE("the matrix instructions take BF16") {
    for (const TensorCores cores : {TensorCores::MMA, TensorCores::WGMMA}) {
        const PretendDevice device([&](DeviceFacts &facts) {
            allow_local_memory(facts);
            facts.tensor_cores = facts.ptx > 0 ? std::min(facts.tensor_cores, cores) : cores;
        });
        compare_with_f32("dense", true);
    }
}

TEST_SUITE_END();

}  // namespace arm_like::test
