#include "arm_like/runtime/CL/CLTransfer.h"

#include <climits>

#include "arm_like/runtime/CL/CLScheduler.h"
#include "src/core/CL/DriverCompiler.h"
#include "src/core/CL/WriteWatch.h"
#include "src/core/HostArrays.h"
#include "src/runtime/Allocate.h"

namespace arm_like {
namespace {

/// A tensor's sizes, and its strides in elements, in reading order.
struct Layout {
    explicit Layout(const TensorInfo &info) {
        require(info.element_size() > 0, "the tensor has no data type: it is {}", info.describe());
        for (size_t d = std::max<size_t>(info.num_dimensions(), 1); d-- > 0;) {
            shape.push_back(int64_t(info.dimension(d)));
            strides.push_back(int64_t(info.strides_in_bytes()[d] / info.element_size()));
        }
    }

    HostArray::Sizes shape, strides;
};

/// Whether the elements can move by plain reads and writes, which unlike a map copy them only one way.
bool is_one_block(const ICLTensor &tensor) { return tensor.info()->is_dense() && !tensor.buffer(); }

/// Calls `visit` with the host's address of a tensor's first element. ICLTensor::map() would count as a write to a
/// sub-tensor's whole parent, which may hold weights, so this maps only the tensor's own bytes.
template <typename Visit>
void while_mapped(ICLTensor &tensor, cl_map_flags access, const Visit &visit) {
    cl::CommandQueue &queue = CLScheduler::get().queue();
    if (tensor.buffer()) {
        tensor.map(queue);  // The caller's own map may not have waited.
        visit(reinterpret_cast<std::byte *>(tensor.ptr_to_element({})));
        return tensor.unmap(queue);
    }
    const cl::Buffer &buffer = tensor.cl_buffer();
    require_reachable(buffer, *tensor.info(), queue);
    const MemoryRange range(buffer, *tensor.info());
    cl_int code = CL_SUCCESS;
    void *first = queue.enqueueMapBuffer(buffer, CL_TRUE, access, range.begin - range.buffer_start,
                                         range.end - range.begin, nullptr, nullptr, &code);
    check_cl(code, "mapping a tensor");
    if (access & CL_MAP_WRITE) WriteWatch::report(range);
    visit(static_cast<std::byte *>(first));
    check_cl(queue.enqueueUnmapMemObject(buffer, first), "unmapping a tensor");
}

}  // namespace

void write_array(ICLTensor &tensor, const HostArray &array) {
    const TensorInfo &info = *tensor.info();
    const Layout layout(info);
    require(array.size() == count_of(layout.shape), "{} values were given for {}", array.size(), info.describe());
    if (array.size() == 0) return;
    if (!is_one_block(tensor)) {
        const HostArray elements =
            view_of(array.cast(info.data_type()).packed(), layout.shape, packed_strides(layout.shape));
        return while_mapped(tensor, CL_MAP_READ | CL_MAP_WRITE,
                            [&](std::byte *first) { copy_elements(elements, first, layout.strides); });
    }
    cl::CommandQueue &queue = CLScheduler::get().queue();
    require_reachable(tensor.cl_buffer(), info, queue);
    WriteWatch::report({tensor.cl_buffer(), info});
    for_each_piece(array, [&](const HostArray &piece, int64_t first) {
        check_cl(queue.enqueueWriteBuffer(tensor.cl_buffer(), CL_TRUE,
                                          info.offset_first_element_in_bytes() + first * info.element_size(),
                                          piece.size() * info.element_size(), piece.cast(info.data_type()).data.get()),
                 "writing a tensor");
    });
}

HostArray read_array(ICLTensor &tensor) {
    const TensorInfo &info = *tensor.info();
    const Layout layout(info);
    return make_array(layout.shape, info.data_type(), [&](std::byte *to) {
        const size_t bytes = count_of(layout.shape) * info.element_size();
        if (!is_one_block(tensor))
            return while_mapped(tensor, CL_MAP_READ, [&](const std::byte *first) {
                const HostArray mapped = HostArray::over(layout.shape, info.data_type(), unowned(first), bytes);
                copy_elements(view_of(mapped, layout.shape, layout.strides), to, mapped.strides);
            });
        cl::CommandQueue &queue = CLScheduler::get().queue();
        require_reachable(tensor.cl_buffer(), info, queue);
        check_cl(queue.enqueueReadBuffer(tensor.cl_buffer(), CL_TRUE, info.offset_first_element_in_bytes(), bytes, to),
                 "reading a tensor");
    });
}

void write_tensor(ICLTensor &tensor, std::span<const float> values) {
    write_array(tensor,
                HostArray::over({std::ssize(values)}, DataType::F32, unowned(values.data()), values.size_bytes()));
}

std::vector<float> read_tensor(ICLTensor &tensor) { return read_array(tensor).values<float>(); }

void fill_buffer(const cl::CommandQueue &queue, const cl::Buffer &buffer, uint8_t byte) {
    const size_t bytes = buffer.getInfo<CL_MEM_SIZE>();
    const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
    if (bytes <= INT_MAX || !is_nvidia(device))
        return check_cl(queue.enqueueFillBuffer(buffer, byte, 0, bytes), "filling a buffer");

    // NVIDIA's driver hangs on a fill of 2 GiB, and faults on one that starts that far in.
    const CLCompileContext context(queue.getInfo<CL_QUEUE_CONTEXT>(), device, DeviceFacts{});
    CLEntryPoint fill(context.program("fill.cl", {}), "fill");
    CLLaunch &launch = fill(buffer, cl_ulong{bytes}, byte).launch();
    const size_t group = fill.max_work_group();
    launch.global = {1024 * group, 1, 1};
    launch.local = {group, 1, 1};
    launch.enqueue(queue);
}

}  // namespace arm_like
