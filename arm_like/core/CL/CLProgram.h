#pragma once

#include <future>
#include <memory>

#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// A program that may still be building. Its compile context keeps it for as long as a copy of this lives.
class CLProgram {
public:
    /// Whether there is a program.
    bool valid() const { return _build != nullptr; }
    /// Waits for the build. A failure is thrown, with the compiler's log.
    const cl::Program &get() const { return _build->get(); }
    /// The device that it is built for.
    const cl::Device &device() const { return _device; }

private:
    friend class CLCompileContext;

    std::shared_ptr<const std::shared_future<cl::Program>> _build;
    cl::Device _device;
};

}  // namespace arm_like
