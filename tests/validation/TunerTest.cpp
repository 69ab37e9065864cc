#include <future>

#include "src/core/Files.h"
#include "src/kernels/layers/MapKernel.h"
#include "src/runtime/tuning/Race.h"
#include "src/runtime/tuning/Shortlist.h"
#include "tests/validation/support/CopyLayer.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/Harness.h"
#include "tests/validation/support/Scratch.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// Delays that no load on the machine can hide.
constexpr int slow_us = 8000;
const std::vector<CopyPlan> slow_then_fast{{"slow", slow_us}, {"fast"}};

/// A current scheduler that shares the test device's programs, with a rapid tuner and a file for it.
struct TunedScheduler {
    explicit TunedScheduler(bool tune_new_kernels = true) : tuner(tune_new_kernels, {CLTunerMode::RAPID}) {
        scheduler.init(CLScheduler::get().compile_context());
        scheduler.set_tuner(&tuner);
        scope.emplace(scheduler);
    }

    CLTuner tuner;
    CLScheduler scheduler;
    std::optional<CLScheduler::Scope> scope;
    ScratchFolder folder;
    std::string file = folder.path() / "tuning.json";
};

/// The candidate that a copy of this length runs with.
std::string copy_method(const std::vector<CopyPlan> &plans, size_t length = 100) {
    CLTensor src(TensorInfo::vector(length, DataType::F32)), dst(*src.info());
    write_tensor(src, std::vector<float>(length));
    CopyLayer layer;
    layer.configure(&src, &dst, plans);
    layer.run();
    return layer.method();
}

/// A layer with a free local size that adds one to a tensor, in place.
struct Increment {
    static constexpr size_t length = 4096;

    Increment() {
        write_tensor(tensor, std::vector<float>(length));
        layer.configure(&tensor, nullptr, ActivationLayerInfo(ActivationFunction::LINEAR, 1, 1));
    }

    CLTensor tensor{TensorInfo::vector(length, DataType::F32)};
    CLActivationLayer layer;
};

/// Makes every launch slow but those with these hints.
void favour(DriverSpy &spy, size_t lws, int wbsm = 0) {
    spy.before_launch = [&spy, lws, wbsm] {
        const int faults = (spy.local_size[0] != lws) + (spy.wbsm != wbsm);
        std::this_thread::sleep_for(std::chrono::microseconds(slow_us * faults));
        return CL_SUCCESS;
    };
}

void edit_file(const std::string &path, const std::string &from, const std::string &to) {
    std::string text = read_file(path);
    REQUIRE(text.find(from) != std::string::npos);
    replace_file(path, text.replace(text.find(from), from.size(), to), Durability::LAZY);
}

}  // namespace

TEST_SUITE_BEGIN("Tuner");

TEST_CASE("a race is won only by more than the noise") {
    reference::Random random(1);
    const auto wins = [&](double challenger_us, double noise) {
        int count = 0;
        for (int i = 0; i < 200; ++i)
            count += race(2, [&](size_t who) {
                         return (who ? challenger_us : 100) + random.values(1, false, noise)[0];
                     }).winner;
        return count;
    };
    CHECK(wins(99, 0) == 0);
    CHECK(wins(97, 0.3) == 200);
    CHECK(wins(70, 5) == 200);
    CHECK(wins(100, 5) <= 5);
    CHECK(wins(110, 5) == 0);
}

TEST_CASE("a race drops the hopeless early") {
    std::array<int, 3> samples{};
    const RaceResult result = race(3, [&](size_t who) { return ++samples[who], std::array{100., 95., 200.}[who]; });
    CHECK(result.winner == 1);
    CHECK(result.us == std::vector{100., 95., 200.});
    CHECK(samples[2] < samples[1] / 2);
}

TEST_CASE("the shortlist finds a family that the cost model underrates") {
    std::vector<Candidate> candidates;
    for (const char *kernel : {"mma", "fma"})
        for (int i = 0; i < 50; ++i)
            candidates.push_back(
                {.predicted_us = 100 + 0.3 * candidates.size(), .traits = {kernel, {{"x", i / 7}, {"y", i % 7}}}});
    Shortlist shortlist(candidates);
    std::set<size_t> picked;
    for (int wave = 0; wave < 3; ++wave) {
        for (const size_t i : shortlist.pick(12)) {
            shortlist.report(i, candidates[i].predicted_us * (i < 50 ? 2 : 1));
            picked.insert(i);
        }
    }
    CHECK(picked.size() == 36);
    CHECK(std::ranges::count_if(picked, [](size_t i) { return i >= 50; }) >= 24);
    CHECK(shortlist.pick(1000).size() == 64);
}

