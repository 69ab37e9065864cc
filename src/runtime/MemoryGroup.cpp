#include "arm_like/runtime/MemoryGroup.h"

#include "src/runtime/Allocate.h"

namespace arm_like {

void MemoryGroup::manage(CLTensor *tensor) {
    require(tensor != nullptr, "the tensor to manage is null");
    if (!_enabled) return;
    require(!tensor->allocator()->_instead_of_allocating, "the tensor is managed already");
    const auto vacant = std::ranges::find_if(_blobs, [](const auto &blob) { return !blob->occupied; });
    const std::shared_ptr<Blob> blob = vacant != _blobs.end() ? *vacant : _blobs.emplace_back(std::make_shared<Blob>());
    blob->tenants.push_back(tensor);
    blob->occupied = blob->stale = true;
    tensor->allocator()->_instead_of_allocating = [blob] { blob->occupied = false; };
}

void MemoryGroup::acquire() {
    for (const std::shared_ptr<Blob> &blob : _blobs) {
        require(!blob->occupied, "a managed tensor is still open: call allocate() on it after its last reader");
        if (!blob->stale) continue;
        size_t bytes = 0;
        for (const CLTensor *tensor : blob->tenants) bytes = std::max(bytes, tensor->info()->total_size());
        const cl::Buffer buffer = allocate_buffer(CLScheduler::get().queue(), bytes);
        for (CLTensor *tensor : blob->tenants) tensor->allocator()->import_memory(buffer).throw_if_error();
        blob->stale = false;
    }
}

}  // namespace arm_like
