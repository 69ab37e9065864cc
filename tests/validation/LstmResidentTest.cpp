// The LSTM kernels that keep their weights on chip, and when they are chosen.
#include <future>

#include "src/operators/LstmSelection.h"
#include "tests/validation/support/LstmFixture.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// The names of the candidates for a plain network, best first.
std::vector<std::string> lstm_choices(const DeviceFacts &facts, DataType type, size_t batch, size_t units,
                                      size_t layers = 1) {
    const TensorInfo src(TensorShape(units, batch, 100), 1, type), matrix = TensorInfo::matrix(4 * units, units, type),
                                                                   dst;
    Selection selection = select_lstm_sequence({&src, {layers, {&matrix, &matrix}}, &dst, {}, {}}, facts);
    selection.rank();
    std::vector<std::string> names(selection.candidates.size());
    std::ranges::transform(selection.candidates, names.begin(), &Candidate::name);
    return names;
}

}  // namespace

TEST_SUITE_BEGIN("LstmResident");

TEST_CASE("stacked layers overlap, and a NaN stays in its sequence") {
    LstmTrial trial({.inputs = 4, .units = 21, .layers = 2}, {Sequences::TIME_MAJOR, 7, mixed_lengths},
                    {.type = DataType::F16});
    if (!trial.use({"stacked"})) return report_skipped("work-groups cannot exchange state here");
    trial.check();
    trial.check([](auto &data) { data[2][3][0] = NAN; });
    trial.check_lengths(std::vector(7, 7));
}

TEST_CASE("a team stays accurate over 2000 steps") {
    for (const DataType type : {DataType::F32, DataType::F16}) {
        LstmTrial trial({.inputs = 4, .units = 16}, {Sequences::TIME_MAJOR, 2000, {2000, 1500, 1999}},
                        {.type = type, .states = LstmSetup::NO_STATES});
        if (!trial.use({"resident team", "groups 2 ", "sequences 2"}))
            return report_skipped("work-groups cannot exchange state here");
        trial.check();
        trial.check([](auto &data) { data[1][700][0] = NAN; });
    }
}

TEST_CASE("a launch whose work-groups do not fit on the device together is done again") {
    const int compute_units = CLScheduler::get().facts().compute_units;
    const PretendDevice larger([](DeviceFacts &facts) { facts.compute_units *= 20; });
    for (const int layers : {1, 2}) {
        LstmTrial trial({.inputs = 4, .units = 20 * compute_units, .layers = layers, .directions = 3 - layers},
                        {Sequences::TIME_MAJOR, 4, {2, 4}}, {.states = LstmSetup::IN_PLACE});
        if (!trial.use({layers == 1 ? "team fma" : "team stacked fma", "teams 2 units 4 "}))
            return report_skipped("work-groups cannot exchange state here");
        trial.check();
        trial.check();
        CHECK(trial.layer.recoveries() == 2);
    }
}

TEST_CASE("two threads run teams on one device") {
    const CLCompileContext &context = CLScheduler::get().compile_context();
    if (!context.facts().has_device_fence() || context.facts().compute_units < 2)
        return report_skipped("work-groups cannot exchange state here");
    const auto work = [&] {
        CLScheduler scheduler;
        scheduler.init(context);
        const CLScheduler::Scope scope(scheduler);
        // Each wants nearly all of the compute units.
        const int units = std::min(8 * context.facts().compute_units, 1024);
        LstmTrial trial({.inputs = 4, .units = units}, {Sequences::TIME_MAJOR, 20, {20, 11}});
        CHECK(trial.use({"resident team", "units 8 "}));
        for (int round = 0; round < 3; ++round) {
            for (int i = 0; i < (runs_on_cpu() ? 3 : 300); ++i) trial.layer.run();
            trial.check();
        }
    };
    auto other = std::async(std::launch::async, work);
    work();
    other.get();
}

TEST_CASE("tensor cores, and weights beyond the registers") {
    if (CLScheduler::get().facts().ptx == 0) return report_skipped("the device has no inline PTX");
    std::vector<int> lengths(37);
    for (int i = 0; int &length : lengths) length = i++ * 5 % 7;
    for (const bool f16 : {true, false}) {
        LstmTrial trial({.inputs = 9, .units = 100, .layers = 2, .peepholes = true}, {Sequences::PACKED, 6, lengths},
                        {.type = f16 ? DataType::F16 : DataType::F32, .fast_math = !f16});
        for (const char *method : {"solo mma", "team mma", "team stacked mma", "team fma"})
            for (const char *sequences : {"sequences 1", "sequences 6", "sequences 12"})
                if (trial.use({method, sequences})) trial.check();
        REQUIRE(trial.use({"mma"}));
        LstmTrial large({.inputs = 8, .units = 2500}, {Sequences::TIME_MAJOR, 3, {3, 2, 3}},
                        {.type = f16 ? DataType::F16 : DataType::F32});
        REQUIRE(large.use({"resident"}));
        large.check();
    }
}

TEST_CASE("weights in local memory, as on a desktop GPU") {
    const PretendDevice desktop([](DeviceFacts &facts) {
        facts.target = GPUTarget::AMD, facts.ptx = 0, facts.tensor_cores = TensorCores::NONE, facts.local_bytes = 32768;
    });
    LstmTrial trial({.inputs = 6, .units = 80}, {Sequences::TIME_MAJOR, 7, mixed_lengths}, {.type = DataType::F16});
    for (const char *method : {"resident solo", "stepwise"}) {
        REQUIRE(trial.use({method}));
        trial.check();
    }
}

TEST_CASE("the method follows the size and the device") {
    const DeviceFacts h100 = h100_facts();
    CHECK(contains(lstm_choices(h100, DataType::F32, 1, 48)[0], "resident solo"));
    CHECK(contains(lstm_choices(h100, DataType::F16, 1, 128, 3)[0], "stacked"));
    CHECK(contains(lstm_choices(h100, DataType::F16, 20, 650)[0], "resident team mma"));
    for (const std::string &name : lstm_choices(h100, DataType::F32, 20, 650)) REQUIRE_FALSE(contains(name, "mma"));

    DeviceFacts portable = h100;
    portable.ptx = 0, portable.tensor_cores = TensorCores::NONE, portable.local_bytes = 48 * 1024;
    for (const std::string &name : lstm_choices(portable, DataType::F32, 4, 650, 2))
        REQUIRE_FALSE((contains(name, "resident team") || contains(name, "stacked")));
}

TEST_SUITE_END();
