#pragma once

#include "arm_like/graph/OnnxModel.h"
#include "src/core/Require.h"
#include "src/graph/Shapes.h"
#include "src/graph/onnx/Tensors.h"

namespace arm_like::graph {

/// One ONNX node on its way into a graph.
struct Call {
    /// An input that must be there, and one that need not.
    Value operator[](size_t i) const;
    Value optional(size_t i) const { return i < inputs.size() ? inputs[i] : Value{}; }
    Shape shape(size_t i = 0) const { return graph.shape((*this)[i]); }
    /// The elements of an input that must not depend on the model's inputs; none if it is absent.
    std::vector<double> known(size_t i) const;
    bool wants_output(size_t i) const { return i < node.outputs.size() && !node.outputs[i].empty(); }
    DataType type(size_t i = 0) const { return graph.data_type((*this)[i]); }

    /// The one element of such an input.
    double only_number(size_t i) const;
    int64_t only_integer(size_t i) const;

    /// @name Attributes, with their defaults
    /// @{
    const proto::Attribute *find(std::string_view name) const;
    int64_t integer(std::string_view name, int64_t otherwise) const;
    float real(std::string_view name, float otherwise) const;
    std::string text(std::string_view name, const std::string &otherwise) const;
    Shape integers(std::string_view name, const Shape &otherwise = {}) const;
    /// @}
    /// A list that older opsets have as an attribute, and newer ones as an input.
    Shape integers(std::string_view name, size_t input) const;
    /// The axes of input 0 that the attribute "axes" or this input lists, as indices; all if there are none.
    Shape listed_axes(size_t input) const;

    /// A constant of S32 that counts along one axis of a shape, and broadcasts along the others.
    Value coordinates(const Shape &of, size_t axis) const;
    Value scalar(double value, DataType of = DataType::F32) const { return graph.constant({{}, of, {value}}); }

    Graph &graph;
    const proto::Node &node;
    std::vector<Value> inputs;
    int64_t opset;
    const OnnxOptions &options;
    TensorReader &tensors;
    /// Adds the nodes of an inner graph, and gives its outputs.
    std::function<std::vector<Value>(const proto::Graph &)> import_branch;
};

using Values = std::vector<Value>;

/// How to import one type of node.
struct Operator {
    /// The attributes that it understands, separated by spaces. "name=a|b" allows only those values.
    std::string attributes;
    std::function<Values(const Call &)> import;
    /// The inputs whose values it must know.
    std::vector<size_t> fixed_inputs;
};

using Operators = std::map<std::string, Operator, std::less<>>;

/// @name Each from the file of its name
/// @{
Operators attention_operators();
Operators elementwise_operators();
Operators indexing_operators();
Operators layer_operators();
Operators movement_operators();
Operators product_operators();
Operators quantization_operators();
Operators recurrent_operators();
Operators reduction_operators();
Operators resizing_operators();
/// @}

/// One of all those.
const Operator &standard_operator(std::string_view name);

/// From the attributes of a Conv, whose weights are input 1.
Conv3dInfo convolution_info(const Call &call);
/// Of any number.
Value absolute(const Call &call, Value x);

}  // namespace arm_like::graph
