#pragma once

#include <functional>

#include "arm_like/graph/Graph.h"
#include "src/graph/Shapes.h"
#include "src/kernels/conv/SeparableKernel.h"
#include "src/kernels/layers/Reduction.h"
#include "src/kernels/layers/ResampleKernel.h"

/// What a Graph records, and the passes rewrite.
namespace arm_like::graph {

namespace op {

struct Depthwise {
    Conv3dInfo info;
    Shape weights;
};

struct Convolution {
    /// With ALPHA and BETA, the output is its own residual. FACTORS are those of a prologue, as in ConvProblem.
    enum Input { SRC, WEIGHTS, BIAS, RESIDUAL, ALPHA, BETA, FACTORS, INPUTS };

    Conv3dInfo info;
    /// A matrix product: the channels are the last axis, and the weights have two.
    bool dense = false;
    /// As in ConvProblem. With it, a RESIDUAL that is a constant has one value for each filter.
    std::optional<Expression> combination;
    std::optional<Depthwise> depthwise;  ///< What SRC goes through first
};

/// As MatMulProblem, in reading order and with broadcasting.
struct MatMul {
    enum Input { A, B, ADDEND };

    bool fast_math;
    Expression epilogue = Expression::source(0, DataType::F32);
};

/// Its scale is set.
struct Attention {
    enum Input { QUERY, KEY, VALUE, MASK };

    /// Throws unless these shapes go together.
    static Shape result_shape(const Shape &query, const Shape &key, const Shape &value);

    AttentionInfo info;
};

/// A depthwise convolution, then a pointwise one. It has the inputs of a Convolution, where WEIGHTS holds the
/// parameters of both.
struct Separable {
    /// For tensors in NDHWC.
    SeparableProblem problem(const TensorInfo &src, const TensorInfo &dst) const;

    Conv3dInfo depthwise, pointwise;
    Shape depthwise_weights;
};

/// Two products on the mean of each image. Their results are its output, or else scale SCALED's channels.
struct Gate {
    enum Input { SRC, PARAMETERS, SCALED };

    /// Its tensors are NDHWC, even those without spatial axes.
    static Order order(size_t rank) {
        return rank == 2 ? Order{1, -1, -1, -1, 0} : volume_order(rank, DataLayout::NDHWC);
    }

    int64_t hidden;
    ActivationLayerInfo inner_activation, activation;
};

/// Its inputs are the first three of a Convolution.
struct Deconvolution {
    DeconvolutionInfo info;
};

/// A second output holds the indices.
struct Pooling {
    Pooling3dLayerInfo info;
};

struct Recurrence {
    /// From WEIGHTS on, the members of each RecurrentDirection follow in order. An LSTM's third output is its cell
    /// state.
    enum Input { SRC, HIDDEN, CELL, LENGTHS, WEIGHTS };

    /// The type in which a layer of this precision reads an input.
    static DataType type_of(size_t input, DataType precision) {
        return input == CELL ? DataType::F32 : input == LENGTHS ? DataType::S32 : precision;
    }

    /// The weights as the layer takes them. `get` is given the number of an input.
    template <typename T, typename Get>
    static std::vector<RecurrentWeights<T>> weights(size_t inputs, const Get &get) {
        std::vector<RecurrentWeights<T>> all;
        for (size_t i = WEIGHTS; i < inputs; i += 5)
            all.push_back({.weight_ih = get(i),
                           .weight_hh = get(i + 1),
                           .bias_ih = get(i + 2),
                           .bias_hh = get(i + 3),
                           .peepholes = get(i + 4)});
        return all;
    }

    RecurrentInfo info;
};

/// Element-wise work, whose sources are the inputs, broadcast.
struct Map {
    Expression expression;
};

/// Its inputs are a result, alpha and beta. It also reads its output.
struct Blend {};

/// As Reduction, whose sources are the inputs, broadcast to `domain`.
struct Reduce {
    /// Whether it gives just the first total of its input.
    bool is_plain(Reducer only) const {
        return reducer == only && before.is(Operation::SOURCE) && after.is(Operation::TOTAL);
    }

    Reducer reducer;
    Shape domain, axes;  ///< The axes are in order
    Expression before, after;
    bool is_softmax = false;
};

/// Across the channels.
struct LocalResponse {
    int64_t size;
    float bias, scale, power;
};

struct Scan {
    Operation operation;
    size_t axis;
    bool exclusive, reverse;
};

/// A second output holds the indices.
struct TopK {
    size_t axis;
    bool largest;
};

/// As IndexedCopy. The sequence is the output or, for a scatter, the OTHER input, which updates a copy of the table.
struct Indexed {
    /// From INDICES on there is a tensor for each of `axes`, which broadcasts to the sequence. To interpolate, those
    /// and the weights, which are the OTHER input, have the taps as one more axis, their first.
    enum Input { TABLE, OTHER, INDICES };
    enum class Kind { GATHER, SCATTER, INTERPOLATE };

    Shape sources;  ///< For each axis of the sequence, the table's that it steps along, or -1
    Shape axes;     ///< The table's that are indexed
    Kind kind = Kind::GATHER;
};

struct Resample {
    std::vector<Resampling::Axis> axes;
    Border border;
    float fill;
};

struct Concatenate {
    size_t axis;
};

struct Reshape {};

/// A transposition, slice, broadcast or plain copy: each axis of the output steps along one of the input.
struct Pick {
    /// Changes nothing.
    explicit Pick(size_t rank) : sources(all_axes(rank)), steps(rank, 1), first(rank) {}

