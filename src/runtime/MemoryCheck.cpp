#include "src/runtime/MemoryCheck.h"

#include "arm_like/core/CL/ICLTensor.h"
#include "arm_like/core/CL/MemoryRange.h"
#include "src/core/Overlap.h"
#include "src/core/Require.h"

namespace arm_like {
namespace {

/// A tensor with memory.
struct Located : MemoryRange {
    const TensorInfo &info;
    bool is_written;
    cl_mem buffer;
};

bool holds_the_same_elements(const Located &first, const Located &second) {
    const TensorInfo &a = first.info, &b = second.info;
    if (first.buffer != second.buffer || a.offset_first_element_in_bytes() != b.offset_first_element_in_bytes() ||
        a.tensor_shape() != b.tensor_shape() || a.element_size() != b.element_size())
        return false;
    for (size_t d = 0; d < MAX_DIMS; ++d)
        if (a.dimension(d) > 1 && a.strides_in_bytes()[d] != b.strides_in_bytes()[d]) return false;
    return true;
}

void require_apart(const Located &dst, const Located &other, bool allows_in_place) {
    if (!dst.intersects(other) || !overlap(dst.info, other.info, other.buffer_start - dst.buffer_start)) return;
    require(allows_in_place, "the destination {} shares its memory with {}, but this layer cannot work in place",
            dst.info.describe(), other.info.describe());
    require(holds_the_same_elements(dst, other),
            "the destination {} shares its memory with {}, whose elements lie elsewhere", dst.info.describe(),
            other.info.describe());
}

void check_placing(const ITensorPack &tensors, const cl::Context &context, bool allows_in_place) {
    std::vector<Located> all;
    all.reserve(tensors.size());
    for (const ITensorPack::PackElement &element : tensors) {
        const cl::Buffer &buffer = static_cast<const ICLTensor *>(element.ctensor)->cl_buffer();
        if (!buffer()) continue;  // Weights may be freed once they are packed.
        const TensorInfo &info = *element.ctensor->info();
        if (element.ctensor->buffer())
            throw Error(fmt::format("tensor {} is mapped: call unmap() before a function runs on it", info.describe()));
        if (buffer.getInfo<CL_MEM_CONTEXT>() != context)
            throw Error(fmt::format("tensor {} belongs to another context than the function", info.describe()));
        if (buffer.getInfo<CL_MEM_SIZE>() < info.total_size())
            throw Error(fmt::format("tensor {} was enlarged after it was allocated", info.describe()));
        const bool written = is_destination_role(element.id);
        if (buffer.getInfo<CL_MEM_FLAGS>() & (written ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY))
            throw Error(fmt::format("tensor {} is in a buffer that kernels may not {}", info.describe(),
                                    written ? "write" : "read"));
        all.push_back({MemoryRange(buffer, info), info, written, buffer()});
    }
    for (const Located &dst : all) {
        if (!dst.is_written) continue;
        if (overlaps_itself(dst.info))
            throw Error(
                fmt::format("the strides of the destination {} put two elements in one place", dst.info.describe()));
        for (const Located &other : all)
            if (&other != &dst) require_apart(dst, other, allows_in_place);
    }
}

}  // namespace

uint64_t MemoryCheck::operator()(const ITensorPack &tensors, const cl::Context &context, bool allows_in_place) {
    const auto is_as_checked = [](const ITensorPack::PackElement &element, const auto &checked) {
        const ITensor &tensor = *element.ctensor;
        return !tensor.buffer() && tensor.memory_stamp() == checked.first && *tensor.info() == checked.second;
    };
    if (std::ranges::equal(tensors, _checked, is_as_checked)) return _stamp;
    check_placing(tensors, context, allows_in_place);
    _checked.clear();
    _checked.reserve(tensors.size());
    for (const ITensorPack::PackElement &element : tensors)
        _checked.emplace_back(element.ctensor->memory_stamp(), *element.ctensor->info());
    return _stamp = new_memory_stamp();
}

}  // namespace arm_like
