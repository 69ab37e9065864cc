#pragma once

#include "arm_like/core/CL/ICLTensor.h"
#include "arm_like/runtime/CL/CLScheduler.h"
#include "arm_like/runtime/CL/CLTensorAllocator.h"

namespace arm_like {

/// A tensor that owns, or shares with the caller, an OpenCL buffer.
class CLTensor : public ICLTensor {
public:
    CLTensor() = default;
    /// A tensor that is described and allocated at once.
    explicit CLTensor(const TensorInfo &info) {
        _allocator.init(info);
        _allocator.allocate();
    }

    /// Describes the tensor and gives it memory.
    CLTensorAllocator *allocator() { return &_allocator; }
    TensorInfo *info() const override { return &_allocator.info(); }
    const cl::Buffer &cl_buffer() const override { return _allocator.cl_data(); }
    uint8_t *buffer() const override { return _allocator.data(); }
    uint64_t memory_stamp() const override { return _allocator.memory_stamp(); }

    void map(cl::CommandQueue &queue, bool blocking = true) override { _allocator.map(queue, blocking); }
    void unmap(cl::CommandQueue &queue) override { _allocator.unmap(queue); }
    /// @name In the current scheduler's queue
    /// @{
    void map(bool blocking = true) { map(CLScheduler::get().queue(), blocking); }
    void unmap() { unmap(CLScheduler::get().queue()); }
    /// @}

private:
    mutable CLTensorAllocator _allocator;
};

}  // namespace arm_like
