#pragma once

#include <filesystem>
#include <map>

#include "arm_like/graph/Graph.h"

/// The optional ONNX component: link to arm_like::onnx.
namespace arm_like::graph {

/// What a model leaves open, and how to compute it.
struct OnnxOptions {
    /// The shapes of inputs, by name. They fix the model's symbolic dimensions.
    std::map<std::string, Shape> shapes;
    /// Inputs whose values are fixed now. Integer inputs, such as shapes and sequence lengths, must be.
    std::map<std::string, Array> constants;
    /// F16 or F32 for every floating-point tensor, whatever the model says.
    std::optional<DataType> type;
    /// Lets F32 products run on tensor cores, as TF32.
    bool enable_fast_math = false;
    /// Whether an input that a convolution reads as its image lies channels-last. Its shape stays the model's.
    bool channels_last = false;
};

/// A parsed .onnx file. Weights in external files are read by graph().
class OnnxModel {
public:
    /// Throws an Error if the file cannot be read or is no model.
    explicit OnnxModel(const std::filesystem::path &path);

    /// The inputs that have no default, in order.
    std::vector<std::string> input_names() const;
    /// Throws one Error that lists every unsupported operator and attribute.
    Graph graph(const OnnxOptions &options = {}) const;

private:
    struct File;
    std::shared_ptr<const File> _file;
};

/// Reads a file that holds one TensorProto.
Array read_onnx_tensor(const std::filesystem::path &path);

}  // namespace arm_like::graph
