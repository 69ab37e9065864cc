#pragma once

#include <array>
#include <vector>

#include "arm_like/core/CL/OpenCL.h"
#include "arm_like/core/ITensorPack.h"

namespace arm_like {

/// Finds what can be wrong with the memory of a function's tensors, which may change between runs.
class MemoryCheck {
public:
    /// Throws unless the tensors are unmapped, in this context, within their buffers, and apart from each destination.
    /// The driver is asked only if something has changed since the last call.
    void operator()(const ITensorPack &tensors, const cl::Context &context, bool allows_in_place);

private:
    using Placing = std::array<uint64_t, 3>;

    std::vector<Placing> _checked;
};

}  // namespace arm_like
