#pragma once

#include "arm_like/core/CL/OpenCL.h"
#include "arm_like/core/ITensor.h"

namespace arm_like {

/// A tensor in an OpenCL buffer.
class ICLTensor : public ITensor {
public:
    /// The buffer; a null one until the tensor has memory.
    virtual const cl::Buffer &cl_buffer() const = 0;

    /// Makes the buffer readable and writable through buffer(), after the work already in the queue.
    virtual void map(cl::CommandQueue &queue, bool blocking = true) = 0;
    /// Hands the buffer back to the device. Do this before a function runs on it.
    virtual void unmap(cl::CommandQueue &queue) = 0;
};

}  // namespace arm_like
