// The LSTM kernels that keep their weights on chip, and when they are chosen.
#include <fstream>
#include <future>

#include "src/operators/LstmSelection.h"
#include "src/runtime/tuning/TuningFile.h"
#include "tests/validation/support/ConvFixture.h"
#include "tests/validation/support/LstmFixture.h"
#include "tests/validation/support/Scratch.h"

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

TEST_CASE("a cluster stays accurate over 2000 steps") {
    for (const DataType type : {DataType::F32, DataType::F16}) {
        LstmTrial trial({.inputs = 4, .units = 16}, {Sequences::TIME_MAJOR, 2000, {2000, 1500, 1999}},
                        {.type = type, .states = LstmSetup::NO_STATES});
        if (!trial.use({"resident cluster", "groups 2 ", "sequences 2"}))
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
        if (!trial.use({layers == 1 ? "cluster fma" : "cluster stacked fma", "clusters 2 units 4 "}))
            return report_skipped("work-groups cannot exchange state here");
        trial.check();
        trial.check();
        CHECK(trial.layer.recoveries() == 2);
    }
}

TEST_CASE("two threads run clusters on one device") {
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
        CHECK(trial.use({"resident cluster", "units 8 "}));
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
        for (const char *method : {"solo mma", "cluster mma", "cluster stacked mma", "cluster fma"})
            for (const char *sequences : {"sequences 1", "sequences 6", "sequences 12"})
                if (trial.use({method, sequences})) trial.check();
        REQUIRE(trial.use({"mma"}));
        LstmTrial large({.inputs = 8, .units = 2500}, {Sequences::TIME_MAJOR, 3, {3, 2, 3}},
                        {.type = f16 ? DataType::F16 : DataType::F32});
        REQUIRE(large.use({"resident"}));
        large.check();
    }
}

TEST_CASE("the tensor cores' indexing, by their twin if need be") {
    const PretendDevice desktop = desktop_gpu(TensorCores::MMA);
    LstmTrial lstm({.inputs = 4, .units = 21}, {Sequences::PACKED, 4, {4, 1, 3, 4, 0, 2, 4, 1, 2, 3, 4}},
                   {.fast_math = true});
    REQUIRE(lstm.use({"solo mma", "sequences 11"}));
    lstm.check();
    LstmTrial gru({.inputs = 4, .units = 40, .cell = Lstm::GRU}, {Sequences::TIME_MAJOR, 3, {3, 2}},
                  {.type = DataType::F16});
    REQUIRE(gru.use({"solo mma", "sequences 2"}));
    gru.check();
}

TEST_CASE("weights in local memory, as on a desktop GPU") {
    const PretendDevice desktop([](DeviceFacts &facts) {
        facts.target = GPUTarget::INTEL, facts.ptx = 0, facts.tensor_cores = TensorCores::NONE,
        facts.local_bytes = 32768;
    });
    LstmTrial trial({.inputs = 6, .units = 80}, {Sequences::TIME_MAJOR, 7, mixed_lengths}, {.type = DataType::F16});
    for (const char *method : {"resident solo", "stepwise"}) {
        REQUIRE(trial.use({method}));
        trial.check();
    }
}

TEST_CASE("a tuning file that calls a cluster a team still applies") {
    const ScratchFolder folder;
    std::ofstream(folder.path() / "old.json") << R"({"format": "arm_like tuning", "version": 1, "entries": [{
        "device": "", "driver": "", "features": "", "mode": "rapid", "us": 1, "default_us": 2, "hints": {},
        "problem": "lstm F16 batch 3 units 200 tanh 1 1 inputs 96 layers 1 directions 1 time-major steps 40 rows 120",
        "default_candidate": "resident team mma groups 13 teams 3 units 16 parts 8 sequences 1",
        "candidate": "resident team mma groups 7 teams 1 units 32 parts 4 sequences 3"}]})";
    const TuningResult old = read_tuning_file(folder.path() / "old.json").begin()->second;
    const TensorInfo src(TensorShape(96, 3, 40), 1, DataType::F16), dst;
    const TensorInfo ih = TensorInfo::matrix(800, 96, DataType::F16), hh = TensorInfo::matrix(800, 200, DataType::F16);
    const Selection selection = select_lstm_sequence({&src, {{&ih, &hh}}, &dst, {}, {}}, h100_facts());
    CHECK(selection.problem == old.key.problem);
    CHECK(selection.find(old.candidate));
    CHECK(selection.find(old.default_candidate));
}

TEST_CASE("the method follows the size and the device") {
    const DeviceFacts h100 = h100_facts();
    CHECK(contains(lstm_choices(h100, DataType::F32, 1, 48)[0], "resident solo"));
    CHECK(contains(lstm_choices(h100, DataType::F16, 1, 128, 3)[0], "stacked"));
    CHECK(contains(lstm_choices(h100, DataType::F16, 20, 650)[0], "resident cluster mma"));
    for (const std::string &name : lstm_choices(h100, DataType::F32, 20, 650)) REQUIRE_FALSE(contains(name, "mma"));

    DeviceFacts portable = h100;
    portable.ptx = 0, portable.tensor_cores = TensorCores::NONE, portable.local_bytes = 48 * 1024;
    for (const std::string &name : lstm_choices(portable, DataType::F32, 4, 650, 2))
        REQUIRE_FALSE((contains(name, "resident cluster") || contains(name, "stacked")));
}

TEST_SUITE_END();
