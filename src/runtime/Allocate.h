#pragma once

#include "arm_like/core/CL/OpenCL.h"
#include "arm_like/core/TensorInfo.h"
#include "src/core/Require.h"

namespace arm_like {

inline void require_room(const cl::Buffer &buffer, const TensorInfo &info) {
    const size_t bytes = buffer.getInfo<CL_MEM_SIZE>();
    require(bytes >= info.total_size(), "the buffer has {} bytes, but {} needs {}", bytes, info.describe(),
            info.total_size());
}

/// Throws unless the host can get at a tensor in this buffer through the queue.
inline void require_reachable(const cl::Buffer &buffer, const TensorInfo &info, const cl::CommandQueue &queue) {
    require(buffer() != nullptr, "the tensor has no memory: allocate it first");
    require_room(buffer, info);
    require(buffer.getInfo<CL_MEM_CONTEXT>() == queue.getInfo<CL_QUEUE_CONTEXT>(),
            "the tensor belongs to another context than the queue");
}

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
