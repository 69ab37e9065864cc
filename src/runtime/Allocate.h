#pragma once

#include "arm_like/core/CL/OpenCL.h"
#include "src/core/Require.h"

namespace arm_like {

/// A new buffer for the queue's device.
inline cl::Buffer allocate_buffer(const cl::CommandQueue &queue, size_t bytes) {
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, bytes, nullptr, &code);
    if (code != CL_SUCCESS)
        check_cl(code, fmt::format("allocating {} bytes, where the largest buffer is {}", bytes,
                                   queue.getInfo<CL_QUEUE_DEVICE>().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()));
    return buffer;
}

}  // namespace arm_like
