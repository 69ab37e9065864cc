#pragma once

#include <vector>

#include "arm_like/core/CL/OpenCL.h"
#include "arm_like/core/ITensorPack.h"

namespace arm_like {

/// Finds what can be wrong with the memory of a function's tensors, which may change between runs.
class MemoryCheck {
public:
    /// Throws unless the tensors are unmapped, in this context, within their buffers, and apart from each destination.
    /// The driver is asked only if something has changed since the last call. Returns a stamp from that time.
    uint64_t operator()(const ITensorPack &tensors, const cl::Context &context, bool allows_in_place);

private:
    std::vector<std::pair<uint64_t, TensorInfo>> _checked;  ///< Each tensor's memory stamp and description
    uint64_t _stamp = 0;
};

}  // namespace arm_like
