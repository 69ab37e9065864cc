#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "arm_like/core/CL/CLBuildOptions.h"
#include "arm_like/core/CL/CLProgram.h"
#include "arm_like/core/CL/DeviceFacts.h"

namespace arm_like {

/// A launch that a dry run would have made.
struct DryLaunch {
    CLProgram program;
    std::string function;
    std::array<size_t, 3> global, local;
};

/// Builds the embedded OpenCL C for one device. Copies share their programs, and any thread may use one.
class CLCompileContext {
public:
    /// Is told of the launches of a dry run.
    using Observer = std::function<void(const DryLaunch &)>;

    /// Has no device, and every use of it throws.
    CLCompileContext() = default;
    /// Asks the device for its facts. The first time that a device and driver are met, also runs a few small layers
    /// with known answers, and throws an Error that names the device if no build of the kernels gets them right.
    CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceOptions &options = {});
    /// Chooses kernels as if the device had these facts, and checks nothing. An observer makes it a *dry run*, in which
    /// nothing is built or launched, so the facts may be those of any GPU. The device then only holds the tensors.
    CLCompileContext(const cl::Context &context, const cl::Device &device, const DeviceFacts &facts,
                     Observer observer = {});

    const cl::Context &context() const;
    const cl::Device &get_device() const;
    const DeviceFacts &facts() const;
    /// Null unless this is for a dry run.
    const Observer &observer() const;
    bool is_initialised() const { return _shared != nullptr; }
    /// Shares this one's programs, but chooses kernels with work-groups of at most this size.
    CLCompileContext with_max_work_group(size_t size) const;
    /// The same, for kernels that will run in a megakernel; see DeviceFacts::is_linked.
    CLCompileContext linked() const;

    /// Starts to build an embedded program, such as "conv/tiled.cl", unless the context holds it with these options.
    /// Programs build in parallel. Asking for one that has failed builds it again.
    CLProgram program(const std::string &file, const CLBuildOptions &options) const;
    /// Waits until every program that the context holds is built or has failed.
    void wait_for_builds() const;
    /// How many it holds: those in use, and a bounded number of others.
    size_t num_programs() const;

    /// Counts of builds, from source or from the cache on disk, since the context was made.
    struct Progress {
        size_t requested, finished;
    };
    /// Any thread may ask, as one that draws a progress bar does.
    Progress progress() const;

private:
    friend class RunTimeSizes;
    struct Shared;
    Shared &shared() const;
    /// The two halves of program(). The thread that starts a build must outlive it.
    CLProgram unstarted_program(const std::string &file, const CLBuildOptions &options) const;
    void start(const CLProgram &program) const;

    std::shared_ptr<Shared> _shared;
    std::shared_ptr<const DeviceFacts> _facts;
};

}  // namespace arm_like
