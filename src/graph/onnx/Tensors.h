#pragma once

#include <format.pb.h>

#include <filesystem>

#include "arm_like/graph/Array.h"

namespace arm_like::graph {

/// The type that stands for one of ONNX's. F64 becomes F32.
DataType type_from_onnx(int64_t element);

/// A tensor's values. `folder` is where its external file, if any, must be.
Array array_from_onnx(const proto::Tensor &tensor, const std::filesystem::path &folder);

}  // namespace arm_like::graph