TEST_CASE("the fastest candidate that is right wins, although the caller's input is zeros") {
    TunedScheduler tuned;
    std::map<std::string, std::string> failures;
    tuned.tuner.set_observer(
        [&](const TuningProgress &step) { return failures[step.configuration] += step.failure, true; });
    CHECK(copy_method({{"default", 3 * slow_us},
                       {"unbuildable", 0, CopyPlan::NO_BUILD},
                       {"unlaunchable", 0, CopyPlan::NO_LAUNCH},
                       {"short", 0, CopyPlan::SKIPS_THE_END},
                       {"zeros", 0, CopyPlan::WRITES_ZEROS},
                       {"good", slow_us},
                       {"slower", 5 * slow_us}}) == "good");
    CHECK(failures["unbuildable"] == "it does not build");
    CHECK(failures["unlaunchable"] == "it does not launch");
    CHECK(failures["short"].starts_with("its output differs from the default's at element 99"));
    CHECK(failures["zeros"].starts_with("its output differs"));
    const TuningResult result = tuned.tuner.results().at(0);
    CHECK(result.default_candidate == "default");
    CHECK(result.us < result.default_us);
    CHECK(result.mode == CLTunerMode::RAPID);
}

TEST_CASE("the default stays if it is the fastest, and goes if it cannot run") {
    const TunedScheduler tuned;
    CHECK(copy_method({{"fast"}, {"slow", slow_us}}, 1) == "fast");
    CHECK(copy_method({{"broken", 0, CopyPlan::NO_BUILD}, {"other"}}, 2) == "other");
    CHECK_FAILS(copy_method({{"broken", 0, CopyPlan::NO_BUILD}}, 3), "it does not build");
}

TEST_CASE("a candidate that takes the device down is named, and nothing is kept") {
    TunedScheduler tuned;
    DriverSpy spy;
    tuned.tuner.set_observer([&](const TuningProgress &step) {
        if (step.configuration == "second") spy.finish_code = CL_OUT_OF_RESOURCES;
        return true;
    });
    CHECK_FAILS(copy_method({{"first"}, {"second"}, {"third"}}), "the device was lost while trying \"third\"");
    CHECK(tuned.tuner.results().empty());
}

TEST_CASE("the mode bounds the search, and the observer can stop it") {
    TunedScheduler tuned;
    std::vector<CopyPlan> plans{{"default"}};
    while (plans.size() < 110) plans.push_back({fmt::format("plan {}", plans.size()), 0, CopyPlan::NO_LAUNCH});
    size_t tried = 0, limit = SIZE_MAX, length = 0;
    tuned.tuner.set_observer([&](const TuningProgress &) { return ++tried < limit; });
    const auto tries = [&](const char *mode) {
        tried = 0;
        tuned.tuner.set_tuner_mode(tuner_mode_from_name(mode));
        copy_method(plans, ++length);
        return tried;
    };
    const size_t rapid = tries("Rapid"), normal = tries("normal");
    CHECK(rapid < normal);
    CHECK(normal < plans.size());
    CHECK(tries("exhaustive") == plans.size());
    limit = 3;
    CHECK(tries("exhaustive") == 3);
    CHECK(!tuned.tuner.results().back().mode);
    CHECK_FAILS(tuner_mode_from_name("fast"), "choose exhaustive, normal or rapid");
}

TEST_CASE("a known problem and the caller's own choice are not tuned") {
    TunedScheduler tuned;
    CHECK(copy_method(slow_then_fast) == "fast");
    int tried = 0;
    tuned.tuner.set_observer([&](const TuningProgress &) { return ++tried; });
    CHECK(copy_method(slow_then_fast) == "fast");

    CLTensor src(TensorInfo::vector(100, DataType::F32)), dst(*src.info());
    CopyLayer layer;
    layer.configure(&src, &dst, slow_then_fast);
    layer.use_candidate("slow");
    layer.run();
    CHECK(layer.method() == "slow");
    tuned.tuner.set_tune_new_kernels(false);
    CHECK(copy_method(slow_then_fast, 5) == "slow");
    CHECK(tried == 0);
}

