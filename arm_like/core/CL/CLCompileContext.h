#pragma once

#include <future>
#include <memory>
#include <string>

#include "arm_like/core/CL/CLBuildOptions.h"
#include "arm_like/core/CL/DeviceFacts.h"
#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// Builds the embedded OpenCL C for one device. Copies share their programs, and any thread may use one.
class CLCompileContext {
public:
    /// Has no device, and every use of it throws.
    CLCompileContext() = default;
    /// Asks the device for its facts.
    CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceOptions &options = {});
    /// Chooses kernels as if the device had these facts.
    CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceFacts &facts);

    const cl::Context &context() const;
    const cl::Device &get_device() const;
    const DeviceFacts &facts() const;
    bool is_initialised() const { return _shared != nullptr; }

    /// Starts to build an embedded program, such as "conv/tiled.cl", unless it was built with these options before.
    /// Programs build in parallel. A failure is thrown, with the compiler's log, by the result's `get()`,
    /// and asking for that program again builds it again.
    std::shared_future<cl::Program> program(const std::string &file, const CLBuildOptions &options) const;
    /// Waits until every program that was asked for is built or has failed.
    void wait_for_builds() const;
    /// How many different programs were asked for.
    size_t num_programs() const;

private:
    struct Shared;
    Shared &shared() const;

    std::shared_ptr<Shared> _shared;
};

}  // namespace arm_like
