#pragma once

#include <span>

#include "arm_like/core/CL/CLLaunch.h"

namespace arm_like {

/// Launches that the driver has recorded, through cl_khr_command_buffer.
class CommandBuffer {
public:
    /// Whether the device has a revision of the extension from 0.9.0 to 0.9.8, which agree in what is used here.
    static bool is_supported(const cl::Device &device);

    /// Records launches in order, for this queue. Throws if the driver refuses.
    CommandBuffer(const cl::CommandQueue &queue, std::span<const CLLaunch> launches);

    /// Runs them all in that queue, or returns false and runs none.
    bool enqueue() const { return _enqueue(0, nullptr, _handle.get(), 0, nullptr, nullptr) == CL_SUCCESS; }

private:
    std::vector<std::shared_ptr<CLLaunch::Kernel>> _kernels;
    std::unique_ptr<void, cl_int(CL_API_CALL *)(void *)> _handle{nullptr, nullptr};
    cl_int(CL_API_CALL *_enqueue)(cl_uint, cl_command_queue *, void *, cl_uint, const cl_event *, cl_event *) = nullptr;
};

}  // namespace arm_like
