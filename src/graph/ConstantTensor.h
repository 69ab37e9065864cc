#pragma once

#include <optional>

#include "arm_like/graph/Array.h"
#include "arm_like/runtime/CL/CLTensor.h"
#include "arm_like/runtime/CL/CLTransfer.h"

namespace arm_like::graph {

/// A constant that moves from the host to the device when its buffer is first asked for. So a network that is prepared
/// a layer at a time never holds more than one layer's weights unpacked.
class ConstantTensor final : public CLTensor {
public:
    /// `elements` are in the order in which they will lie in the buffer, without gaps.
    ConstantTensor(const TensorInfo &described, Array elements) : _elements(std::move(elements)) {
        allocator()->init(described);
    }

    const cl::Buffer &cl_buffer() const override {
        if (_elements) const_cast<ConstantTensor *>(this)->upload();
        return CLTensor::cl_buffer();
    }
    /// The bytes that it takes on the device, or is yet to.
    size_t bytes() const { return _elements || CLTensor::cl_buffer()() ? info()->total_size() : 0; }
    /// Nothing once they have left the host.
    const std::optional<Array> &elements() const { return _elements; }
    /// Does without its own elements, and takes the memory of an equal constant, if that still has any.
    void share(const ConstantTensor &equal) {
        _elements.reset();
        if (equal.cl_buffer()()) allocator()->import_memory(equal.cl_buffer()).throw_if_error();
    }

private:
    void upload() {
        const CLScheduler::Scope scope(_scheduler);
        CLTensor flat(TensorInfo::vector(_elements->size(), info()->data_type()));
        write_array(flat, *_elements);
        allocator()->import_memory(flat.cl_buffer()).throw_if_error();
        _elements.reset();
    }

    CLScheduler &_scheduler = CLScheduler::get();
    std::optional<Array> _elements;
};

}  // namespace arm_like::graph
