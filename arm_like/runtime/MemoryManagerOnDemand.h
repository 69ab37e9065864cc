#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// @name Accepted by MemoryManagerOnDemand, which needs no settings
/// @{
class BlobLifetimeManager {};
class PoolManager {};
class CLBufferAllocator {};
/// @}

/// Workspace that functions share. Work in one queue runs in order, so one buffer serves every function of that
/// queue; it is as large as the largest need. Any thread may use the manager.
class MemoryManagerOnDemand {
public:
    MemoryManagerOnDemand() = default;
    MemoryManagerOnDemand(const std::shared_ptr<BlobLifetimeManager> &, const std::shared_ptr<PoolManager> &) {}

    /// Allocates the workspace of the current scheduler's queue now, instead of when a function is prepared.
    void populate(CLBufferAllocator &allocator, size_t num_pools);
    /// Frees the workspace. It is allocated again when a function needs it.
    void clear();
    /// The device memory that the manager holds.
    size_t allocated_bytes() const;

    /// @name For functions
    /// @{
    /// Declares that some function needs this many bytes of its `index`-th workspace buffer.
    void reserve(const cl::CommandQueue &queue, size_t index, size_t bytes);
    /// That buffer, allocated or grown if need be.
    cl::Buffer buffer(const cl::CommandQueue &queue, size_t index);
    /// Held while a function enqueues, so that no other thread's kernels come between its own.
    std::unique_lock<std::recursive_mutex> lock() const { return std::unique_lock(_mutex); }
    /// @}

private:
    struct Blob {
        size_t wanted = 0, allocated = 0;
        cl::Buffer buffer;
    };

    mutable std::recursive_mutex _mutex;
    std::map<std::pair<cl_command_queue, size_t>, Blob> _blobs;
    std::vector<cl::CommandQueue> _queues;  ///< Retained, so that no other queue can take a key's address
};

using IMemoryManager = MemoryManagerOnDemand;

}  // namespace arm_like
