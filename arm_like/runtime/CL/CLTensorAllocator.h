#pragma once

#include <memory>

#include "arm_like/core/CL/OpenCL.h"
#include "arm_like/core/TensorInfo.h"

namespace arm_like {

/// The description and the memory of a CLTensor.
class CLTensorAllocator {
public:
    CLTensorAllocator() = default;
    CLTensorAllocator(CLTensorAllocator &&other) noexcept { *this = std::move(other); }
    CLTensorAllocator &operator=(CLTensorAllocator &&other) noexcept;
    ~CLTensorAllocator() { free(); }

    /// Sets the description. Memory that the tensor has must be large enough for it.
    void init(const TensorInfo &info, size_t alignment = 0);
    /// Allocates `info().total_size()` bytes in the current scheduler's context, before or after `configure`. A tensor
    /// that has enough memory keeps it, and one that a MemoryGroup manages gets it from the group. Where the device
    /// shares the host's memory, mapping the tensor copies nothing.
    void allocate();
    /// Uses the caller's buffer, which must belong to the current scheduler's context and hold at least
    /// `info().total_size()` bytes. If it lies over the host's memory, that must be aligned to 16 bytes.
    Status import_memory(const cl::Buffer &buffer);
    /// Lets go of the memory. Work that is already enqueued keeps it until it ends.
    void free();

    /// @name What CLTensor's functions of similar names give
    /// @{
    TensorInfo &info() { return _info; }
    const TensorInfo &info() const { return _info; }
    const cl::Buffer &cl_data() const { return _buffer; }
    uint8_t *data() const { return _mapping; }
    uint64_t memory_stamp() const { return _stamp; }
    /// @}

    /// Maps may nest, as those of two sub-tensors do: the last unmap hands the buffer back.
    uint8_t *map(cl::CommandQueue &queue, bool blocking);
    void unmap(cl::CommandQueue &queue);

private:
    friend class MemoryGroup;

    /// A tensor's place in a MemoryGroup, which ends with the tensor or when it is managed again.
    struct Tenancy {
        CLTensorAllocator *tenant;
        bool is_open = true;  ///< Until allocate()
    };

    void replace_memory(cl::Buffer buffer);

    TensorInfo _info;
    cl::Buffer _buffer;
    uint64_t _stamp = 0;
    uint8_t *_mapping = nullptr;
    int _maps = 0;
    cl::CommandQueue _mapped_by;
    std::shared_ptr<Tenancy> _tenancy;
};

}  // namespace arm_like
