#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <nanobind/typing.h>

#include "arm_like/graph/DeviceArray.h"

/// Python's arrays and types, as the library's.
namespace arm_like::python {

namespace nb = nanobind;
using namespace nb::literals;

/// An index, a part of a name, or none for the best.
using DeviceName = std::optional<std::variant<int64_t, std::string>>;

/// A device, as all of the module's objects share it.
struct Device {
    explicit Device(const DeviceName &name);

    CLScheduler *scheduler;
    int64_t index;
};

/// arm_like.Tensor
struct Tensor {
    graph::DeviceArray array;
    int64_t device;
};

/// A view of a Tensor, of an array in host memory, or of whatever NumPy makes one of.
graph::Operand as_operand(nb::handle object, const std::string &name);
/// NumPy has no BF16, so that becomes F32.
nb::ndarray<nb::numpy> as_numpy(const graph::Array &array);
nb::typed<nb::tuple, int, nb::ellipsis> as_tuple(const graph::Shape &shape);

/// As NumPy has them, and "bfloat16".
std::string name_of(DataType type);
/// From such a name, or a NumPy type.
DataType as_type(nb::handle type);

void bind_tensor(nb::module_ &module);
void bind_frames(nb::module_ &module);

}  // namespace arm_like::python
