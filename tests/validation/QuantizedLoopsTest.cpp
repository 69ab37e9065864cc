// The tile core on bytes, with random shapes, types and configurations. A device without an instruction runs its twin.
#include <fmt/format.h>

#include "src/core/Text.h"
#include "src/device/MatrixAtom.h"
#include "tests/validation/support/QuantizedFixture.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

void check_random_bytes(reference::Random &random, const QuantizedFixture::Options &options) {
    const std::string atom = fmt::format(" {} ", best_atom(CLScheduler::get().facts(), DataType::QASYMM8, false).name);
    reference::Convolution shape = random_convolution(random);
    if (random.between(0, 1) == 0) shape.input.channels *= 4;  // So that whole vectors are common
    QuantizedFixture conv(shape, options);
    Selected layer = conv.layer();
    std::vector<CandidateInfo> tiled = layer.candidates();
    std::erase_if(tiled, [&](const CandidateInfo &candidate) { return !contains(candidate.name, atom); });
    REQUIRE(!tiled.empty());
    layer.use_candidate(tiled[random.next() % tiled.size()].name);
    conv.check(layer);
}

void check_random_bytes_on(TensorCores cores) {
    const PretendDevice device = desktop_gpu(cores);
    reference::Random random(31 + int(cores));
    for (int i = 0; i < (runs_on_cpu() ? 2 : 12); ++i) check_random_bytes(random, random_quantization(random));
}

}  // namespace

TEST_SUITE_BEGIN("QuantizedLoops");

TEST_CASE("dot products") { check_random_bytes_on(TensorCores::NONE); }

TEST_CASE("mma.sync") { check_random_bytes_on(TensorCores::MMA); }

TEST_CASE("wgmma") { check_random_bytes_on(TensorCores::WGMMA); }

TEST_CASE("Intel's and AMD's matrix units") {
    reference::Random random(41);
    for (const MatrixUnit unit : matrix_units) {
        const PretendDevice device = with_matrix_unit(unit);
        check_random_bytes(random, {.input = {0.02F, 9, false}, .unquantized_dst = DataType::S32});
        for (int i = 0; i < (runs_on_cpu() ? 0 : 4); ++i) check_random_bytes(random, random_quantization(random));
    }
}

TEST_CASE("merged groups, split reductions and filters first") {
    const PretendDevice device = desktop_gpu(TensorCores::WGMMA);
    const reference::Convolution grouped{
        .input = {1, 64, {1, 6, 7}}, .filters = 64, .groups = 8, .kernel = {1, 3, 3}, .pad = {0, 1, 1}};
    const reference::Convolution deep{
        .input = {1, 400, {1, 3, 3}}, .filters = 24, .kernel = {1, 3, 3}, .pad = {0, 1, 1}};
    const reference::Convolution wide{
        .input = {1, 32, {1, 12, 15}}, .filters = 64, .kernel = {1, 1, 3}, .pad = {0, 0, 1}};
    for (const auto &[shape, word] : {std::pair(grouped, "merged="), {deep, "splits="}, {wide, "filters-first"}}) {
        QuantizedFixture conv(shape, {.input = {0.02F, 99, false}, .weights = {1, 3}});
        conv.check_tiles({word});
    }
}

TEST_SUITE_END();
