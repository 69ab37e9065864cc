#include "arm_like/runtime/CL/CLTransfer.h"

#include <climits>

#include "arm_like/core/Helpers.h"
#include "arm_like/runtime/CL/CLScheduler.h"
#include "src/core/CL/DriverCompiler.h"
#include "src/core/Checks.h"
#include "src/core/Require.h"

namespace arm_like {
namespace {

template <typename Element, typename Visit>
void visit_mapped(const ICLTensor &tensor, const Visit &visit) {
    const TensorInfo &info = *tensor.info();
    Window rows(info.tensor_shape());
    rows.set(Window::DimX, {});
    const size_t length = info.dimension(0), step = info.strides_in_bytes()[0] / sizeof(Element);
    Iterator row(&tensor, rows);
    const auto visit_row = [&](const Coordinates &) {
        for (size_t i = 0; i < length; ++i) visit(reinterpret_cast<Element *>(row.ptr())[i * step]);
    };
    execute_window_loop(rows, visit_row, row);
}

/// Calls `visit` with a reference to each element, in reading order.
template <typename Visit>
void visit_elements(ICLTensor &tensor, const Visit &visit) {
    tensor.map(CLScheduler::get().queue());
    switch (tensor.info()->data_type()) {
        case DataType::F16: visit_mapped<half>(tensor, visit); break;
        case DataType::F32: visit_mapped<float>(tensor, visit); break;
        case DataType::S32: visit_mapped<int32_t>(tensor, visit); break;
        case DataType::U32: visit_mapped<uint32_t>(tensor, visit); break;
        default: visit_mapped<uint8_t>(tensor, visit); break;
    }
    tensor.unmap(CLScheduler::get().queue());
}

}  // namespace

void write_tensor(ICLTensor &tensor, std::span<const float> values) {
    const TensorInfo &info = require_tensor(tensor.info(), "the tensor to write");
    require(values.size() == info.tensor_shape().total_size(), "{} values were given for {}", values.size(),
            info.describe());
    const float *next = values.data();
    visit_elements(tensor, [&]<typename Element>(Element &element) { element = static_cast<Element>(*next++); });
}

std::vector<float> read_tensor(ICLTensor &tensor) {
    std::vector<float> values(require_tensor(tensor.info(), "the tensor to read").tensor_shape().total_size());
    float *next = values.data();
    visit_elements(tensor, [&](const auto &element) { *next++ = static_cast<float>(element); });
    return values;
}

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
