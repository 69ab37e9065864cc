#pragma once

#include <type_traits>

#include "arm_like/core/CoreTypes.h"
#include "src/core/Require.h"

namespace arm_like {

/// What the library knows of a data type.
struct TypeTraits {
    enum class Kind { NONE, FLOAT, SIGNED, UNSIGNED, BOOL };

    DataType type;
    const char *name;
    Kind kind;
    size_t bytes;
    const char *opencl;  ///< The type that holds one in a kernel's registers
    const char *header;  ///< Its name in kernels/cl/types/, if products take or give it
    const char *numpy;   ///< As in a .npy header, after the byte order; empty if NumPy lacks the type
};

const TypeTraits &traits_of(DataType type);
/// Whether it is a float of 16 bits.
inline bool is_narrow_float(DataType type) { return is_data_type_float(type) && data_size_from_type(type) == 2; }
/// The least and the greatest element of a type of one byte.
inline std::pair<int, int> byte_range(DataType type) {
    return traits_of(type).kind == TypeTraits::Kind::SIGNED ? std::pair(-128, 127) : std::pair(0, 255);
}
/// UNKNOWN if no type has this name in NumPy.
DataType type_from_numpy(std::string_view name);

/// An element of a BOOL tensor. Unlike a `bool`, it may hold any byte.
struct Boolean {
    uint8_t byte;
};

/// Calls `visit` with a zero of the host's type for such elements.
template <typename Visit>
decltype(auto) visit_type(DataType type, const Visit &visit) {
    switch (type) {
        case DataType::BOOL: return visit(Boolean{});
        case DataType::QASYMM8:
        case DataType::U8: return visit(uint8_t{});
        case DataType::QASYMM8_SIGNED:
        case DataType::QSYMM8_PER_CHANNEL:
        case DataType::S8: return visit(int8_t{});
        case DataType::U16: return visit(uint16_t{});
        case DataType::S16: return visit(int16_t{});
        case DataType::U32: return visit(uint32_t{});
        case DataType::S32: return visit(int32_t{});
        case DataType::U64: return visit(uint64_t{});
        case DataType::S64: return visit(int64_t{});
        case DataType::F16: return visit(half{});
        case DataType::BFLOAT16: return visit(bfloat16{});
        case DataType::F32: return visit(float{});
        case DataType::F64: return visit(double{});
        default: throw Error("the data type is unknown");
    }
}

}  // namespace arm_like
