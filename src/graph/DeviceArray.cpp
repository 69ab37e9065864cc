#include "arm_like/graph/DeviceArray.h"

#include "arm_like/runtime/CL/CLTensor.h"
#include "arm_like/runtime/CL/CLTransfer.h"
#include "src/core/Arithmetic.h"
#include "src/core/Require.h"
#include "src/graph/Shapes.h"

namespace arm_like::graph {
namespace {

CLTensor view_of_buffer(const DeviceArray &array, const TensorShape &sizes) {
    require(array.buffer != nullptr, "the array has no memory");
    TensorInfo info(sizes, 1, array.type);
    info.init(sizes, 1, array.type, info.strides_in_bytes(), array.offset_in_bytes,
              array.offset_in_bytes + array.bytes());
    CLTensor tensor;
    tensor.allocator()->init(info);
    tensor.allocator()->import_memory(*array.buffer).throw_if_error();
    return tensor;
}

}  // namespace

DeviceArray DeviceArray::allocate(Shape shape, DataType type, CLScheduler &scheduler) {
    DeviceArray array{.shape = std::move(shape), .type = type, .queue = scheduler.queue()};
    if (array.bytes() == 0) return array;
    const CLScheduler::Scope scope(scheduler);
    array.buffer = std::make_shared<cl::Buffer>(CLTensor(TensorInfo::vector(count_of(array.shape), type)).cl_buffer());
    return array;
}

DeviceArray DeviceArray::upload(const Array &array, CLScheduler &scheduler) {
    DeviceArray result = allocate(array.shape, on_device(array.type), scheduler);
    result.write(array, scheduler);
    return result;
}

CLTensor DeviceArray::tensor() const {
    TensorShape sizes(1);
    for (size_t d = 0; d < shape.size(); ++d) sizes.set(d, shape[shape.size() - 1 - d]);
    return view_of_buffer(*this, sizes);
}

void DeviceArray::write(const Array &array, CLScheduler &scheduler) const {
    if (bytes() == 0 && array.size() == 0) return;
    const CLScheduler::Scope scope(scheduler);
    CLTensor flat = view_of_buffer(*this, TensorShape(count_of(shape)));
    write_array(flat, array);
}

size_t DeviceArray::bytes() const { return checked_product(count_of(shape), data_size_from_type(type)); }

Array DeviceArray::read() const {
    return make_array(shape, type, [&](std::byte *to) { read(to); });
}

void DeviceArray::read(void *to) const {
    if (bytes() == 0) return;
    require(buffer != nullptr, "the elements of a tensor are needed, but only its shape was given");
    check_cl(queue.enqueueReadBuffer(*buffer, CL_TRUE, offset_in_bytes, bytes(), to), "reading a tensor");
}

const Shape &shape_of(const Operand &operand) {
    return std::visit([](const auto &array) -> const Shape & { return array.shape; }, operand);
}

DataType type_of(const Operand &operand) {
    return std::visit([](const auto &array) { return array.type; }, operand);
}

Array copy_to_host(const Operand &operand) {
    const auto *host = std::get_if<Array>(&operand);
    if (!host) return std::get<DeviceArray>(operand).read();
    return make_array(host->shape, host->type,
                      [&](std::byte *to) { copy_elements(*host, to, packed_strides(host->shape)); });
}

}  // namespace arm_like::graph
