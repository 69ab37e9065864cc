// Failures of the driver and the disk. Each is reported with its cause, and the same objects work once it has passed.
#include <sys/resource.h>

#include <csignal>

#include "src/core/CL/CacheEntry.h"
#include "src/core/Files.h"
#include "tests/validation/support/CopyLayer.h"
#include "tests/validation/support/DriverSpy.h"
#include "tests/validation/support/Scratch.h"
#include "tests/validation/support/Specimens.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

/// Makes each call in turn the one that fails, in a method's first run, until a run gets through. The next run has
/// other data, so that it shows if the failed one left something behind.
void fail_each_call(const Specimen &specimen, const std::function<void(DriverSpy &, std::function<cl_int()>)> &hook) {
    Trial trial(specimen);
    for_each_method(*trial.function, [&] {
        const std::vector<float> expected = trial.run();
        for (int victim = 0; victim < 40; ++victim) {
            CAPTURE(victim);
            trial.function->use_candidate(trial.function->method());
            trial.change_source();
            Status status;
            {
                DriverSpy spy;
                int calls = 0;
                hook(spy, [&] { return calls++ == victim ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS; });
                status = Status::of([&] { trial.function->run(); });
            }
            trial.change_source();
            CHECK(trial.gives(expected));
            if (status) break;
            CHECK_REFUSED(status, "out of device memory");
        }
    });
}

/// Stops files from growing past a size while it lives. The writer gets an error, or else is killed.
class FileSizeLimit {
public:
    FileSizeLimit(size_t bytes, bool kills)
        : _handler(std::signal(SIGXFSZ, kills ? [](int) { std::raise(SIGKILL); } : SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &_outer);
        const rlimit limit{bytes, _outer.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    FileSizeLimit(const FileSizeLimit &) = delete;
    FileSizeLimit &operator=(const FileSizeLimit &) = delete;
    ~FileSizeLimit() {
        setrlimit(RLIMIT_FSIZE, &_outer);
        std::signal(SIGXFSZ, _handler);
    }

private:
    void (*_handler)(int);
    rlimit _outer{};
};

/// Gives a tuner the result for a copy of this length.
void tune_a_copy(CLTuner &tuner, size_t length) {
    CLScheduler scheduler;
    scheduler.init(CLScheduler::get().compile_context());
    scheduler.set_tuner(&tuner);
    const CLScheduler::Scope scope(scheduler);
    CLTensor src(TensorInfo::vector(length, DataType::F32)), dst(*src.info());
    CopyLayer layer;
    layer.configure(&src, &dst);
    layer.tune();
}

}  // namespace

TEST_SUITE_BEGIN("Failure");

TEST_CASE("without an OpenCL platform, the error says what to install") {
    CLScheduler scheduler;
    const CLScheduler::Scope scope(scheduler);
    {
        DriverSpy spy;
        spy.hides_platforms = true;
        CHECK(!opencl_is_available());
        CHECK_FAILS(scheduler.default_init(), "no OpenCL device is installed");
        CHECK_FAILS(CLTensor(TensorInfo::vector(1, DataType::F32)), "default_init()");
    }
    scheduler.default_init();
    CHECK_NOTHROW(Trial(small_specimen("activation")).run());
}

TEST_CASE("any allocation may fail") {
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        fail_each_call(specimen,
                       [](DriverSpy &spy, const auto &fail) { spy.before_buffer = [=](size_t) { return fail(); }; });
    });
}

TEST_CASE("any launch may fail") {
    for_each_specimen(small_specimens(), [](const Specimen &specimen) {
        fail_each_call(specimen, [](DriverSpy &spy, const auto &fail) { spy.before_launch = fail; });
    });
}

TEST_CASE("a function whose workspace does not fit leaves the others of its manager working") {
    const auto manager = std::make_shared<IMemoryManager>();
    CLTensor few(TensorInfo::vector(4, DataType::F32)), few_more(*few.info()),
        many(TensorInfo::vector(1000, DataType::F32)), many_more(*many.info());
    write_tensor(few, std::vector<float>{1, 2, 3, 4});
    CopyLayer small(manager), large(manager);
    small.configure(&few, &few_more);
    large.configure(&many, &many_more);
    {
        DriverSpy spy;
        spy.before_buffer = [](size_t bytes) { return bytes > 1000 ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS; };
        CHECK_NOTHROW(small.run());
        CHECK_FAILS(large.run(), "allocating 4000 bytes");
        CHECK_NOTHROW(small.run());
        CHECK(read_tensor(few_more) == read_tensor(few));
    }
    CHECK_NOTHROW(large.run());
}

