#pragma once

#include "arm_like/core/CL/OpenCL.h"
#include "arm_like/core/TensorInfo.h"

namespace arm_like {

/// Where a tensor lies, whatever handle leads to it: sub-buffers, and buffers over the host's memory, may share bytes.
struct MemoryRange {
    MemoryRange(const cl::Buffer &buffer, const TensorInfo &info);

    bool intersects(const MemoryRange &other) const {
        return root == other.root && begin < other.end && other.begin < end;
    }

    cl_mem root = nullptr;  ///< The buffer that is no part of another; null for the host's memory
    int64_t buffer_start;   ///< Of the tensor's own buffer, in bytes from the start of the root
    int64_t begin, end;     ///< The same from its first element to just past its last
};

}  // namespace arm_like
