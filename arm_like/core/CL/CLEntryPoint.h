#pragma once

#include <future>
#include <string>
#include <type_traits>
#include <vector>

#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// A tensor as OpenCL C receives it: two parameters, the buffer and the `ulong` offset of the first element, in
/// elements. The default stands for an absent tensor.
struct TensorArgument {
    cl_mem buffer = nullptr;
    cl_ulong offset = 0;

    /// Without its buffer if that is `other`'s too, since each buffer costs the host time. See OR_SHARED in prelude.h.
    TensorArgument beside(const TensorArgument &other) const {
        return {buffer == other.buffer ? nullptr : buffer, offset};
    }
};

/// One `kernel` function of a program that may still be building.
class CLEntryPoint {
public:
    CLEntryPoint() = default;
    CLEntryPoint(std::shared_future<cl::Program> program, std::string name)
        : _program(std::move(program)), _name(std::move(name)) {}

    explicit operator bool() const { return _program.valid(); }
    const std::string &name() const { return _name; }
    /// Waits for the build.
    cl::Kernel &kernel();

    /// Sets all the arguments, in the order of the function's parameters. Unchanged values cost no driver call.
    template <typename... Arguments>
    CLEntryPoint &operator()(const Arguments &...arguments) {
        cl_uint index = 0;
        (bind(index, arguments), ...);
        return *this;
    }
    void enqueue(cl::CommandQueue &queue, const cl::NDRange &global, const cl::NDRange &local);

private:
    template <typename T>
    void bind(cl_uint &index, const T &value) {
        if constexpr (std::is_same_v<T, TensorArgument>) {
            bind(index, value.buffer);
            bind(index, value.offset);
        } else if constexpr (std::is_base_of_v<cl::Memory, T>) {
            bind(index, value());
        } else if constexpr (std::is_same_v<T, cl_mem>) {
            // A new buffer may have the handle of a released one, so only an absent one is known to be unchanged.
            bind_bytes(index++, sizeof(cl_mem), static_cast<const void *>(&value), value != nullptr);
        } else {
            static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
            bind_bytes(index++, sizeof(T), &value, false);
        }
    }
    void bind_bytes(cl_uint index, size_t size, const void *value, bool always);

    std::shared_future<cl::Program> _program;
    std::string _name;
    cl::Kernel _kernel;
    std::vector<std::string> _bound;  ///< The bytes of each argument as last set
};

}  // namespace arm_like
