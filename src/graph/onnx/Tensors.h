#pragma once

#include <map>

#include "src/core/MappedFile.h"
#include "src/graph/onnx/Format.h"

namespace arm_like::graph {

/// The type that has this number in ONNX.
DataType type_from_onnx(int64_t element);

/// The bytes of a .onnx or .pb file. Throws if it cannot be read or is too long.
SharedBytes map_onnx_file(const std::filesystem::path &path);

/// Gives the tensors of one file as views of it, or of the external files that they name.
class TensorReader {
public:
    /// `file` is empty for bytes that are in no file.
    TensorReader(SharedBytes bytes, std::filesystem::path file) : _bytes(std::move(bytes)), _file(std::move(file)) {}

    Array read(const proto::Tensor &tensor);

private:
    struct External {
        std::filesystem::path path;
        Array bytes;
        uint64_t bytes_read = 0;
    };

    Array read_elements(const proto::Tensor &tensor);
    Array read_external(const proto::Tensor &tensor, DataType type, uint64_t bytes);
    External &external_at(proto::Text location);
    std::filesystem::path resolve(const std::filesystem::path &location) const;

    SharedBytes _bytes;
    std::filesystem::path _file;
    std::map<std::filesystem::path, External> _externals;
    std::map<proto::Text, External *> _locations;  ///< Several may lead to one file
};

}  // namespace arm_like::graph
