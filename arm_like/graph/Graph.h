#pragma once

#include "arm_like/function_info/ConvolutionInfo.h"
#include "arm_like/function_info/LSTMSequenceInfo.h"
#include "arm_like/function_info/LayerInfo.h"
#include "arm_like/function_info/PoolingInfo.h"
#include "arm_like/graph/Network.h"
#include "arm_like/graph/OperatorInfo.h"
#include "arm_like/runtime/CL/functions/CLDeconvolutionLayer.h"

namespace arm_like::graph {

/// A tensor of one graph, or none.
struct Value {
    int index = -1;

    explicit operator bool() const { return index >= 0; }
    bool operator==(const Value &) const = default;
};

/// The parameters of one direction of a recurrent layer, as in RecurrentWeights. All but the first two are optional.
struct RecurrentDirection {
    Value weight_ih, weight_hh, bias_ih, bias_hh, peepholes;
};
using LSTMDirection = RecurrentDirection;

/// Every step's output, laid out like the input, and the states after each sequence's last step. Only an LSTM has a
/// cell state.
struct RecurrentResults {
    Value sequence, final_hidden, final_cell;
};
using LSTMResults = RecurrentResults;

/// An operand of a product of integers: U8 or S8 elements, less a zero point of their type, which may be none.
struct Quantized {
    Value bytes, zero{};
};

/// For Graph::build.
struct BuildOptions {
    /// If false, every operator is a layer of its own.
    bool fuse = true;
    /// Whether the device keeps the weights after it has packed them, so that a layer can be tuned or given another
    /// candidate even after the network has run.
    bool keep_weights = false;
    /// Networks that are given one manager share the memory of their virtual tensors and their temporary workspace, if
    /// they also share a queue. It is then only as large as the largest of them needs.
    std::shared_ptr<IMemoryManager> memory;
    /// A Runner's own, for its networks of a range of sizes.
    RangedLayers *ranged_layers = nullptr;
};

/// Operators over tensors. Each call checks its arguments, infers the shape of its result, and throws an Error that
/// says what is wrong. A result is virtual until it is made an output, and one of constants alone is a constant.
/// Constants take the type of the tensors that they meet, and are folded in their own. A tensor without elements is a
/// constant too. A negative axis counts back from the last.
class Graph {
public:
    Graph();
    Graph(Graph &&) noexcept;
    Graph &operator=(Graph &&) noexcept;
    ~Graph();

    /// An input with any layout. Its id and name must be new to the graph.
    Value input(const TensorDescriptor &descriptor);
    /// A packed input, with a negative id of the graph's choosing.
    Value input(const std::string &name, const Shape &shape, DataType type, bool channels_last = false);
    /// The graph shares the array, and a network uploads it for each layer that reads it.
    Value constant(Array array);

    /// Makes a value an output. If the descriptor is virtual, only checks its dimensions and type.
    void output(Value value, const TensorDescriptor &descriptor);
    /// A packed output, with a negative id of the graph's choosing. An input under its own name is an output as it is.
    void output(Value value, const std::string &name);
    /// dst = alpha * value + beta * dst, for by-value inputs alpha and beta. While beta is zero, dst is not read.
    void output(Value value, const TensorDescriptor &dst, Value alpha, Value beta);

    /// `weights` are [filters, channels / groups, kernel...], and `bias` is [filters] or none.
    Value convolution(Value x, Value weights, Value bias = {}, const Conv3dInfo &info = {});
    /// Transposed convolution. `weights` and `bias` are as for convolution().
    Value deconvolution(Value x, Value weights, Value bias = {}, const DeconvolutionInfo &info = {});
    /// Multiplies the last axis of `x` by `weights`, which are [outputs, inputs].
    Value fully_connected(Value x, Value weights, Value bias = {}, bool enable_fast_math = false);
    /// Multiplies as NumPy's matmul does. A constant matrix on the right makes it fully_connected().
    Value matmul(Value a, Value b, bool enable_fast_math = false);
    /// softmax(query key^T * scale + mask) value, for [batch, heads, tokens, size] or the last two or three of those
    /// axes. Groups of heads may share their keys and values. `mask` is none, or broadcasts to [batch, heads, queries,
    /// keys]; a BOOL one is true for the keys that are seen. A query that sees none gives zeros.
    Value attention(Value query, Value key, Value value, Value mask = {}, const AttentionInfo &info = {});
    /// `indices`, if asked for, count the elements of a batch item in reading order.
    Value pooling(Value x, const Pooling3dLayerInfo &info, Value *indices = nullptr);
    /// An LSTM, a GRU or a plain RNN. `x` is [steps, batch, inputs] or, if `info` says so, batch-major. The states and
    /// the lengths, which may be of any integer type, are as in RecurrentStates.
    RecurrentResults recurrent(Value x, const std::vector<RecurrentDirection> &weights, const RecurrentInfo &info = {},
                               Value initial_hidden = {}, Value initial_cell = {}, Value lengths = {});
    /// Another name, which suits the default cell.
    RecurrentResults lstm(Value x, const std::vector<RecurrentDirection> &weights, const RecurrentInfo &info = {},
                          Value initial_hidden = {}, Value initial_cell = {}) {
        return recurrent(x, weights, info, initial_hidden, initial_cell);
    }

