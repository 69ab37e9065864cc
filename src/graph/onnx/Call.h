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

    Value scalar(double value, DataType of = DataType::F32) const { return graph.constant({{}, of, {value}}); }

    Graph &graph;
    const proto::Node &node;
    std::vector<Value> inputs;
    int64_t opset;
    const OnnxOptions &options;
    TensorReader &tensors;
};

using Values = std::vector<Value>;

/// How to import one type of node.
struct Operator {
    /// The attributes that it understands, separated by spaces. "name=a|b" allows only those values.
    std::string attributes;
    std::function<Values(const Call &)> import;
};

using Operators = std::map<std::string, Operator, std::less<>>;

/// Convolution, pooling and matrix products.
Operators layer_operators();
Operators recurrent_operators();
/// Arithmetic, activations and normalisation.
Operators elementwise_operators();
/// Constants, shapes, and what moves elements.
Operators movement_operators();

}  // namespace arm_like::graph
