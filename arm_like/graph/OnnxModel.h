#pragma once

#include <filesystem>
#include <map>
#include <span>

#include "arm_like/graph/Graph.h"
#include "arm_like/graph/Runner.h"

/// The optional ONNX component: link to arm_like::onnx.
namespace arm_like::graph {

/// What a model leaves open, and how to compute it.
struct OnnxOptions {
    /// For "f32", "tf32", "f16" or "bf16", in any letter case; or for the model's own types if the name is empty.
    static OnnxOptions computing_in(const std::string &name);

    /// The shapes of inputs, by name. They fix the model's symbolic dimensions.
    std::map<std::string, Shape> shapes;
    /// Inputs whose values are fixed now. Those of OnnxModel::fixed_input_names() must be. Each is
    /// converted to the type that the model declares, and refused if a value would be lost.
    std::map<std::string, Array> constants;
    /// F16, BFLOAT16 or F32 to compute in, whatever the model says; see Graph::set_float_type.
    std::optional<DataType> type;
    /// Lets F32 products run on tensor cores, as TF32.
    bool enable_fast_math = false;
    /// Whether an input that a convolution reads as its image lies channels-last. Its shape stays the model's.
    bool channels_last = false;
    /// Whether inputs and outputs keep the types that the model declares, whatever `type` is.
    bool keep_port_types = false;
};

/// An input or an output as a model declares it.
struct OnnxPort {
    /// Such as "F32 [batch, 3, ?, ?]".
    std::string describe() const;

    std::string name;
    DataType type;  ///< UNKNOWN if the model leaves it out, or the library lacks it
    /// -1 stands for an open size. There is none if even the number of axes is open.
    std::optional<Shape> shape;
    std::vector<std::string> symbols;  ///< For each axis, the name of its size if it has one
};

/// A tensor within a model, and the node that computes it.
struct OnnxTensor {
    std::string name, node, op_type;
    std::string source;  ///< The node's first input
};

/// A parsed ONNX model. Its weights are read where they lie, so its files or its memory must stay as they are until
/// the networks that are built from it have been prepared.
class OnnxModel {
public:
    /// Throws an Error if the file cannot be read or is no model.
    explicit OnnxModel(const std::filesystem::path &path);
    /// The same for the contents of such a file, which then cannot have external weights. The model shares `owner`.
    static OnnxModel from_memory(std::span<const std::byte> contents, std::shared_ptr<const void> owner = {});
    /// The same with a copy of the contents.
    static OnnxModel from_copy(std::span<const std::byte> contents);

    /// The inputs that have no default, in order.
    std::vector<OnnxPort> inputs() const;
    std::vector<OnnxPort> outputs() const;
    /// The names of inputs().
    std::vector<std::string> input_names() const;
    /// Those of them whose values graph() must be given as constants, such as a Reshape's shape. Throws as graph() does
    /// if anything is unsupported().
    std::vector<std::string> fixed_input_names() const;
    /// The type that the model declares for any of its inputs.
    DataType input_type(const std::string &name) const;
    /// The model's own file, and those that hold its weights.
    std::vector<std::filesystem::path> files() const;
    /// The tensors that its nodes compute from its inputs' values, in the file's order.
    std::vector<OnnxTensor> tensors() const;
    /// The same model, with these of its tensors as outputs too. That keeps them from being fused away.
    OnnxModel with_outputs(const std::vector<std::string> &names) const;
    /// How many nodes there are of each operator.
    std::map<std::string, size_t> operators() const;
    /// What graph() refuses whatever the inputs are: operators, attributes, their values, or the opset.
    std::vector<std::string> unsupported() const;
    /// Throws one Error that lists every unsupported operator and attribute.
    Graph graph(const OnnxOptions &options = {}) const;
    /// The graph for inputs of these shapes. Those of fixed_input_names() become constants.
    Graph graph_for(const Operands &inputs, OnnxOptions options = {}) const;
    /// Runs the model on inputs of any shape that it allows, in its own types and layout. Throws at once if anything is
    /// unsupported(). In RunnerOptions::ranges, an open size without a name is called like "image[2]".
    Runner runner(const CLScheduler &scheduler, OnnxOptions options = {}, const RunnerOptions &tuning = {}) const;

private:
    struct File;
    explicit OnnxModel(std::shared_ptr<const File> file) : _file(std::move(file)) {}

    std::shared_ptr<const File> _file;
};

/// The type that has this number in ONNX. Throws an Error if the library lacks it.
DataType type_from_onnx(int64_t element);
/// The reverse; zero for UNKNOWN.
int type_to_onnx(DataType type);

/// Reads a file that holds one TensorProto.
Array read_onnx_tensor(const std::filesystem::path &path);

}  // namespace arm_like::graph
