// One pass over the nodes in order. A node that is absorbed gives its place and its outputs to the producer of one of
// its inputs, so that whatever else it read has been computed by then.
#include "src/graph/Fusion.h"

#include <cmath>

#include "src/graph/Branches.h"
#include "src/graph/Filters.h"
#include "src/graph/Precision.h"
#include "src/operators/SeparableSelection.h"

namespace arm_like::graph {
namespace {

using Filtering = op::Convolution::Input;

/// Whether scaling takes no filter out of the range in which its weights keep their digits, or further below it.
bool filters_survive(const Array &weights, const PerChannel &scaling, DataType type) {
    const Array before = Array::of(scaling.values.shape, largest_magnitudes(weights, weights.shape[0]));
    const std::vector<double> after = scaling.on_filters(before, DataType::F64).values<double>();
    return std::ranges::equal(before.values<double>(), after, [&](double old, double scaled) {
        return weights_fit(std::abs(scaled), type) || (std::abs(scaled) >= old && std::abs(scaled) < 1);
    });
}

class Fuser {
public:
    explicit Fuser(Program &program)
        : _program(program), _producers(program.producers()), _reads(program.read_counts()) {}

    void visit(Node &node) {
        if (node.as<op::Convolution>()) return take_padding(node);
        const size_t operands = node.is_map(Operation::ADD) ? 2 : 1;
        for (size_t i = 0; i < operands; ++i) {
            Node *producer = sole_producer(node.inputs[i]);
            if (!producer || _program[node.inputs[i]].shape != _program[node.outputs[0]].shape) continue;
            if (!absorb(*producer, node, node.inputs.size() == 2 ? node.inputs[1 - i] : Value{})) continue;
            return take_over(node, *producer);
        }
    }

    void join_separable(Node &node, const DeviceFacts &facts) {
        if (!is_constant_convolution(node) || node.inputs[Filtering::ALPHA]) return;
        Node *producer = sole_producer(node.inputs[Filtering::SRC]);
        if (!producer || !is_constant_convolution(*producer) || producer->inputs[Filtering::RESIDUAL]) return;
        const Value residual = node.inputs[Filtering::RESIDUAL];
        for (const Value value :
             {producer->inputs[Filtering::SRC], node.inputs[Filtering::SRC], residual, node.outputs[0]})
            if (value && (_program[value].type != node.precision || producer->precision != node.precision)) return;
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

        std::vector<float> parameters;
        append_rows(parameters, _program, *producer, problem.channels());
        append_rows(parameters, _program, node, problem.filter_pitch());
        const Shape length{std::ssize(parameters)};
        producer->op = joined;
        producer->inputs[Filtering::WEIGHTS] =
            _program.add_folded(length, [&] { return Array::of(length, std::move(parameters)); });
        producer->inputs[Filtering::BIAS] = {};
        producer->inputs[Filtering::RESIDUAL] = residual;
        take_over(node, *producer);
    }

private:
    static void take_over(Node &node, Node &producer) {
        producer.add_name(node.name);
        producer.outputs = node.outputs;
        node = producer;
        producer.outputs.clear();
    }

    bool is_constant_convolution(const Node &node) const {
        return has_constant_filters(_program, node) && !node.as<op::Convolution>()->dense &&
               !node.as<op::Convolution>()->combination;
    }

    /// The node that computes a value, if only one operand reads it.
    Node *sole_producer(Value value) const { return _reads[value.index] == 1 ? _producers[value.index] : nullptr; }