TEST_CASE("a tuned hint reaches the launch, also in a new process, and the tensor is left alone") {
    const TunedScheduler tuned;
    DriverSpy spy;
    favour(spy, 64);
    Increment increment;
    increment.layer.prepare();
    CHECK(read_tensor(increment.tensor) == std::vector<float>(Increment::length, 0));
    increment.layer.run();
    CHECK(spy.local_size == DriverSpy::Size{64, 1, 1});
    CHECK(read_tensor(increment.tensor) == std::vector<float>(Increment::length, 1));
    CHECK(increment.layer.describe().find("lws 64x1x1") != std::string::npos);

    CHECK(tuned.tuner.save_to_file(tuned.file));
    CHECK(passes_in_new_process("launches with the saved hint", "TUNING", tuned.file));

    // Work-items along an axis that the kernel ignores would add one twice.
    const std::string kernel = tuned.tuner.tuning_params_table().begin()->first;
    CLScheduler::get().tuner()->add_tuning_params(kernel, {16, 2, 1});
    Increment other;
    other.layer.run();
    CHECK(read_tensor(other.tensor) == std::vector<float>(Increment::length, 1));
}

TEST_CASE("the batch size modifier is tuned where the device has one, and a refused size is skipped") {
    const PretendDevice mali([](DeviceFacts &facts) { facts.batch_size_modifier = true; });
    const TunedScheduler tuned;
    DriverSpy spy;
    favour(spy, 64, -1);
    spy.before_launch = [&spy, delay = spy.before_launch] {
        return spy.local_size[0] == 256 ? CL_INVALID_WORK_GROUP_SIZE : delay();
    };
    Increment increment;
    increment.layer.prepare();
    spy.wbsm = 0;
    increment.layer.run();
    CHECK(spy.local_size[0] == 64);
    CHECK(spy.wbsm == -1);
}

TEST_CASE("a kernel that the caller schedules is tuned once") {
    TunedScheduler tuned;
    DriverSpy spy;
    favour(spy, 64);
    Increment data;
    const TensorInfo &info = *data.tensor.info();
    MapKernel kernel;
    kernel.configure(
        tuned.scheduler.compile_context(),
        {View(ACL_DST, info), {View(ACL_SRC, info)}, Expression::source(0, DataType::F32) + Expression::constant(1)});
    ITensorPack pack{{ACL_SRC, &data.tensor}, {ACL_DST, &data.tensor}};
    tuned.scheduler.enqueue_op(kernel, pack);
    spy.launches = 0;
    tuned.scheduler.enqueue_op(kernel, pack);
    CHECK(spy.launches == 1);
    CHECK(spy.local_size[0] == 64);
    CHECK(read_tensor(data.tensor) == std::vector<float>(Increment::length, 2));

    tuned.tuner.import_tuning_params({{kernel.config_id(), {16, 1, 1}}});
    tuned.scheduler.tune_kernel_static(kernel);
    CHECK(kernel.lws_hint().get()[0] == 16);
    CHECK_FAILS(tuned.tuner.add_tuning_params("any", {1, 1, 1, 32}), "wbsm 32");
}

TEST_CASE("tuning an LSTM between two chunks of a stream leaves its state alone") {
    TunedScheduler tuned(false);
    int tried = 0;
    tuned.tuner.set_observer([&](const TuningProgress &step) {
        CHECK(step.failure == "");
        return ++tried < 2;
    });
    reference::Random random(3);
    const auto tensor = [&](const TensorShape &shape) {
        return GuardedTensor(TensorInfo(shape, 1, DataType::F32), random.values(shape.total_size(), false, 0.5));
    };
    GuardedTensor src = tensor({4, 1, 3}), dst = tensor({4, 1, 3}), hidden = tensor({4}), cell = tensor({4});
    const GuardedTensor input_weights = tensor({4, 16}), recurrent_weights = tensor({4, 16});
    CLLSTMSequenceLayer lstm;
    lstm.configure(&src, {{.weight_ih = &input_weights, .weight_hh = &recurrent_weights}}, &dst, {},
                   {&hidden, &cell, &hidden, &cell});
    lstm.run();
    const std::array before{src.read(), dst.read(), hidden.read(), cell.read()};
    lstm.tune();
    lstm.prepare();
    CHECK(tried >= 2);
    CHECK(before == std::array{src.read(), dst.read(), hidden.read(), cell.read()});
    lstm.run();
    CHECK(cell.read() != before[3]);
}

