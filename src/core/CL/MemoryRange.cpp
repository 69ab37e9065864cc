#include "arm_like/core/CL/MemoryRange.h"

namespace arm_like {

MemoryRange::MemoryRange(const cl::Buffer &buffer, const TensorInfo &info)
    : buffer_start(reinterpret_cast<intptr_t>(buffer.getInfo<CL_MEM_HOST_PTR>())) {
    if (buffer_start == 0) {
        clGetMemObjectInfo(buffer(), CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), static_cast<void *>(&root), nullptr);
        if (root)
            buffer_start = int64_t(buffer.getInfo<CL_MEM_OFFSET>());
        else
            root = buffer();
    }
    begin = buffer_start + int64_t(info.offset_first_element_in_bytes());
    end = begin + int64_t(info.element_size());
    for (size_t d = 0; d < MAX_DIMS; ++d) end += int64_t((info.dimension(d) - 1) * info.strides_in_bytes()[d]);
}

}  // namespace arm_like
