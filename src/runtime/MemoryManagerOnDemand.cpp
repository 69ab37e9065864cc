#include "arm_like/runtime/MemoryManagerOnDemand.h"

#include "arm_like/runtime/CL/CLScheduler.h"
#include "src/runtime/WorkspacePool.h"

namespace arm_like {

template <typename Visit>
void MemoryManagerOnDemand::for_each_blob(const Visit &visit) const {
    const std::scoped_lock lock(_mutex);
    for (const std::weak_ptr<WorkspacePool> &entry : _pools)
        if (const std::shared_ptr<WorkspacePool> live = entry.lock()) {
            const std::scoped_lock turn(live->network_mutex, live->mutex);
            for (auto *blobs : {&live->blobs, &live->arenas})
                for (WorkspaceBlob &blob : *blobs) visit(blob, live->queue);
        }
}

void MemoryManagerOnDemand::populate(CLBufferAllocator & /*allocator*/, size_t /*num_pools*/) {
    for_each_blob([](WorkspaceBlob &blob, const cl::CommandQueue &queue) {
        if (queue == CLScheduler::get().queue()) blob.provide(queue, blob.wanted);
    });
}

void MemoryManagerOnDemand::clear() {
    for_each_blob([](WorkspaceBlob &blob, const cl::CommandQueue &) { blob.release(); });
}

size_t MemoryManagerOnDemand::allocated_bytes() const {
    size_t bytes = 0;
    for_each_blob([&](const WorkspaceBlob &blob, const cl::CommandQueue &) { bytes += blob.allocated; });
    return bytes;
}

std::shared_ptr<WorkspacePool> MemoryManagerOnDemand::pool(const cl::CommandQueue &queue) {
    const std::scoped_lock lock(_mutex);
    std::erase_if(_pools, [](const std::weak_ptr<WorkspacePool> &entry) { return entry.expired(); });
    for (const std::weak_ptr<WorkspacePool> &entry : _pools)
        if (std::shared_ptr<WorkspacePool> live = entry.lock(); live && live->queue == queue) return live;
    auto fresh = std::make_shared<WorkspacePool>(queue);
    _pools.push_back(fresh);
    return fresh;
}

}  // namespace arm_like
