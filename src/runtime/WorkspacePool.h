#pragma once

#include <deque>
#include <mutex>

#include "arm_like/core/ITensor.h"
#include "src/runtime/Allocate.h"

namespace arm_like {

/// A buffer for workspace, which is allocated as late as possible and only grows.
struct WorkspaceBlob {
    size_t wanted = 0, allocated = 0;
    cl::Buffer buffer;
    uint64_t stamp = 0;

    /// Makes sure of `needed` bytes. If that takes a new buffer, it is as large as anyone has wanted, if that fits.
    void provide(const cl::CommandQueue &queue, size_t needed) {
        if (allocated >= needed) return;
        release();  // First, so that the device need not hold both
        if (wanted == needed || !Status::of([&] { allocate(queue, wanted); })) allocate(queue, needed);
    }
    void release() { *this = {.wanted = wanted}; }

private:
    void allocate(const cl::CommandQueue &queue, size_t bytes) {
        *this = {wanted, bytes, allocate_buffer(queue, bytes), new_memory_stamp()};
    }
};

/// The temporary workspace of the functions that share a memory manager and a queue.
struct WorkspacePool {
    explicit WorkspacePool(cl::CommandQueue its_queue) : queue(std::move(its_queue)) {}

    const cl::CommandQueue queue;
    /// Guards the blobs. A function holds it while it enqueues, so that no other thread's kernels come between its own.
    std::mutex mutex;
    std::deque<WorkspaceBlob> blobs;
    /// The same for the virtual tensors of networks. One holds it throughout a run, and takes it before `mutex`.
    std::mutex network_mutex;
    std::deque<WorkspaceBlob> arenas;
};

}  // namespace arm_like
