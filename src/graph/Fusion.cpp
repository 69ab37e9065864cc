// One pass over the nodes in order. A node that is absorbed gives its place and its outputs to the producer of one of
// its inputs, so that whatever else it read has been computed by then.
#include "src/graph/Fusion.h"

#include "src/graph/Folding.h"
#include "src/operators/SeparableSelection.h"

namespace arm_like::graph {
namespace {

using Filtering = op::Convolution::Input;

ActivationLayerInfo *activation_of(Node &node) {
    if (auto *convolution = std::get_if<op::Convolution>(&node.operation)) return &convolution->info.act_info;
    if (auto *deconvolution = std::get_if<op::Deconvolution>(&node.operation)) return &deconvolution->info.act_info;
    auto *map = std::get_if<op::Map>(&node.operation);
    return map && !map->operation.starts_with("cast") ? &map->activation : nullptr;
}

/// Whether the node ends with its sums and its bias.
bool is_plain_filtering(Node &node) {
    return (node.as<op::Convolution>() || node.as<op::Deconvolution>()) && !activation_of(node)->enabled() &&
           !node.inputs[Filtering::RESIDUAL];
}

bool is_map(const Node &node, std::string_view operation) {
    return node.as<op::Map>() && node.as<op::Map>()->operation == operation;
}

class Fuser {
public:
    explicit Fuser(Program &program) : _program(program), _producers(program.producers()), _reads(_producers.size()) {
        for (const Node &node : program.nodes)
            for (const Value value : node.inputs)
                if (value) ++_reads[value.index];
    }

    void visit(Node &node) {
        if (node.as<op::Convolution>()) return take_padding(node);
        find_swish(node);
        const size_t operands = is_map(node, "add") ? 2 : 1;
        for (size_t i = 0; i < operands; ++i) {
            Node *producer = sole_producer(node.inputs[i]);
            if (!producer || _program[node.inputs[i]].shape != _program[node.outputs[0]].shape) continue;
            if (!absorb(*producer, node, node.inputs.size() == 2 ? node.inputs[1 - i] : Value{})) continue;
            return take_over(node, *producer);
        }
    }

    /// Joins a pointwise convolution to the depthwise one before it, once both have absorbed all that they can.
    void join_separable(Node &node, const DeviceFacts &facts) {
        if (!has_constant_filters(node) || node.inputs[Filtering::ALPHA]) return;
        Node *producer = sole_producer(node.inputs[Filtering::SRC]);
        if (!producer || !has_constant_filters(*producer) || producer->inputs[Filtering::RESIDUAL]) return;
        const op::Separable joined{producer->as<op::Convolution>()->info, node.as<op::Convolution>()->info,
                                   _program[producer->inputs[Filtering::WEIGHTS]].shape};
        const Shape &second = _program[node.inputs[Filtering::WEIGHTS]].shape;
        if (count_of(second) != second[0] * joined.depthwise_weights[0] || joined.pointwise.num_groups != 1) return;
        const auto volume = [&](Value value) {
            return packed_volume(_program[value].shape, _program[value].type, DataLayout::NDHWC);
        };
        const SeparableProblem problem =
            joined.problem(volume(producer->inputs[Filtering::SRC]), volume(node.outputs[0]));
        if (!separable_wins(problem, facts)) return;

        Array parameters;
        append_rows(parameters.values, *producer, problem.channels());
        append_rows(parameters.values, node, problem.filter_pitch());
        parameters.shape = {std::ssize(parameters.values)};
        producer->operation = joined;
        producer->inputs[Filtering::WEIGHTS] =
            _program.add_folded(parameters.shape, [&] { return std::move(parameters); });
        producer->inputs[Filtering::BIAS] = {};
        producer->inputs[Filtering::RESIDUAL] = node.inputs[Filtering::RESIDUAL];
        take_over(node, *producer);
    }

private:
    static void take_over(Node &node, Node &producer) {
        if (producer.name != node.name && !node.name.empty())
            producer.name += (producer.name.empty() ? "" : " + ") + node.name;
        producer.outputs = node.outputs;
        node = producer;
        producer.outputs.clear();
    }

    bool has_constant_filters(const Node &node) const {
        if (node.outputs.empty() || !node.as<op::Convolution>() || node.as<op::Convolution>()->dense) return false;
        const Value bias = node.inputs[Filtering::BIAS];
        return _program[node.inputs[Filtering::WEIGHTS]].constant && (!bias || _program[bias].constant);
    }

    /// A convolution's weights with a column for each filter, then a row for its bias.
    void append_rows(std::vector<double> &rows, const Node &convolution, size_t pitch) const {
        const Array &weights = *_program[convolution.inputs[Filtering::WEIGHTS]].constant;
        const size_t terms = weights.values.size() / weights.shape[0], start = rows.size();
        rows.resize(start + (terms + 1) * pitch);
        for (size_t i = 0; i < weights.values.size(); ++i)
            rows[start + i % terms * pitch + i / terms] = weights.values[i];
        if (const Value bias = convolution.inputs[Filtering::BIAS])
            std::ranges::copy(_program[bias].constant->values, &rows[start + terms * pitch]);
    }

