#pragma once

#include <format.pb.h>

#include <filesystem>
#include <map>

#include "arm_like/graph/Array.h"

namespace arm_like::graph {

/// The type that stands for one of ONNX's. F64 becomes F32.
DataType type_from_onnx(int64_t element);

/// Parses a whole file, and says whether it held such a message. Throws if it cannot be read or is too long.
bool parse_file(const std::filesystem::path &path, google::protobuf::MessageLite &message);

/// Gets the values of the tensors in one file, from there or from the external files that they name.
class TensorReader {
public:
    explicit TensorReader(std::filesystem::path file) : _file(std::move(file)) {}

    Array read(const proto::Tensor &tensor);

private:
    std::filesystem::path resolve(const std::filesystem::path &location) const;
    std::string read_external(const proto::Tensor &tensor, uint64_t bytes);

    std::filesystem::path _file;
    std::map<std::filesystem::path, uint64_t> _bytes_read;
};

}  // namespace arm_like::graph
