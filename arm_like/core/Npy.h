#pragma once

#include <filesystem>
#include <vector>

#include "arm_like/core/HostArray.h"

namespace arm_like {

/// Reads one of NumPy's .npy files in its own type, in any header version, byte order and axis order. Throws an Error
/// that names the file and its fault.
HostArray read_npy_array(const std::filesystem::path &path);

/// Writes the whole file, or throws and leaves the old one. BFLOAT16, which NumPy lacks, is saved as F32.
void write_npy_array(const std::filesystem::path &path, const HostArray &given);

/// The contents of a .npy file as plain numbers, in the order that write_tensor takes.
struct NpyArray {
    std::vector<size_t> shape;  ///< Outermost first
    DataType type = DataType::F32;
    std::vector<float> values;
    std::vector<int64_t> integers;  ///< In place of `values`, for an integer type. They are saved as int64.
};

/// Whether read_npy also takes integers. Their NpyArray::type is U8 for uint8, and S32 for any other.
enum class NpyIntegers { REFUSED, ALLOWED };

/// As read_npy_array, for an array that is not empty. F64 becomes F32, unless a value would overflow.
NpyArray read_npy(const std::filesystem::path &path, NpyIntegers integers = NpyIntegers::REFUSED);

/// As write_npy_array.
void write_npy(const std::filesystem::path &path, const NpyArray &array);

}  // namespace arm_like