    /// A function of each element of an F16 or F32 tensor.
    Value activation(Value x, const ActivationLayerInfo &info);
    /// Broadcasts as NumPy does. Integers wrap, and their division rounds toward zero.
    Value arithmetic(Arithmetic operation, Value a, Value b);
    Value add(Value a, Value b) { return arithmetic(Arithmetic::ADD, a, b); }
    Value multiply(Value a, Value b) { return arithmetic(Arithmetic::MULTIPLY, a, b); }
    /// A function of each element of a float tensor.
    Value function(Function which, Value x);
    /// Gives BOOLs.
    Value compare(Comparison comparison, Value a, Value b);
    /// `a` where the BOOL `condition` is true, and `b` elsewhere.
    Value select(Value condition, Value a, Value b);
    /// (x - mean) / sqrt(variance + epsilon) * gamma + beta, with parameters that are [channels].
    Value batch_normalisation(Value x, Value mean, Value variance, Value beta, Value gamma, float epsilon);
    /// A float becomes an integer by rounding toward zero, and always saturates.
    Value cast(Value x, DataType type, ConvertPolicy policy = ConvertPolicy::SATURATE);

    /// round(x / scale) + zero, with ties to even, saturated to the integer type of `zero`. Both broadcast to `x`.
    Value quantize(Value x, Value scale, Value zero);
    /// (x - zero) * scale, in the type of `scale`. `zero` has the type of `x`, or is none. Operators between this and
    /// quantize() compute on the bytes where they can, and constant bytes with two axes or more stay bytes on the
    /// device.
    Value dequantize(Value x, Value scale, Value zero = {});
    /// The exact S32 sums of a convolution. `x` has one zero point, and `weights` one, or one for each filter.
    Value integer_convolution(Quantized x, Quantized weights, const Conv3dInfo &info = {});
    /// Those of a matmul(). The zero points broadcast to their operands.
    Value integer_matmul(Quantized a, Quantized b);

    /// A statistic of the elements along some axes, which stay as unit axes or are dropped.
    Value reduce(Statistic statistic, Value x, const Shape &axes, bool keep_axes = true);
    /// The S32 index of an extreme along one axis, which stays as a unit axis.
    Value place_of(Extreme extreme, Value x, int64_t axis);
    /// The softmax along one axis, or its logarithm.
    Value softmax(Value x, int64_t axis, bool logarithm = false);
    /// (x - mean) / sqrt(variance + epsilon), with the statistics along these axes. This is layer, group or instance
    /// normalisation, and the scale and shift that follow it join its launch.
    Value normalise(Value x, const Shape &axes, float epsilon);
    /// x / (bias + scale * sum)^power, for the sum of the squares of the `size` channels around each.
    Value local_response(Value x, int64_t size, float bias, float scale, float power);
    /// Running sums or products along an axis. Exclusive ones leave out each element's own.
    Value cumulative(Arithmetic operation, Value x, int64_t axis, bool exclusive = false, bool reverse = false);
    /// The k largest or smallest along an axis, best first, and their S32 indices. Equal ones keep their order.
    std::pair<Value, Value> top_k(Value x, int64_t axis, int64_t k, bool largest = true);

    /// @name As ONNX's operators of these names
    /// A negative index counts back from the end. One that is out of range reads zero, or writes nothing.
    /// @{
    Value gather(Value x, Value indices, int64_t axis);
    Value gather_elements(Value x, Value indices, int64_t axis);
    Value gather_nd(Value x, Value indices, int64_t batch_axes = 0);
    Value scatter_elements(Value x, Value indices, Value updates, int64_t axis);
    Value scatter_nd(Value x, Value indices, Value updates);
    /// @}
    /// Samples images at the points of `grid`, which is [batch, sizes..., coordinates], with x first and from -1 to 1.
    Value grid_sample(Value x, Value grid, const GridSampleInfo &info = {});

    /// `before` and `after` have an amount, zero or more, for every axis.
    Value pad(Value x, const Shape &before, const Shape &after, PaddingMode mode = PaddingMode::CONSTANT,
              float fill = 0);
    /// `shape` has the new size of every axis.
    Value resize(Value x, const Shape &shape, const ResizeInfo &info = {});
    /// The parts must agree in every other axis.
    Value concatenate(const std::vector<Value> &parts, int64_t axis);
    /// The same elements, in reading order, in another shape.
    Value reshape(Value x, const Shape &shape);
    /// Axis i of the result is axis `order[i]` of `x`.
    Value transpose(Value x, const Shape &order);
    /// `count` elements of one axis: `first`, and every `step`th after it. The step may be negative.
    Value slice(Value x, int64_t axis, int64_t first, int64_t count, int64_t step = 1);
    /// Repeats `x` as NumPy's broadcast_to does.
    Value broadcast(Value x, const Shape &shape);

    /// Makes build() compute in F16, BFLOAT16 or F32, whichever the tensors have. A 16-bit type then applies only where
    /// it can lose nothing but the last digits, also to inputs and outputs: Network::inputs() and outputs() give their
    /// types. With `keep_port_types` those stay as they were declared, and the device converts them.
    void set_float_type(DataType type, bool keep_port_types = false);
    /// Names the operators that are added from now on, for Network::layers().
    void set_layer_name(std::string name);
    /// In reading order.
    Shape shape(Value value) const;
    DataType data_type(Value value) const;
    /// The elements of a constant; null for any other value. What the host cannot fold is computed now by the current
    /// scheduler's device, and is no constant while there is none.
    std::shared_ptr<const Array> known(Value value) const;

    /// Fuses, lays out and plans what the outputs need, and starts to build its programs.
    Network build(const BuildOptions &options = {}) const &;
    /// The same without a copy of the graph, which is then spent.
    Network build(const BuildOptions &options = {}) &&;

private:
    /// Runs the passes.
    static Network compile(Program program, const BuildOptions &options);
    /// Makes constants of values that follow from constants alone.
    static void fold(Program &program, const std::vector<Value> &values);

    std::unique_ptr<Program> _program;
};

}  // namespace arm_like::graph
