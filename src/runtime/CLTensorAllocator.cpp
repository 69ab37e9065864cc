#include "arm_like/runtime/CL/CLTensorAllocator.h"

#include "arm_like/runtime/CL/CLScheduler.h"
#include "src/core/CL/WriteWatch.h"
#include "src/core/Checks.h"
#include "src/runtime/Allocate.h"

namespace arm_like {

CLTensorAllocator &CLTensorAllocator::operator=(CLTensorAllocator &&other) noexcept {
    std::swap(_info, other._info);
    std::swap(_buffer, other._buffer);
    std::swap(_stamp, other._stamp);
    std::swap(_mapping, other._mapping);
    std::swap(_maps, other._maps);
    std::swap(_mapped_by, other._mapped_by);
    std::swap(_tenancy, other._tenancy);
    for (CLTensorAllocator *moved : {this, &other})
        if (moved->_tenancy) moved->_tenancy->tenant = moved;
    return *this;
}

void CLTensorAllocator::init(const TensorInfo &info, size_t /*alignment*/) {
    if (_buffer()) require_room(_buffer, info);
    _info = info;
}

void CLTensorAllocator::allocate() {
    require_tensor(&_info, "the tensor to allocate");
    if (_tenancy && _tenancy->is_open) {
        _tenancy->is_open = false;
    } else if (!_buffer() || _buffer.getInfo<CL_MEM_SIZE>() < _info.total_size()) {
        const DeviceFacts &facts = CLScheduler::get().facts();
        require(facts.profile.empty() || _info.total_size() <= facts.max_allocation,
                "allocating {} bytes, where the largest buffer is {} under profile {}", _info.total_size(),
                facts.max_allocation, facts.profile);
        CLScheduler &scheduler = CLScheduler::get();
        const bool unified = scheduler.compile_context().get_device().getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>();
        replace_memory(allocate_buffer(scheduler.queue(), _info.total_size(), unified ? CL_MEM_ALLOC_HOST_PTR : 0));
    }
}

Status CLTensorAllocator::import_memory(const cl::Buffer &buffer) {
    return Status::of([&] {
        require(buffer() != nullptr, "the buffer to import is null");
        require_room(buffer, require_tensor(&_info, "the tensor to import into"));
        require(buffer.getInfo<CL_MEM_CONTEXT>() == CLScheduler::get().context(),
                "the buffer belongs to another context than the scheduler's");
        require(reinterpret_cast<uintptr_t>(buffer.getInfo<CL_MEM_HOST_PTR>()) % 16 == 0,
                "the buffer's host memory is not aligned to 16 bytes");
        replace_memory(buffer);
    });
}

void CLTensorAllocator::free() { replace_memory({}); }

void CLTensorAllocator::replace_memory(cl::Buffer buffer) {
    if (_mapping) _mapped_by.enqueueUnmapMemObject(_buffer, _mapping);
    _mapping = nullptr;
    _maps = 0;
    _buffer = std::move(buffer);
    _stamp = new_memory_stamp();
}

uint8_t *CLTensorAllocator::map(cl::CommandQueue &queue, bool blocking) {
    if (!_mapping) {
        require_reachable(_buffer, _info, queue);
        cl_int code = CL_SUCCESS;
        _mapping = static_cast<uint8_t *>(queue.enqueueMapBuffer(_buffer, blocking, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                                 _info.total_size(), nullptr, nullptr, &code));
        check_cl(code, "mapping a tensor");
        _mapped_by = queue;
    } else if (blocking) {
        check_cl(_mapped_by.finish(), "waiting for a tensor to be mapped");  // The first map may not have waited.
    }
    ++_maps;
    return _mapping;
}

void CLTensorAllocator::unmap(cl::CommandQueue &queue) {
    require(_mapping != nullptr, "the tensor is not mapped");
    WriteWatch::report({_buffer, _info});
    if (--_maps == 0)
        check_cl(queue.enqueueUnmapMemObject(_buffer, std::exchange(_mapping, nullptr)), "unmapping a tensor");
}

}  // namespace arm_like
