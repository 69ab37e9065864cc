#include "arm_like/core/CL/CLCompileContext.h"

#include <map>
#include <mutex>

#include "arm_like/core/CL/CLDevice.h"
#include "src/core/CL/ProgramBuilder.h"
#include "src/core/CL/ProgramSource.h"
#include "src/core/Require.h"
#include "src/core/ThreadPool.h"

namespace arm_like {

struct CLCompileContext::Shared {
    cl::Context context;
    cl::Device device;
    DeviceFacts facts;
    std::mutex mutex;
    std::map<std::string, std::shared_future<cl::Program>> programs;
    ThreadPool builders;
};

CLCompileContext::CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceOptions &options)
    : CLCompileContext(context, device, query_facts(device, options)) {}

CLCompileContext::CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceFacts &facts)
    : _shared(new Shared{context, device, facts}) {}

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
    if (!program.valid()) {
        program = state.builders.submit([&state, file, options] {
            return build_program(state.context, state.device, program_source(file, options, state.facts));
        });
    }
    return program;
}

size_t CLCompileContext::num_programs() const {
    const std::scoped_lock lock(shared().mutex);
    return shared().programs.size();
}

}  // namespace arm_like
