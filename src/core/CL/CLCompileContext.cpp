#include "arm_like/core/CL/CLCompileContext.h"

#include <map>
#include <mutex>

#include "arm_like/core/CL/CLDevice.h"
#include "src/core/CL/ProgramBuilder.h"
#include "src/core/CL/ProgramSource.h"
#include "src/core/Require.h"
#include "src/core/ThreadPool.h"

namespace arm_like {
namespace {

/// The cause may have passed, as a lack of memory does.
bool has_failed(const std::shared_future<cl::Program> &program) try {
    if (program.wait_for(std::chrono::seconds(0)) == std::future_status::ready) program.get();
    return false;
} catch (const std::exception &) {
    return true;
}

}  // namespace

struct CLCompileContext::Shared {
    cl::Context context;
    cl::Device device;
    DeviceFacts facts;
    std::mutex mutex;
    std::map<std::string, std::shared_future<cl::Program>> programs;
};

CLCompileContext::CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceOptions &options)
    : CLCompileContext(context, device, query_facts(device, options)) {}

CLCompileContext::CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceFacts &facts)
    : _shared(new Shared{context, device, facts}) {
    require(context() != nullptr, "the OpenCL context is null");
}

CLCompileContext::Shared &CLCompileContext::shared() const {
    require(is_initialised(), "the compile context has no device: call CLScheduler::get().default_init() first");
    return *_shared;
}

const cl::Context &CLCompileContext::context() const { return shared().context; }

const cl::Device &CLCompileContext::get_device() const { return shared().device; }

const DeviceFacts &CLCompileContext::facts() const { return shared().facts; }

std::shared_future<cl::Program> CLCompileContext::program(const std::string &file,
                                                          const CLBuildOptions &options) const {
    Shared &state = shared();
    const std::scoped_lock lock(state.mutex);
    auto &program = state.programs[file + '\n' + options.text()];
    if (program.valid() && !has_failed(program)) return program;

    // Whoever waits first builds: a thread of the pool, or one that needs the program before its turn has come.
    program = std::async(std::launch::deferred,
                         [context = state.context, device = state.device, facts = state.facts, file, options] {
                             return build_program(context, device, program_source(file, options, facts));
                         });
    if (state.facts.name.starts_with("Oclgrind")) return program;  // It crashes if two threads call it at once.
    // exit() destroys the calling thread's objects before any static ones. So the builds in flight end before the
    // driver's compiler is torn down, which neither a static pool nor atexit() can ensure.
    thread_local ThreadPool builders;
    builders.submit([program, owner = std::weak_ptr(_shared)] {
        if (!owner.expired()) program.wait();
    });
    return program;
}

void CLCompileContext::wait_for_builds() const {
    std::unique_lock lock(shared().mutex);
    const auto programs = shared().programs;
    lock.unlock();
    for (const auto &[key, program] : programs) program.wait();
}

size_t CLCompileContext::num_programs() const {
    const std::scoped_lock lock(shared().mutex);
    return shared().programs.size();
}

}  // namespace arm_like
