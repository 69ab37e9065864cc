#pragma once

#include <filesystem>
#include <vector>

#include "arm_like/core/CoreTypes.h"

namespace arm_like::tool {

/// The contents of a .npy file, in C order.
struct Array {
    std::vector<size_t> shape;  ///< Outermost first
    DataType type = DataType::F32;
    std::vector<float> values;
    std::vector<int64_t> integers;  ///< In place of `values`, for an integer type. They are saved as int64.
};

enum class Integers { REFUSED, ALLOWED };

/// Reads F16, F32 or F64 (as F32) in any header version, byte order and axis order.
/// If allowed, int32 and int64 are read as S32, and uint8 as U8.
Array read_npy(const std::filesystem::path &path, Integers integers = Integers::REFUSED);

/// Writes the whole file or leaves the old one.
void write_npy(const std::filesystem::path &path, const Array &array);

}  // namespace arm_like::tool
