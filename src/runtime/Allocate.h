#pragma once

#include "arm_like/core/CL/OpenCL.h"
#include "src/core/Require.h"

namespace arm_like {

/// A new buffer for the queue's device.
inline cl::Buffer allocate_buffer(const cl::CommandQueue &queue, size_t bytes, cl_mem_flags flags = 0) {
    const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE | flags, bytes, nullptr, &code);
    // NVIDIA's driver accepts any size here, and fails only at the first use.
    if (bytes > device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()) code = CL_INVALID_BUFFER_SIZE;
    if (code != CL_SUCCESS)
        check_cl(code, fmt::format("allocating {} bytes, where the largest buffer is {}", bytes,
                                   device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()));
    return buffer;
}

}  // namespace arm_like
