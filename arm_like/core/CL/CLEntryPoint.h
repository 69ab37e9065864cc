#pragma once

#include <bit>
#include <string>
#include <type_traits>

#include "arm_like/core/CL/CLLaunch.h"
#include "arm_like/core/CL/CLProgram.h"
#include "arm_like/core/Error.h"

namespace arm_like {

/// A tensor as OpenCL C receives it: two parameters, the buffer and the `ulong_t` offset of the first element, in
/// elements. The default stands for an absent tensor.
struct TensorArgument {
    cl_mem buffer = nullptr;
    cl_ulong offset = 0;

    /// Without its buffer if that is `other`'s too, since each buffer costs the host time. See OR_SHARED in prelude.h.
    TensorArgument beside(const TensorArgument &other) const {
        return {buffer == other.buffer ? nullptr : buffer, offset};
    }
};

/// A function was compiled for a larger work-group than the device can run of it, as it uses many registers.
struct WorkGroupTooLarge : Error {
    WorkGroupTooLarge(const std::string &message, size_t most) : Error(message), limit(most) {}

    size_t limit;
};

/// One `kernel` function of a program that may still be building.
class CLEntryPoint {
public:
    CLEntryPoint() = default;
    CLEntryPoint(CLProgram program, std::string name) : _program(std::move(program)), _name(std::move(name)) {}

    /// Whether there is a function.
    explicit operator bool() const { return _program.valid(); }
    const std::string &name() const { return _name; }
    const CLProgram &program() const { return _program; }
    /// Waits for the build. Throws WorkGroupTooLarge if the function could never be launched.
    cl::Kernel &kernel();
    /// The most work-items that a group of this function can have. Waits for the build.
    size_t max_work_group();

    /// Takes all the arguments of the next launch, in the order of the function's parameters.
    template <typename... Arguments>
    CLEntryPoint &operator()(const Arguments &...arguments) {
        _launch.settings.parameters.clear();
        _launch.settings.values.clear();
        (append(arguments), ...);
        return *this;
    }
    /// Takes one more. A 64-bit integer is for a parameter of type `long_t` or `ulong_t`; see prelude.h.
    template <typename T>
    void append(const T &value) {
        if constexpr (std::is_same_v<T, TensorArgument>) {
            append(value.buffer);
            append(value.offset);
        } else if constexpr (std::is_base_of_v<cl::Memory, T>) {
            append(value());
        } else {
            constexpr size_t size = sizeof(T);  // NOLINT(bugprone-sizeof-expression): a cl_mem is a pointer
            if constexpr (std::is_integral_v<T> && size == 8)
                if (_program.valid() && !_program.int64()) return append(narrowed(cl_long(value)));
            constexpr bool is_memory = std::is_same_v<T, cl_mem>;
            static_assert(is_memory || (std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>));
            const auto bytes = std::bit_cast<std::array<char, size>>(value);
            _launch.settings.parameters.push_back({bytes.size(), is_memory});
            _launch.settings.values.append(bytes.data(), bytes.size());
        }
    }
    /// The next launch, for the caller to give it a range. Waits for the build.
    CLLaunch &launch() {
        kernel();
        return _launch;
    }

private:
    cl_int narrowed(cl_long value) const;

    CLProgram _program;
    std::string _name;
    CLLaunch _launch;
};

}  // namespace arm_like
