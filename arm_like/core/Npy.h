#pragma once

#include <filesystem>
#include <vector>

#include "arm_like/core/CoreTypes.h"

namespace arm_like {

/// The contents of one of NumPy's .npy files, in the order that write_tensor takes.
struct NpyArray {
    std::vector<size_t> shape;  ///< Outermost first
    DataType type = DataType::F32;
    std::vector<float> values;
    std::vector<int64_t> integers;  ///< In place of `values`, for an integer type. They are saved as int64.
};

/// Whether read_npy also takes int32 and int64, as S32, and uint8, as U8.
enum class NpyIntegers { REFUSED, ALLOWED };

/// Reads F16, F32 or F64 (as F32) in any header version, byte order and axis order. Throws an Error that names the file
/// and its fault.
NpyArray read_npy(const std::filesystem::path &path, NpyIntegers integers = NpyIntegers::REFUSED);

/// Writes the whole file, or throws and leaves the old one.
void write_npy(const std::filesystem::path &path, const NpyArray &array);

}  // namespace arm_like
