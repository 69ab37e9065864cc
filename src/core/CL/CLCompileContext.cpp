// The constructor that checks the driver runs layers, so it is in src/runtime/DriverCheck.cpp.
#include "arm_like/core/CL/CLCompileContext.h"

#include <map>
#include <mutex>

#include "src/core/CL/ProgramBuilder.h"
#include "src/core/CL/ProgramSource.h"
#include "src/core/Require.h"
#include "src/core/ThreadPool.h"

namespace arm_like {
namespace {

using Build = std::shared_future<cl::Program>;

/// A program takes about a megabyte. Beyond these, one that is needed again comes from the program cache.
constexpr size_t unused_programs_kept = 4;

/// The cause may have passed, as a lack of memory does.
bool has_failed(const Build &build) try {
    if (build.wait_for(std::chrono::seconds(0)) == std::future_status::ready) build.get();
    return false;
} catch (const std::exception &) {
    return true;
}

}  // namespace

struct CLCompileContext::Shared {
    struct Entry {
        std::shared_ptr<const Build> build;
        uint64_t last_request = 0;
    };

    void forget_unused() {
        std::map<uint64_t, std::string, std::greater<>> newest_first;
        for (const auto &[key, entry] : programs)
            if (entry.build.use_count() == 1) newest_first[entry.last_request] = key;
        for (size_t rank = 0; const auto &[request, key] : newest_first)
            if (++rank > unused_programs_kept) programs.erase(key);
    }

    cl::Context context;
    cl::Device device;
    std::mutex mutex;
    std::map<std::string, Entry> programs;
    uint64_t requests = 0;
};

CLCompileContext::CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceFacts &facts)
    : _shared(new Shared{context, device}), _facts(std::make_shared<DeviceFacts>(facts)) {
    require(context() != nullptr, "the OpenCL context is null");
}

CLCompileContext::Shared &CLCompileContext::shared() const {
    require(is_initialised(), "the compile context has no device: call CLScheduler::get().default_init() first");
    return *_shared;
}

const cl::Context &CLCompileContext::context() const { return shared().context; }

const cl::Device &CLCompileContext::get_device() const { return shared().device; }

const DeviceFacts &CLCompileContext::facts() const {
    shared();
    return *_facts;
}

CLCompileContext CLCompileContext::with_max_work_group(size_t size) const {
    DeviceFacts narrower = facts();
    narrower.max_work_group = std::min(narrower.max_work_group, size);
    CLCompileContext twin = *this;
    twin._facts = std::make_shared<DeviceFacts>(std::move(narrower));
    return twin;
}

CLProgram CLCompileContext::program(const std::string &file, const CLBuildOptions &options) const {
    Shared &state = shared();
    const std::scoped_lock lock(state.mutex);
    Shared::Entry &entry = state.programs[file + '\n' + options.text()];
    entry.last_request = ++state.requests;
    CLProgram program;
    program._device = state.device;
    program._build = entry.build;
    if (program.valid() && !has_failed(*entry.build)) return program;

    // Whoever waits first builds: a thread of the pool, or one that needs the program before its turn has come.
    program._build = entry.build = std::make_shared<const Build>(std::async(
        std::launch::deferred, [context = state.context, device = state.device, facts = _facts, file, options] {
            return build_program(context, device, program_source(file, options, *facts));
        }));
    state.forget_unused();
    if (_facts->name.starts_with("Oclgrind")) return program;  // It crashes if two threads call it at once.
    // exit() destroys the calling thread's objects before any static ones. So the builds in flight end before the
    // driver's compiler is torn down, which neither a static pool nor atexit() can ensure.
    thread_local ThreadPool builders;
    builders.submit([wanted = std::weak_ptr(entry.build)] {
        if (const auto build = wanted.lock()) build->wait();
    });
    return program;
}

void CLCompileContext::wait_for_builds() const {
    std::unique_lock lock(shared().mutex);
    const auto programs = shared().programs;
    lock.unlock();
    for (const auto &[key, entry] : programs) entry.build->wait();
}

size_t CLCompileContext::num_programs() const {
    const std::scoped_lock lock(shared().mutex);
    return shared().programs.size();
}

}  // namespace arm_like