    /// The node that computes a value, if only one operand reads it.
    Node *sole_producer(Value value) const { return _reads[value.index] == 1 ? _producers[value.index] : nullptr; }

    /// x * sigmoid(x)
    void find_swish(Node &node) {
        if (!is_map(node, "multiply")) return;
        for (const size_t i : {0, 1}) {
            Node *gate = sole_producer(node.inputs[i]);
            const Value x = node.inputs[1 - i];
            if (!gate || !is_map(*gate, "activate") || gate->inputs[0] != x ||
                activation_of(*gate)->activation() != ActivationFunction::LOGISTIC)
                continue;
            node.operation = op::Map{"activate", ActivationFunction::SWISH};
            node.inputs = {x};
            --_reads[x.index];
            return;
        }
    }

    void take_padding(Node &node) {
        auto &[info, dense] = std::get<op::Convolution>(node.operation);
        const Node *producer = sole_producer(node.inputs[Filtering::SRC]);
        const op::Resample *pad = producer ? producer->as<op::Resample>() : nullptr;
        if (!pad || pad->border != Border::CONSTANT || pad->fill != 0 || dense ||
            info.round_type != DimensionRoundingType::FLOOR)
            return;
        const Shape &from = _program[producer->inputs[0]].shape, &to = _program[producer->outputs[0]].shape;
        if (from[0] != to[0] || from[1] != to[1]) return;
        Padding3D &p = info.padding;
        const std::array ends{std::tie(p.left, p.right), std::tie(p.top, p.bottom), std::tie(p.front, p.back)};
        for (size_t axis = 2; axis < from.size(); ++axis) {
            const auto &[before, after] = ends[from.size() - 1 - axis];
            before -= pad->axes[axis].shift;
            after += to[axis] - from[axis] + pad->axes[axis].shift;
        }
        node.inputs[Filtering::SRC] = producer->inputs[0];
    }

    /// Makes `producer` do the work of `node` too, if it can. `other` is the second operand, if there is one.
    bool absorb(Node &producer, const Node &node, Value other) {
        const bool takes_residual = is_plain_filtering(producer) && producer.as<op::Convolution>();
        if (node.as<op::Blend>() && takes_residual) {
            std::ranges::copy(node.inputs.begin() + 1, node.inputs.end(), producer.inputs.begin() + Filtering::ALPHA);
            return true;
        }
        ActivationLayerInfo *activation = activation_of(producer);
        if (!activation || activation->enabled()) return false;
        if (is_map(node, "activate")) {
            *activation = node.as<op::Map>()->activation;
            return true;
        }
        if (!node.as<op::Map>() || !other) return false;
        if (_program[other].constant && is_plain_filtering(producer))
            return fold_per_channel(producer, node, *_program[other].constant);
        if (!is_map(node, "add")) return false;

        if (is_map(producer, "multiply")) {
            producer.operation = op::Map{"multiply_add"};
            producer.inputs.push_back(other);
            return true;
        }
        const Tensor &residual = _program[other], &sum = _program[node.outputs[0]];
        if (!takes_residual || residual.shape != sum.shape || residual.type != sum.type) return false;
        producer.inputs[Filtering::RESIDUAL] = other;
        return true;
    }

    /// Moves arithmetic with one constant for each channel into the weights and the bias.
    bool fold_per_channel(Node &filtering, const Node &node, const Array &constant) {
        const Shape shape = _program[node.outputs[0]].shape;
        const op::Convolution *convolution = filtering.as<op::Convolution>();
        const size_t channel_axis = convolution && convolution->dense ? shape.size() - 1 : 1;
        const Shape strides = broadcast_strides(constant.shape, packed_strides(constant.shape), shape);
        Value &weights = filtering.inputs[Filtering::WEIGHTS], &bias = filtering.inputs[Filtering::BIAS];

        const auto &names = op::Map::arithmetic;
        const auto operation = Arithmetic(std::ranges::find(names, node.as<op::Map>()->operation) - names.begin());
        const bool scales = operation == Arithmetic::MULTIPLY || operation == Arithmetic::DIVIDE;
        if (operation >= Arithmetic::MIN ||
            (strides[channel_axis] == 0 ? 1 : shape[channel_axis]) != count_of(constant.shape) ||
            (bias && !_program[bias].constant) || (scales && !_program[weights].constant))
            return false;

        Array vector = gathered(constant, {shape[channel_axis]}, {strides[channel_axis]});
        const auto fold = [&](const Array &parameter, const Shape &result) {
            return _program.add_folded(result, [&] { return combined(operation, parameter, vector); });
        };
        if (bias)
            bias = fold(*_program[bias].constant, vector.shape);
        else if (!scales)
            bias = fold({{}, DataType::F32, {0}}, vector.shape);
        vector.shape.resize(_program[weights].shape.size(), 1);
        if (scales) weights = fold(*_program[weights].constant, _program[weights].shape);
        return true;
    }

    Program &_program;
    std::vector<Node *> _producers;
    std::vector<int> _reads;
};

}  // namespace

void fuse(Program &program, const DeviceFacts &facts) {
    Fuser fuser(program);
    for (Node &node : program.nodes) fuser.visit(node);
    for (Node &node : program.nodes) fuser.join_separable(node, facts);
    program.prune();
}

}  // namespace arm_like::graph