TEST_CASE("a GPU whose memory has run out works again once some is freed") {
    if (CLScheduler::get().compile_context().get_device().getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>() ||
        !std::getenv("ARM_LIKE_FILL_DEVICE"))
        return report_skipped("it needs a GPU with memory of its own, and ARM_LIKE_FILL_DEVICE=1 to take all of it");
    Trial trial(small_specimen("conv"));
    const std::vector<float> expected = trial.run();
    const auto fill = [] {
        for (std::deque<CLTensor> hoard;;) {
            CLActivationLayer layer;
            layer.configure(&hoard.emplace_back(TensorInfo::matrix(CLScheduler::get().facts().max_allocation / 8192,
                                                                   1024, DataType::F32)),
                            nullptr, {});
            layer.run();
            CLScheduler::get().sync();
        }
    };
    CHECK_FAILS(fill(), "out of device memory");
    CHECK(trial.gives(expected));
}

TEST_CASE("a build that failed is tried again by the next configure") {
    CLScheduler::get().compile_context().wait_for_builds();
    const PretendDevice with_no_programs_yet([](DeviceFacts &) {});
    const Specimen specimen = small_specimen("activation");
    {
        DriverSpy spy;
        spy.before_build = [] { return CL_OUT_OF_HOST_MEMORY; };
        CHECK_FAILS(Trial(specimen).run(), "building a program: out of host memory");
        CLScheduler::get().compile_context().wait_for_builds();  // None may outlive the spy.
    }
    CHECK_NOTHROW(Trial(specimen).run());
    CHECK_FAILS(CLScheduler::get().compile_context().program("layers/map.cl", {}).get(), "ELEMENT");
}

TEST_CASE("a full disk or a kill during a save leaves the tuning file as it was") {
    const ScratchFolder folder;
    const std::string file = folder.path() / "tuning.json";
    CLTuner tuner(true, {CLTunerMode::RAPID});
    tune_a_copy(tuner, 10);
    tuner.save_to_file(file);
    const std::string saved = read_file(file);

    tune_a_copy(tuner, 20);
    const Status status = Status::of([&] {
        const FileSizeLimit limit(100, false);
        tuner.save_to_file(file);
    });
    CHECK_REFUSED(status, "cannot write");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
    CHECK(!passes_in_new_process("is killed while it saves", "FILE", file));
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 2);  // Its draft
    CHECK(read_file(file) == saved);

    tuner.save_to_file(file);
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
    CLTuner reader;
    reader.load_from_file(file);
    CHECK(reader.results().size() == 2);
}

TEST_CASE("a full disk costs the program cache an entry, and nothing else") {
    const ScratchFolder folder;
    const CLCompileContext &context = CLScheduler::get().compile_context();
    context.wait_for_builds();
    const ProgramCacheSettings outer = program_cache();
    set_program_cache({folder.path()});
    const CacheEntry entry(context.get_device(), "question");
    set_program_cache(outer);
    entry.store("short");
    {
        const FileSizeLimit limit(1000, false);
        entry.store(std::string(2000, 'x'));
    }
    CHECK(entry.load() == "short");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a process may exit with work in its queue") {
    CHECK(passes_in_new_process("leaves work behind", "POCL_KERNEL_CACHE", "0"));
}

TEST_SUITE_END();

TEST_CASE("leaves work behind" * doctest::test_suite("Child") * doctest::skip()) {
    CHECK_NOTHROW(Trial(small_specimen("softmax")).function->run());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));  // For the driver to start on it
}

TEST_CASE("is killed while it saves" * doctest::test_suite("Child") * doctest::skip()) {
    CLTuner tuner(true, {CLTunerMode::RAPID});
    tune_a_copy(tuner, 30);
    const FileSizeLimit limit(100, true);
    CHECK(tuner.save_to_file(std::getenv("FILE")));
}
