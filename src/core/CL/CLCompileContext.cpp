// The constructor that checks the driver runs layers, so it is in src/runtime/DriverCheck.cpp.
#include "arm_like/core/CL/CLCompileContext.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "src/core/CL/ProgramBuilder.h"
#include "src/core/CL/ProgramSource.h"
#include "src/core/CL/RunTimeSizes.h"
#include "src/core/Hash.h"
#include "src/core/Require.h"
#include "src/core/ThreadPool.h"

namespace arm_like {
namespace {

/// A program takes about a megabyte, so only the latest of those that nothing uses are kept: a few of those that were
/// needed once, as each size of a changing input is, and more of those that have been needed again.
constexpr size_t once_needed_kept = 4, often_needed_kept = 128;
/// How many programs are remembered after they were freed.
constexpr size_t freed_remembered = 1024;

bool has_ended(const std::shared_future<cl::Program> &build) {
    return build.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

/// The cause may have passed, as a lack of memory does.
bool has_failed(const std::shared_future<cl::Program> &build) try {
    if (has_ended(build)) build.get();
    return false;
} catch (const std::exception &) {
    return true;
}

}  // namespace

struct CLCompileContext::Shared {
    struct Entry {
        std::shared_ptr<const CLProgram::Build> build;
        uint64_t last_request = 0;
        bool needed_again = false;
    };

    void free_unused() {
        std::map<uint64_t, decltype(programs)::iterator, std::greater<>> newest_first;
        for (auto entry = programs.begin(); entry != programs.end(); ++entry)
            if (entry->second.build.use_count() == 1) newest_first[entry->second.last_request] = entry;
        size_t once = 0, often = 0;
        for (const auto &[request, entry] : newest_first) {
            if (entry->second.needed_again ? ++often <= often_needed_kept : ++once <= once_needed_kept) continue;
            freed.push_back(stable_hash(entry->first));
            programs.erase(entry);
        }
        while (freed.size() > freed_remembered) freed.pop_front();
    }

    cl::Context context;
    cl::Device device;
    Observer observer;
    std::mutex mutex;
    std::map<std::string, Entry> programs;
    std::deque<uint64_t> freed;  ///< Hashes of their keys
    uint64_t requests = 0;
    size_t builds = 0;
};

uint64_t CLProgram::hash() const { return valid() ? stable_hash(_sizes, _build->options_hash) : 0; }

CLCompileContext::CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceFacts &facts,
                                   Observer observer)
    : _shared(new Shared{context, device, std::move(observer)}), _facts(std::make_shared<DeviceFacts>(facts)) {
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

const CLCompileContext::Observer &CLCompileContext::observer() const { return shared().observer; }

CLCompileContext CLCompileContext::with_max_work_group(size_t size) const {
    DeviceFacts narrower = facts();
    narrower.max_work_group = std::min(narrower.max_work_group, size);
    CLCompileContext copy = *this;
    copy._facts = std::make_shared<DeviceFacts>(std::move(narrower));
    return copy;
}

CLCompileContext CLCompileContext::linked() const {
    const auto within = std::make_shared<DeviceFacts>(facts());
    within->is_linked = true;
    CLCompileContext copy = *this;
    copy._facts = within;
    return copy;
}

CLProgram CLCompileContext::program(const std::string &file, const CLBuildOptions &options) const {
    if (RunTimeSizes *sizes = RunTimeSizes::current()) return sizes->program(*this, file, options);
    CLProgram program = unstarted_program(file, options);
    start(program);
    return program;
}

CLProgram CLCompileContext::unstarted_program(const std::string &file, const CLBuildOptions &options) const {
    Shared &state = shared();
    const std::scoped_lock lock(state.mutex);
    const std::string defines = options.text(), key = file + '\n' + defines;
    Shared::Entry &entry = state.programs[key];
    entry.last_request = ++state.requests;
    CLProgram program;
    program._build = entry.build;
    if (program.valid() && !has_failed(entry.build->result)) return program;

    const auto source = [file, options, facts = _facts] { return program_source(file, options, *facts); };
    const auto build = [context = state.context, device = state.device, source, dry = bool(state.observer)] {
        return dry ? cl::Program() : build_program(context, device, source());
    };
    // Whoever waits first builds: a thread of the pool, or one that needs the program before its turn has come.
    program._build = entry.build = std::shared_ptr<const CLProgram::Build>(new CLProgram::Build{
        state.device, _facts->int64, file, stable_hash(defines), source, std::async(std::launch::deferred, build)});
    ++state.builds;
    entry.needed_again |= std::ranges::count(state.freed, stable_hash(key)) > 0;
    state.free_unused();
    return program;
}

void CLCompileContext::start(const CLProgram &program) const {
    if (_facts->name.starts_with("Oclgrind")) return;  // It crashes if two threads call it at once.
    if (program._build->is_started.exchange(true)) return;
    // exit() destroys the calling thread's objects before any static ones. So the builds in flight end before the
    // driver's compiler is torn down, which neither a static pool nor atexit() can ensure.
    thread_local ThreadPool builders;
    builders.submit([wanted = std::weak_ptr(program._build)] {
        if (const auto held = wanted.lock()) held->result.wait();
    });
}

void CLCompileContext::wait_for_builds() const {
    std::unique_lock lock(shared().mutex);
    const auto programs = shared().programs;
    lock.unlock();
    for (const auto &[key, entry] : programs) entry.build->result.wait();
}

CLCompileContext::Progress CLCompileContext::progress() const {
    const std::scoped_lock lock(shared().mutex);
    const auto is_building = [](const auto &entry) { return !has_ended(entry.second.build->result); };
    return {shared().builds, shared().builds - std::ranges::count_if(shared().programs, is_building)};
}

size_t CLCompileContext::num_programs() const {
    const std::scoped_lock lock(shared().mutex);
    return shared().programs.size();
}

}  // namespace arm_like
