#include <future>

#include "src/core/CL/CacheEntry.h"
#include "src/core/CL/CompilerFarm.h"
#include "src/core/CL/DriverCompiler.h"
#include "src/core/CL/ProgramBuilder.h"
#include "src/core/Files.h"
#include "tests/validation/support/FreshCache.h"
#include "tests/validation/support/Harness.h"

using namespace arm_like;
using namespace arm_like::test;
namespace fs = std::filesystem;

namespace {

const cl::Device &test_device() { return CLScheduler::get().compile_context().get_device(); }

std::string source_that_writes(int value) {
    return fmt::format("kernel void put(global int *to) {{ *to = {}; }}", value);
}

int value_written_by(const cl::Program &program) {
    cl::Kernel kernel(program, "put");
    CLTensor result(TensorInfo::vector(1, DataType::S32));
    kernel.setArg(0, result.cl_buffer());
    CLScheduler::get().queue().enqueueNDRangeKernel(kernel, cl::NullRange, 1);
    return static_cast<int>(read_tensor(result)[0]);
}

/// Builds and runs a program that writes `value`, and says whether that took the compiler.
bool needs_compiler(int value) {
    const size_t before = num_programs_compiled();
    CHECK(value_written_by(build_program(CLScheduler::get().context(), test_device(), source_that_writes(value))) ==
          value);
    return num_programs_compiled() > before;
}

/// Asks a farm of two for many programs at once, of which the last does not compile.
void check_farm() {
    CompilerFarm farm(test_device(), 2);
    const cl::Context &context = CLScheduler::get().context();
    std::array<std::future<cl::Program>, 7> programs;
    for (int i = 0; i < 7; ++i)
        programs[i] = std::async(
            std::launch::async, [&, i] { return farm.compile(context, i < 6 ? source_that_writes(i) : "missing f;"); });
    CHECK_FAILS(programs[6].get(), "missing");
    for (int i = 0; i < 6; ++i) programs[i].wait();
    for (int i = 0; i < 6; ++i) CHECK(value_written_by(programs[i].get()) == i);
}

CLBuildOptions probe_options(int variant) {
    return CLBuildOptions().define("LOCAL_BYTES", 4096 + 16 * variant).define("ABILITY", 0);
}

}  // namespace

TEST_SUITE_BEGIN("ProgramCache");

TEST_CASE("a program is compiled once, by processes that race for it") {
    const FreshCache cache;
    const auto child = [&] { return passes_in_new_process("builds one program", "CACHE", cache.path()); };
    std::future<bool> other = std::async(std::launch::async, child);
    CHECK(child());
    CHECK(other.get());
    CHECK(cache.files().size() == 1);
    CHECK(!needs_compiler(7));
    CHECK(needs_compiler(8));
}

TEST_CASE("a damaged entry is rebuilt and mended") {
    const FreshCache cache;
    CHECK(needs_compiler(1));
    const fs::path file = cache.files().at(0);
    std::string bytes = read_file(file);
    bytes[bytes.size() - 20] ^= 1;
    replace_file(file, bytes, Durability::LAZY);
    CHECK(needs_compiler(1));
    CHECK(!needs_compiler(1));
}

TEST_CASE("an entry gives its own answer or none") {
    const FreshCache cache;
    const CacheEntry entry(test_device(), "question"), other(test_device(), "question 2");
    CHECK(!entry.load());
    entry.store("answer");
    CHECK(entry.load() == "answer");

    const fs::path file = cache.files().at(0);
    const std::string whole = read_file(file);
    CHECK(whole.find(CLScheduler::get().facts().driver) != std::string::npos);
    for (size_t length = 0; length < whole.size(); ++length) {
        replace_file(file, whole.substr(0, length), Durability::LAZY);
        CHECK(!entry.load());
    }
    fs::remove(file);
    other.store("another answer");
    fs::rename(cache.files().at(0), file);
    CHECK(!entry.load());
}