TEST_CASE("a saved result applies only to its device, driver, features, problem and candidates") {
    const TunedScheduler tuned;
    copy_method(slow_then_fast);
    tuned.tuner.save_to_file(tuned.file);
    const auto loaded_method = [&](const std::vector<CopyPlan> &plans = slow_then_fast, size_t length = 100) {
        TunedScheduler fresh(false);
        fresh.tuner.load_from_file(tuned.file);
        return copy_method(plans, length);
    };
    CHECK(loaded_method() == "fast");
    CHECK(loaded_method(slow_then_fast, 101) == "slow");
    CHECK(loaded_method({{"slow"}, {"renamed"}}) == "slow");
    CHECK(loaded_method({{"new default"}, {"slow"}, {"fast"}}) == "new default");
    for (const auto edit :
         {+[](DeviceFacts &facts) { facts.name += " Ti"; }, +[](DeviceFacts &facts) { facts.driver += ".1"; },
          +[](DeviceFacts &facts) { facts.local_bytes /= 2; }}) {
        const PretendDevice other(edit);
        CHECK(loaded_method() == "slow");
    }
}

TEST_CASE("a file that is loaded after configure still applies") {
    const TunedScheduler tuned;
    copy_method(slow_then_fast);
    tuned.tuner.save_to_file(tuned.file);
    TunedScheduler fresh(false);
    CLTensor src(TensorInfo::vector(100, DataType::F32)), dst(*src.info());
    CopyLayer layer;
    layer.configure(&src, &dst, slow_then_fast);
    fresh.tuner.load_from_file(tuned.file);
    layer.run();
    CHECK(layer.method() == "fast");
}

TEST_CASE("saving merges, with rivals too, and does not bring back old results") {
    const ScratchFolder folder;
    const std::string file = folder.path() / "tuning.json", link = folder.path() / "link.json";
    const auto save = [&](const std::string &to, const std::string &kernel, unsigned lws) {
        CLTuner tuner;
        tuner.add_tuning_params(kernel, {lws, 1, 1});
        tuner.save_to_file(to);
    };
    std::vector<std::future<void>> rivals;
    rivals.reserve(16);
    for (int i = 0; i < 16; ++i) rivals.push_back(std::async(std::launch::async, save, file, std::to_string(i), 8));
    for (std::future<void> &rival : rivals) rival.get();

    CLTuner stale, fresh;
    stale.load_from_file(file);
    std::filesystem::create_symlink(file, link);
    save(link, "0", 32);
    stale.save_to_file(file);
    fresh.load_from_file(file);
    CHECK(fresh.results().size() == 16);
    CHECK(fresh.tuning_params_table().at("0").get_lws().get()[0] == 32);
    CHECK(std::filesystem::is_symlink(link));
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("a damaged file is named with the place, and is not overwritten") {
    const ScratchFolder folder;
    const std::string file = folder.path() / "tuning.json";
    CLTuner tuner;
    CHECK_FAILS(tuner.load_from_file(file), "tuning.json: No such file");
    CHECK_FAILS(tuner.save_to_file(folder.path() / "absent" / "tuning.json"), "No such file");
    CHECK_FAILS(tuner.save_to_file(folder.path()), "not a regular file");
    tuner.add_tuning_params("a", {8, 1, 1});
    tuner.add_tuning_params("b", {777, 1, 1});

    for (const auto &[from, to, message] : std::vector<std::array<const char *, 3>>{
             {"\"entries\":", "\"entries\"", "line 4, column"},
             {"\"version\": 1", "\"version\": 2", "has version 2"},
             {"arm_like tuning", "other", "lacks \"format\""},
             {"\"problem\"", "\"problme\"", "entry 1: \"problem\" is missing"},
             {"\"us\": 0.0", "\"us\": \"0\"", "entry 1: \"us\": type must be number"},
             {"777", "-777", "entry 2: hints of b: \"lws\" must be"}}) {
        std::filesystem::remove(file);
        tuner.save_to_file(file);
        edit_file(file, from, to);
        const std::string damaged = read_file(file), expected = message;
        CLTuner reader;
        CHECK_FAILS(reader.load_from_file(file), expected.c_str());
        CHECK(reader.results().empty());
        CHECK_FAILS(tuner.save_to_file(file), expected.c_str());
        CHECK(read_file(file) == damaged);
    }
}

TEST_SUITE_END();

TEST_CASE("launches with the saved hint" * doctest::test_suite("Child") * doctest::skip()) {
    CLTuner tuner(false);
    tuner.load_from_file(std::getenv("TUNING"));
    CLScheduler::get().default_init(&tuner);
    const DriverSpy spy;
    Increment increment;
    increment.layer.run();
    CHECK(spy.launches == 1);
    CHECK(spy.local_size == DriverSpy::Size{64, 1, 1});
    CLScheduler::get().sync();
}