    /// Axis i of the output is axis `order[i]` of the input.
    static Pick transposition(const Shape &order);

    bool is_copy() const { return sources == all_axes(first.size()) && steps == Shape(first.size(), 1); }
    /// Where the output's elements lie, given the input's strides.
    Shape strides(const Shape &input) const;
    int64_t offset(const Shape &input) const;

    Shape sources, steps;
    Shape first;  ///< The input's coordinates of the output's first element
    bool is_transposition = false, is_broadcast = false;
};

}  // namespace op

struct Node {
    using Op = std::variant<op::Convolution, op::Separable, op::Gate, op::Deconvolution, op::Pooling, op::Recurrence,
                            op::Map, op::Blend, op::MatMul, op::Attention, op::Reduce, op::LocalResponse, op::Scan,
                            op::TopK, op::Indexed, op::Resample, op::Concatenate, op::Reshape, op::Pick>;

    /// What the bytes of a product, a pooling or a resampling stand for. That of a float is empty.
    struct Quantization {
        QuantizationInfo src, weights, residual, dst;
    };

    template <typename Kind>
    const Kind *as() const {
        return std::get_if<Kind>(&op);
    }
    template <typename Kind>
    Kind *as() {
        return std::get_if<Kind>(&op);
    }

    /// Whether it multiplies matrices, or by weights.
    bool is_product() const {
        return as<op::Convolution>() || as<op::Separable>() || as<op::Deconvolution>() || as<op::Recurrence>() ||
               as<op::MatMul>() || as<op::Attention>();
    }
    /// Whether it is a product that reads this input in its own precision.
    bool multiplies(size_t input) const;
    /// Whether it is just this element-wise operation on its inputs.
    bool is_map(Operation only) const { return as<op::Map>() && as<op::Map>()->expression.is(only); }
    /// That which ends a convolution or a transposed one; else null.
    ActivationLayerInfo *activation();
    /// Takes on the name of a later node whose work it now does too.
    void add_name(const std::string &later);

    Op op;
    std::vector<Value> inputs, outputs;  ///< An optional one may be none
    std::string name;
    /// The type that its kernel takes, and in which its constants are uploaded. Maps and copies take any.
    DataType precision = DataType::UNKNOWN;
    /// With it, the kernel takes and gives each tensor in its own type.
    std::optional<Quantization> quantization;
};

/// Whether there is a node, and it is a reshape or a transposition.
inline bool is_rearrangement(const Node *node) {
    return node && (node->as<op::Reshape>() || (node->as<op::Pick>() && node->as<op::Pick>()->is_transposition));
}

struct Tensor {
    Shape shape;
    DataType type;
    std::shared_ptr<const Array> constant;
    /// For an input or an output. `shape` is then that of the descriptor's info(), where vectors have an axis.
    std::optional<TensorDescriptor> port;
    /// Whether it follows from constants alone, by nodes that only the device can run; see DeviceFolding.h.
    bool is_foldable = false;
};

/// Each tensor has at most one producer, which comes before its readers.
struct Program {
    const Tensor &operator[](Value value) const;
    Value add(Tensor tensor);
    /// Adds one of the caller's constants.
    Value add_given(Array constant);
    /// Adds a constant that `compute` works out from others, unless its shape exceeds what is left of the allowance.
    Value add_folded(const Shape &shape, const std::function<Array()> &compute);
    /// Appends a node with one new output. If that has no elements, it is a constant instead.
    Value emit(Node::Op op, std::vector<Value> inputs, Shape shape, DataType type);
    /// The same for a pooling or a resampling, which keeps the type. Bytes stand for the integers that they are.
    Value emit_in_same_type(Node::Op op, Value x, Shape shape);
    /// Gives the node that was just emitted one more output.
    Value add_output(Shape shape, DataType type);
    /// @name These emit a node, or fold it on the host if its operands are constants
    /// @{
    Value picked(Value x, const op::Pick &pick, const Shape &shape);
    Value transposed(Value x, const Shape &order);
    Value reshaped(Value x, const Shape &shape);
    /// The operands are of `type`, or they and it are floats; but the condition of a SELECT is BOOL.
    Value mapped(Operation operation, const std::vector<Value> &operands, DataType type);
    /// @}
    /// The type that these operands agree on. Constants and by-value scalars go along with the others; among
    /// themselves, they take the type that holds the most.
    DataType common_type(const std::vector<Value> &operands) const;
    /// The same, which must be F16 or F32.
    DataType common_float_type(const std::vector<Value> &operands) const;
    /// For each tensor, the node that writes it, or null.
    std::vector<Node *> producers();
    /// For each tensor, how many operands of nodes it is.
    std::vector<int> read_counts() const;
    /// Drops the nodes that no output needs, and the constants that no node does.
    void prune();

    std::vector<Tensor> tensors;
    std::vector<Node> nodes;
    std::vector<TensorDescriptor> inputs, outputs;
    std::vector<int64_t> ids;
    std::string layer_name;
    std::optional<DataType> float_type;  ///< From Graph::set_float_type
    bool keep_port_types = false;        ///< Likewise
    /// The values that folding may still compute. It grows with the given ones, so a small file cannot fill the memory.
    int64_t folding_allowance = 1 << 26;
};

}  // namespace arm_like::graph
