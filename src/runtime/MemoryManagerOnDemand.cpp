#include "arm_like/runtime/MemoryManagerOnDemand.h"

#include "arm_like/runtime/CL/CLScheduler.h"
#include "src/runtime/Allocate.h"

namespace arm_like {

void MemoryManagerOnDemand::populate(CLBufferAllocator & /*allocator*/, size_t /*num_pools*/) {
    const auto held = lock();
    const cl::CommandQueue &queue = CLScheduler::get().queue();
    for (const auto &[key, blob] : _blobs)
        if (key.first == queue()) buffer(queue, key.second);
}

void MemoryManagerOnDemand::clear() {
    const auto held = lock();
    for (auto &[key, blob] : _blobs) blob = {.wanted = blob.wanted};
}

size_t MemoryManagerOnDemand::allocated_bytes() const {
    const auto held = lock();
    size_t bytes = 0;
    for (const auto &[key, blob] : _blobs) bytes += blob.allocated;
    return bytes;
}

void MemoryManagerOnDemand::reserve(const cl::CommandQueue &queue, size_t index, size_t bytes) {
    const auto held = lock();
    if (std::ranges::find(_queues, queue) == _queues.end()) _queues.push_back(queue);
    size_t &wanted = _blobs[{queue(), index}].wanted;
    wanted = std::max(wanted, bytes);
}

cl::Buffer MemoryManagerOnDemand::buffer(const cl::CommandQueue &queue, size_t index) {
    const auto held = lock();
    Blob &blob = _blobs.at({queue(), index});
    if (blob.allocated < blob.wanted) {
        blob.buffer = allocate_buffer(queue, blob.wanted);
        blob.allocated = blob.wanted;
    }
    return blob.buffer;
}

}  // namespace arm_like
