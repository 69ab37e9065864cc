#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "src/core/CL/CompilerProcess.h"

namespace arm_like {

/// Compiles in parallel with a driver that builds only one program at a time in each process, as NVIDIA's does.
///
/// A few programs are built right here. When more pile up, they go to compiler processes. The machine code comes
/// back through the driver's own disk cache, so loading such a binary takes a millisecond. Whatever goes wrong with a
/// process, the program is built here instead.
class CompilerFarm {
public:
    CompilerFarm(cl::Device device, size_t max_processes) : _device(std::move(device)), _max_processes(max_processes) {}
    /// This process's farm for a device. ARM_LIKE_COMPILER_PROCESSES sets its size, else cores and device memory do.
    static CompilerFarm &of(const cl::Device &device);

    /// As compile_source, and from any thread.
    cl::Program compile(const cl::Context &context, const std::string &source);

private:
    /// Waits for a process. Returns null if the caller should build the program itself.
    std::unique_ptr<CompilerProcess> hire();
    /// Waits for a new process, with the lock released. False if none may start.
    bool start_process(std::unique_lock<std::mutex> &lock);
    /// Needs the lock.
    void take_back(std::unique_ptr<CompilerProcess> process, bool answered);

    cl::Device _device;
    std::mutex _mutex;
    std::condition_variable _changed;
    std::vector<std::unique_ptr<CompilerProcess>> _idle;
    size_t _max_processes, _starting = 0, _hired = 0, _building_here = 0, _failures_in_a_row = 0;
};

}  // namespace arm_like