    void take_padding(Node &node) {
        auto &[info, dense, combination, depthwise] = *node.as<op::Convolution>();
        const Node *producer = sole_producer(node.inputs[Filtering::SRC]);
        const op::Resample *pad = producer ? producer->as<op::Resample>() : nullptr;
        const int zero = node.quantization ? node.quantization->src.uniform().offset : 0;
        if (pad && producer->quantization && producer->quantization->src != producer->quantization->dst) return;
        if (!pad || pad->border != Border::CONSTANT || pad->fill != float(zero) || dense ||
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
        ActivationLayerInfo *activation = producer.activation();
        if (!activation || producer.quantization || producer.inputs[Filtering::ALPHA]) return false;
        const Tensor &result = _program[node.outputs[0]];
        const bool convolves = producer.as<op::Convolution>();
        if (node.is_map(Operation::SOURCE) || node.is_map(Operation::CAST))
            return convolves && result.type == DataType::F32 && node.as<op::Map>()->expression.type() == DataType::F32;
        if (activation->enabled()) return false;
        if (node.is_map(Operation::ACTIVATE)) {
            *activation = node.as<op::Map>()->expression.activation();
            return true;
        }

        if (producer.inputs[Filtering::RESIDUAL] || (convolves && producer.as<op::Convolution>()->combination))
            return false;
        if (node.as<op::Blend>() && convolves && result.type == producer.precision) {
            std::ranges::copy(node.inputs.begin() + 1, node.inputs.end(), producer.inputs.begin() + Filtering::ALPHA);
            return true;
        }
        if (!node.as<op::Map>() || !other) return false;
        if (_program[other].constant) {
            const size_t axis = convolves ? channel_axis(*producer.as<op::Convolution>(), result.shape.size()) : 1;
            const std::optional<PerChannel> step = PerChannel::of(_program, node, axis);
            return step && (fold_per_channel(producer, *step) || fold_relative_scales(producer, *step));
        }
        if (!node.is_map(Operation::ADD) || !convolves || _program[other].shape != result.shape) return false;
        if (add_branch(_program, producer, other, [&](Value value) { return sole_producer(value); })) {
            if (const Node *branch = sole_producer(other)) producer.add_name(branch->name);
        } else {
            producer.inputs[Filtering::RESIDUAL] = other;
        }
        return true;
    }

    /// Moves it into the weights and the bias, if they stay in range.
    bool fold_per_channel(Node &filtering, const PerChannel &step) {
        Value &weights = filtering.inputs[Filtering::WEIGHTS], &bias = filtering.inputs[Filtering::BIAS];
        if ((bias && !_program[bias].constant) || (step.scales() && !_program[weights].constant)) return false;
        const Array new_bias = step.on_filters(bias_of(_program, filtering), DataType::F32);
        if (!std::isfinite(largest_magnitudes(new_bias.cast(filtering.precision))[0])) return false;
        if (step.scales()) {
            const Array old = *_program[weights].constant;
            if (!filters_survive(old, step, filtering.precision)) return false;
            weights = _program.add_folded(old.shape, [&] { return step.on_filters(old, filtering.precision); });
        }
        if (bias || !step.scales()) bias = _program.add_folded(new_bias.shape, [&] { return Array(new_bias); });
        return true;
    }

    /// Scales that are all too small or too large for the weights may still fit relative to the largest, which the
    /// convolution's epilogue then applies in F32.
    bool fold_relative_scales(Node &filtering, const PerChannel &step) {
        op::Convolution *convolution = filtering.as<op::Convolution>();
        if (!convolution || step.operation != Operation::MULTIPLY) return false;
        const float largest = largest_magnitudes(step.values)[0];
        if (!std::isnormal(largest)) return false;
        const Array relative =
            combined(Operation::DIVIDE, {step.values, Array::of({}, std::vector{largest})}, DataType::F32);
        if (!fold_per_channel(filtering, {step.operation, relative})) return false;
        convolution->combination = Expression::source(0, DataType::F32) * Expression::constant(largest);
        return true;
    }

    Program &_program;
    std::vector<Node *> _producers;
    std::vector<int> _reads;
};

}  // namespace

void fuse_into_layers(Program &program) {
    for (Fuser fuser(program); Node & node : program.nodes) fuser.visit(node);
    program.prune();
}

void fuse_separables(Program &program, const DeviceFacts &facts) {
    for (Fuser fuser(program); Node & node : program.nodes) fuser.join_separable(node, facts);
    program.prune();
}

}  // namespace arm_like::graph
