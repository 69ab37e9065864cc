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

std::byte *map_first_element(ICLTensor &tensor) {
    tensor.map(CLScheduler::get().queue());
    return reinterpret_cast<std::byte *>(tensor.ptr_to_element({}));
}

}  // namespace

void write_array(ICLTensor &tensor, const HostArray &array) {
    const TensorInfo &info = *tensor.info();
    const Layout layout(info);
    require(array.size() == count_of(layout.shape), "{} values were given for {}", array.size(), info.describe());
    if (array.size() == 0) return;
    cl::CommandQueue &queue = CLScheduler::get().queue();
    if (!is_one_block(tensor)) {
        const HostArray elements =
            view_of(array.cast(info.data_type()).packed(), layout.shape, packed_strides(layout.shape));
        copy_elements(elements, map_first_element(tensor), layout.strides);
        return tensor.unmap(queue);
    }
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
        cl::CommandQueue &queue = CLScheduler::get().queue();
        const size_t bytes = count_of(layout.shape) * info.element_size();
        if (!is_one_block(tensor)) {
            const HostArray mapped =
                HostArray::over(layout.shape, info.data_type(), unowned(map_first_element(tensor)), bytes);
            copy_elements(view_of(mapped, layout.shape, layout.strides), to, mapped.strides);
            return tensor.unmap(queue);
        }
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
