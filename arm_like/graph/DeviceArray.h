#pragma once

#include <map>
#include <variant>

#include "arm_like/graph/Array.h"
#include "arm_like/runtime/CL/CLTensor.h"

namespace arm_like::graph {

/// Elements in reading order, in a device's memory. Copies share them.
struct DeviceArray {
    /// With undefined elements.
    static DeviceArray allocate(Shape shape, DataType type, CLScheduler &scheduler);
    /// F64 becomes F32.
    static DeviceArray upload(const Array &array, CLScheduler &scheduler);

    size_t bytes() const;
    /// The same memory for a function of the current scheduler, with the layout NCHW.
    CLTensor tensor() const;
    /// Replaces the elements with as many of any type, through a scheduler's queue.
    void write(const Array &array, CLScheduler &scheduler) const;
    /// @name These wait for the queue
    /// @{
    Array read() const;
    void read(void *to) const;
    /// @}

    Shape shape;
    DataType type = DataType::F32;
    /// May be null if there are no elements, or only the shape and the type matter.
    std::shared_ptr<const cl::Buffer> buffer;
    size_t offset_in_bytes = 0;
    cl::CommandQueue queue;  ///< The one that orders all work on it
};

/// An input, wherever it lies.
using Operand = std::variant<Array, DeviceArray>;
/// Inputs by name.
using Operands = std::map<std::string, Operand>;

const Shape &shape_of(const Operand &operand);
DataType type_of(const Operand &operand);
/// A packed copy on the host.
Array copy_to_host(const Operand &operand);

}  // namespace arm_like::graph
