#include "bindings/python/Arrays.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "arm_like/core/CL/CLDevice.h"
#include "arm_like/graph/Runner.h"

namespace arm_like::python {
namespace {

using Code = nb::dlpack::dtype_code;
using View = nb::ndarray<nb::ro, nb::device::cpu>;

struct PythonType {
    nb::dlpack::dtype dlpack() const { return {uint8_t(code), uint8_t(8 * data_size_from_type(type)), 1}; }

    DataType type;
    std::string_view name;
    Code code;
};

constexpr PythonType python_types[] = {
    {DataType::F32, "float32", Code::Float}, {DataType::F16, "float16", Code::Float},
    {DataType::F64, "float64", Code::Float}, {DataType::BFLOAT16, "bfloat16", Code::Bfloat},
    {DataType::S8, "int8", Code::Int},       {DataType::U8, "uint8", Code::UInt},
    {DataType::S16, "int16", Code::Int},     {DataType::U16, "uint16", Code::UInt},
    {DataType::S32, "int32", Code::Int},     {DataType::U32, "uint32", Code::UInt},
    {DataType::S64, "int64", Code::Int},     {DataType::U64, "uint64", Code::UInt},
    {DataType::BOOL, "bool", Code::Bool}};

template <typename Key, typename Projection>
const PythonType *find_type(const Key &key, Projection projection) {
    const auto *found = std::ranges::find(python_types, key, projection);
    return found == std::end(python_types) ? nullptr : found;
}

/// Guarded by the interpreter's lock.
std::set<CLScheduler *> used_schedulers;

/// Null for what cannot be viewed where it lies, or has no type of ours.
std::optional<graph::Array> try_to_view(nb::handle object) {
    const auto view = std::make_shared<View>();
    if (!nb::try_cast(object, *view, false)) return {};
    const PythonType *type = find_type(view->dtype(), &PythonType::dlpack);
    if (!type) return {};
    graph::Array array;
    array.shape.assign(view->shape_ptr(), view->shape_ptr() + view->ndim());
    array.strides.assign(view->stride_ptr(), view->stride_ptr() + view->ndim());
    array.type = type->type;
    array.data = {view, static_cast<const std::byte *>(view->data())};
    return array;
}

}  // namespace

Device::Device(const DeviceName &name) {
    const std::vector<cl::Device> all = list_devices();
    // As a text, a number that is out of range could match a part of a name.
    if (const int64_t *number = name ? std::get_if<int64_t>(&*name) : nullptr;
        number && (*number < 0 || *number >= std::ssize(all)))
        throw Error(fmt::format("there is no device {} among {}", *number, all.size()));
    {
        const nb::gil_scoped_release unlocked;
        const auto as_text = [](const auto &given) { return fmt::to_string(given); };
        scheduler = &graph::shared_scheduler(name ? std::visit(as_text, *name) : "");
    }
    index = std::ranges::find(all, scheduler->compile_context().get_device()) - all.begin();
    used_schedulers.insert(scheduler);
}

graph::Operand as_operand(nb::handle object, const std::string &name) {
    if (nb::isinstance<Tensor>(object)) return nb::cast<const Tensor &>(object).array;
    if (auto array = try_to_view(object)) return std::move(*array);

    // Lists and numbers, the other byte order, strides that split elements, and other devices' memory.
    const nb::object numpy = nb::module_::import_("numpy");
    const bool is_foreign = nb::hasattr(object, "__dlpack__") && !nb::isinstance(object, numpy.attr("ndarray"));
    const nb::object given =
        is_foreign ? numpy.attr("from_dlpack")(object, "device"_a = "cpu") : numpy.attr("asarray")(object);
    const nb::object type = given.attr("dtype");
    if (auto array = try_to_view(given.attr("astype")(type.attr("newbyteorder")("=")))) return std::move(*array);
    throw nb::type_error(fmt::format("{} must be an array of real numbers, but is a {} of type {}", name,
                                     nb::type_name(object.type()).c_str(), nb::str(type).c_str())
                             .c_str());
}

nb::ndarray<nb::numpy> as_numpy(const graph::Array &array) {
    auto kept = std::make_unique<graph::Array>(array.type == DataType::BFLOAT16 ? array.cast(DataType::F32) : array);
    const nb::capsule owner(kept.get(), [](void *held) noexcept { delete static_cast<graph::Array *>(held); });
    const graph::Array &elements = *kept.release();
    const std::vector<size_t> shape(array.shape.begin(), array.shape.end());
    return {const_cast<std::byte *>(elements.data.get()),         shape.size(), shape.data(), owner, nullptr,
            find_type(elements.type, &PythonType::type)->dlpack()};
}

nb::typed<nb::tuple, int, nb::ellipsis> as_tuple(const graph::Shape &shape) { return nb::tuple(nb::cast(shape)); }

std::string name_of(DataType type) {
    const PythonType *found = find_type(type, &PythonType::type);
    return std::string(found ? found->name : "unknown");
}

DataType as_type(nb::handle type) {
    const nb::str name(nb::isinstance<nb::str>(type) ? nb::borrow(type)
                                                     : nb::module_::import_("numpy").attr("dtype")(type));
    const PythonType *found = find_type(std::string_view(name.c_str()), &PythonType::name);
    if (!found) throw Error(fmt::format("there is no type {}; the names are NumPy's, and bfloat16", name.c_str()));
    return found->type;
}

void bind_tensor(nb::module_ &module) {
    const auto numpy = [](const Tensor &tensor) {
        return as_numpy([&] {
            const nb::gil_scoped_release unlocked;
            return tensor.array.read();
        }());
    };
    nb::class_<Tensor>(module, "Tensor", "An array in a device's memory. Its elements never change.")
        .def(
            "__init__",
            [](Tensor *tensor, nb::handle array, const DeviceName &name) {
                const Device device(name);
                const graph::Operand given = as_operand(array, "array");
                const nb::gil_scoped_release unlocked;
                const auto *host = std::get_if<graph::Array>(&given);
                new (tensor) Tensor{graph::DeviceArray::upload(host ? *host : copy_to_host(given), *device.scheduler),
                                    device.index};
            },
            "array"_a, "device"_a = nb::none(), "Copies an array to a device. float64 becomes float32.")
        .def_prop_ro("shape", [](const Tensor &tensor) { return as_tuple(tensor.array.shape); })
        .def_prop_ro("dtype", [](const Tensor &tensor) { return name_of(tensor.array.type); })
        .def_ro("device", &Tensor::device, "An index into devices().")
        .def("numpy", numpy, "Waits for the elements, and copies them to the host. bfloat16 becomes float32.")
        .def(
            "__array__",
            [numpy](const Tensor &tensor, nb::handle, std::optional<bool> copy) {
                if (copy == false) throw nb::value_error("a Tensor reaches the host only as a copy");
                return numpy(tensor);
            },
            "dtype"_a.none() = nb::none(), "copy"_a = nb::none())
        .def("__repr__", [](const Tensor &tensor) {
            return fmt::format("<Tensor {} {} on device {}>", name_of(tensor.array.type), tensor.array.shape,
                               tensor.device);
        });

    module.def(
        "devices",
        [] {
            std::vector<std::string> names;
            for (const cl::Device &device : list_devices()) names.push_back(device.getInfo<CL_DEVICE_NAME>());
            return names;
        },
        "The names of the OpenCL devices. Elsewhere, `device` is an index into these or a part of one.");
    module.def(
        "synchronize",
        [] {
            const std::set<CLScheduler *> schedulers = used_schedulers;
            const nb::gil_scoped_release unlocked;
            for (CLScheduler *scheduler : schedulers) scheduler->sync();
        },
        "Waits for all work on all devices.");
}

}  // namespace arm_like::python