TEST_CASE("the entries used longest ago make room, and other files stay") {
    const FreshCache cache;
    set_program_cache({cache.path(), 35'000});
    const std::string answer(10'000, 'x');
    replace_file(cache.path() / "notes.txt", answer + answer + answer + answer, Durability::LAZY);
    const auto entry = [](const char *question) { return CacheEntry(test_device(), question); };
    for (const char *question : {"a", "b", "c"}) {
        entry(question).store(answer);
        for (const fs::path &file : cache.files())
            fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    }
    CHECK(entry("a").load());
    entry("d").store(answer);
    CHECK(!entry("b").load());
    for (const char *question : {"a", "c", "d"}) CHECK(entry(question).load());
    CHECK(fs::exists(cache.path() / "notes.txt"));
}

TEST_CASE("a cache that is off or cannot be written only costs time") {
    const FreshCache cache;
    replace_file(cache.path() / "file", "", Durability::LAZY);
    for (const fs::path &folder : {fs::path(), cache.path() / "file" / "below"}) {
        set_program_cache({folder});
        CHECK(needs_compiler(1));
    }
    CHECK(cache.files().size() == 1);
}

TEST_CASE("a program that does not compile gives the compiler's log and is not saved") {
    const FreshCache cache;
    CHECK_FAILS(build_program(CLScheduler::get().context(), test_device(), "kernel void f() { missing = 1; }"),
                "missing");
    CHECK(cache.files().empty());
}

TEST_CASE("a compiler process answers with binaries, and ends when it is idle") {
#ifndef __linux__
    return report_skipped("compiler processes need Linux");
#endif
    CHECK(!CompilerProcess::start(test_device(), 0));
    const auto process = CompilerProcess::start(test_device(), 256);
    REQUIRE(process);
    REQUIRE(process->wait_until_ready());
    CHECK(process->compile("not OpenCL C") == "");
    const std::optional<std::string> binary = process->compile(source_that_writes(5));
    REQUIRE(binary);
    CHECK(!process->has_ended());
    CHECK(value_written_by(load_binary(CLScheduler::get().context(), test_device(), *binary)) == 5);
    for (int waits = 0; waits < 300 && !process->has_ended(); ++waits)
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
    CHECK(!process->compile(source_that_writes(5)));
}

TEST_CASE("a farm builds every program, also when its processes find no device") {
    check_farm();
    CHECK(passes_in_new_process("farms without devices", "ARM_LIKE_CACHE_DIR", ""));
}

TEST_CASE("a process may exit while programs are building") {
    CHECK(passes_in_new_process("starts many builds", "ARM_LIKE_CACHE_DIR", ""));
}

TEST_CASE("a context keeps the programs that are in use, and only a few others") {
    const CLCompileContext &real = CLScheduler::get().compile_context();
    const CLCompileContext context(real.context(), real.get_device(), real.facts());
    const CLProgram held = context.program("probe.cl", probe_options(0));
    for (int variant = 1; variant < 100; ++variant) context.program("probe.cl", probe_options(variant));
    context.wait_for_builds();
    CHECK(context.num_programs() <= 6 + std::thread::hardware_concurrency());
    CHECK(context.program("probe.cl", probe_options(0)).get() == held.get());

    // Those that come round again are kept.
    const auto build_a_dozen = [&] {
        const size_t before = num_programs_compiled();
        for (int variant = 1; variant <= 12; ++variant) context.program("probe.cl", probe_options(variant)).get();
        return num_programs_compiled() - before;
    };
    build_a_dozen();
    CHECK(build_a_dozen() == 0);
}

TEST_CASE("a program outlives the thread and the context that asked for it") {
    std::vector<CLProgram> programs;
    std::thread([&] {
        const CLCompileContext &real = CLScheduler::get().compile_context();
        const CLCompileContext context(real.context(), real.get_device(), real.facts());
        for (const int variant : {0, 1, 0}) programs.push_back(context.program("probe.cl", probe_options(variant)));
        CHECK(context.num_programs() == 2);
    }).join();
    CHECK(programs[0].get() == programs[2].get());
    CHECK(programs[1].get().getInfo<CL_PROGRAM_KERNEL_NAMES>() == "probe");
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("Child");

TEST_CASE("builds one program" * doctest::skip()) {
    set_program_cache({std::getenv("CACHE")});
    needs_compiler(7);
}

TEST_CASE("farms without devices" * doctest::skip()) {
    const ScratchFolder no_drivers;
    setenv("OCL_ICD_VENDORS", no_drivers.path().c_str(), 1);
    unsetenv("OCL_ICD_FILENAMES");
    check_farm();
}

TEST_CASE("starts many builds" * doctest::skip()) {
    const CLCompileContext &context = CLScheduler::get().compile_context();
    static std::array<CLProgram, 500> programs;
    for (int variant = 0; variant < 500; ++variant)
        programs.at(variant) = context.program("probe.cl", probe_options(variant));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    CHECK(context.num_programs() == 500);
}

TEST_SUITE_END();
