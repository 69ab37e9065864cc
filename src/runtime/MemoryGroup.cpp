#include "arm_like/runtime/MemoryGroup.h"

#include "src/runtime/Allocate.h"

namespace arm_like {

bool MemoryGroup::Blob::is_occupied() const {
    const auto last = tenancies.empty() ? nullptr : tenancies.back().lock();
    return last && last->is_open;
}

void MemoryGroup::manage(CLTensor *tensor) {
    require(tensor != nullptr, "the tensor to manage is null");
    if (!_enabled) return;
    auto &tenancy = tensor->allocator()->_tenancy;
    require(!tenancy || !tenancy->is_open, "the tensor is managed already");
    tenancy = std::make_shared<CLTensorAllocator::Tenancy>(CLTensorAllocator::Tenancy{tensor->allocator()});

    const auto vacant = std::ranges::find_if_not(_blobs, &Blob::is_occupied);
    Blob &blob = vacant != _blobs.end() ? *vacant : _blobs.emplace_back();
    std::erase_if(blob.tenancies, [](const auto &earlier) { return earlier.expired(); });
    blob.tenancies.push_back(tenancy);
    blob.stale = true;
}

void MemoryGroup::acquire() {
    for (Blob &blob : _blobs) {
        require(!blob.is_occupied(), "a managed tensor is still open: call allocate() on it after its last reader");
        if (!blob.stale) continue;
        std::vector<CLTensorAllocator *> tenants;
        size_t bytes = 0;
        for (const auto &entry : blob.tenancies)
            if (const auto tenancy = entry.lock())
                bytes = std::max(bytes, tenants.emplace_back(tenancy->tenant)->info().total_size());
        const cl::Buffer buffer = bytes > 0 ? allocate_buffer(CLScheduler::get().queue(), bytes) : cl::Buffer();
        for (CLTensorAllocator *tenant : tenants) tenant->import_memory(buffer).throw_if_error();
        blob.stale = false;
    }
}

}  // namespace arm_like
