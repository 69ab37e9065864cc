// Whoever asks for F16 vouches that the operands and results of the products fit it, and for nothing else. So a tensor
// is stored in F16 in only three cases, and otherwise in F32, even if the graph says F16:
//
//   1. A product reads it, or reads a copy that holds all of it.
//   2. It is a product's result, or follows from F16 tensors by steps that keep both their range and their digits.
//   3. It would be rounded anyway: all its readers only pass elements on, to tensors that are F16.
//
// A square, a sum, a mean or a variance that feeds more arithmetic is none of these, and nor is an attention's mask.
//
// The same goes for BF16, which has the range but fewer digits. A graph computes in only one of the two.
#include "src/graph/Precision.h"

#include <cfloat>
#include <cmath>
#include <ranges>

#include "src/graph/Folding.h"

namespace arm_like::graph {
namespace {

constexpr float largest_half = 65504;

/// Whether every element of the result is an element of an operand, or a constant that F16 holds.
bool only_selects(const Node &node) {
    if (const auto *pooling = node.as<op::Pooling>()) return pooling->info.pool_type == PoolingType::MAX;
    if (const auto *resample = node.as<op::Resample>())
        return std::ranges::none_of(resample->axes, &Resampling::Axis::linear) &&
               float(half(resample->fill)) == resample->fill && float(bfloat16(resample->fill)) == resample->fill;
    if (const auto *reduce = node.as<op::Reduce>())
        return reduce->is_plain(Reducer::MIN) || reduce->is_plain(Reducer::MAX);
    if (const auto *indexed = node.as<op::Indexed>()) return indexed->kind != op::Indexed::Kind::INTERPOLATE;
    return node.as<op::Pick>() || node.as<op::Reshape>() || node.as<op::Concatenate>() || node.as<op::TopK>();
}

/// Whether an F16 tensor stays within F16's range, and loses no more digits by being rounded after the function than
/// before it. A logistic function fails the second: F16 would flush its small results to zero.
bool is_gentle(const ActivationLayerInfo &info) {
    using enum ActivationFunction;
    const float a = std::abs(info.a());
    switch (info.activation()) {
        case RELU:
        case ABS:
        case HARD_SWISH:
        case GELU:
        case SOFTSIGN:
        case SWISH: return true;
        case LEAKY_RELU: return a <= 1;
        case TANH:
        case ELU:
        case BOUNDED_RELU: return a <= largest_half;
        case LU_BOUNDED_RELU: return info.b() <= largest_half && info.a() >= -largest_half;
        default: return false;
    }
}

/// Whether operands within F16's range give a result within it.
bool keeps_range(const Node &node) {
    if (node.is_map(Operation::ACTIVATE)) {
        const ActivationLayerInfo &info = node.as<op::Map>()->expression.activation();
        using enum ActivationFunction;
        return is_gentle(info) ||
               std::ranges::count(std::array{LOGISTIC, HARD_SIGMOID, SOFT_RELU, SQRT}, info.activation()) > 0;
    }
    if (const auto *pooling = node.as<op::Pooling>()) return pooling->info.pool_type != PoolingType::L2_NORM;
    if (const auto *reduce = node.as<op::Reduce>(); reduce && (reduce->is_softmax || reduce->is_plain(Reducer::MEAN)))
        return true;
    if (const auto *resample = node.as<op::Resample>()) return std::abs(resample->fill) <= largest_half;
    return only_selects(node);
}

class Narrower {
public:
    Narrower(Program &program, DataType narrow)
        : _program(program), _narrow(narrow), _facts(program.tensors.size()), _producers(program.producers()) {}

    void run() {
        find_candidates();
        for (Node &node : _program.nodes)
            if (node.is_product() && !node.quantization)
                node.precision = of(node.outputs[0]).may_be_half && constants_fit(node) ? _narrow : DataType::F32;
        look_backward();
        for (const Node &node : _program.nodes) look_forward(node);
        look_backward();
        widen_parts();

        for (size_t i = 0; i < _facts.size(); ++i)
            if (_facts[i].may_be_half) _program.tensors[i].type = _facts[i].is_half ? _narrow : DataType::F32;
    }

private:
    struct Facts {
        bool may_be_half = false;  ///< It is a float that the graph or its float type lets be F16
        bool is_half = false;
        bool is_operand = false;  ///< Case 1
        bool in_range = false;    ///< Its elements cannot overflow F16
    };

    Facts &of(Value value) { return _facts[value.index]; }

    /// An F32 tensor that comes of a cast from F16 is what its author meant, and so is all that is computed from it.
    void find_candidates() {
        std::vector<bool> meant(_facts.size());
        for (const Node &node : _program.nodes) {
            const bool widens = node.is_map(Operation::CAST) && _program[node.inputs[0]].type == _narrow;
            const bool follows =
                std::ranges::any_of(node.inputs, [&](Value input) { return input && meant[input.index]; });
            for (const Value output : node.outputs)
                meant[output.index] = _program[output].type == DataType::F32 && (widens || follows);
            if (node.as<op::Recurrence>() && node.outputs.size() > 2)
                meant[node.outputs[2].index] = true;  // The cell state
        }
        for (size_t i = 0; i < _facts.size(); ++i) {
            const Tensor &tensor = _program.tensors[i];
            if (tensor.constant || (tensor.port && tensor.port->is_by_value())) continue;
            const bool declared = tensor.type == _narrow;
            const bool kept = meant[i] || (tensor.port && _program.keep_port_types);
            _facts[i].may_be_half =
                declared || (tensor.type == DataType::F32 && _program.float_type == _narrow && !kept);
            _facts[i].is_half = _facts[i].in_range = declared && tensor.port;
        }
    }

    bool constants_fit(const Node &product) const {
        for (size_t i = 0; i < product.inputs.size(); ++i) {
            const auto constant = product.inputs[i] ? _program[product.inputs[i]].constant : nullptr;
            if (!constant || constant->type == _narrow || !product.multiplies(i)) continue;
            const float largest = largest_magnitudes(*constant)[0];
            // Only matrices are scaled by what they multiply. A small bias may vanish.
            if (constant->shape.size() > 1 ? !weights_fit(largest, _narrow) : !(largest <= largest_half)) return false;
        }
        return true;
    }

    bool holds_all_of(const Node &node, Value input) const {
        if (const auto *pick = node.as<op::Pick>())
            return std::ranges::count(pick->steps, 0) > 0 ||
                   count_of(_program[node.outputs[0]].shape) == count_of(_program[input].shape);
        return !node.as<op::Pooling>() && !node.as<op::Indexed>() &&
               count_of(_program[node.outputs[0]].shape) >= count_of(_program[input].shape);
    }

    /// Cases 1 and 3.
    void look_backward() {
        std::vector<bool> is_read(_facts.size()), is_read_in_full(_facts.size());
        const auto settle = [&](Value value) {
            Facts &facts = of(value);
            facts.is_half |=
                facts.may_be_half && (facts.is_operand || (is_read[value.index] && !is_read_in_full[value.index]));
        };
        for (const Node &node : std::views::reverse(_program.nodes)) {
            for (const Value output : node.outputs) settle(output);
            const bool selects = only_selects(node) && node.outputs.size() == 1;
            const Facts &result = of(node.outputs[0]);
            for (size_t i = 0; i < node.inputs.size(); ++i) {
                const Value input = node.inputs[i];
                if (!input) continue;
                const bool multiplied = node.multiplies(i) && node.precision == _narrow;
                of(input).is_operand |= multiplied || (selects && result.is_operand && holds_all_of(node, input));
                is_read[input.index] = true;
                if (!selects || !result.is_half) is_read_in_full[input.index] = true;
            }
        }
        for (int i = 0; i < std::ssize(_facts); ++i)
            if (!_producers[i]) settle({i});
    }

    /// Whether it adds a constant to a product's result, too small to carry F16's largest number over to infinity.
    bool adds_bias(const Node &node) const {
        if (!node.is_map(Operation::ADD)) return false;
        const Node *product = _producers[node.inputs[0].index];
        const auto bias = _program[node.inputs[1]].constant;
        return product && product->is_product() && product->precision == _narrow && bias &&
               largest_magnitudes(*bias)[0] < 16;
    }

    bool yields_halves(const Node &node) {
        if (node.is_product()) return node.precision == _narrow;
        if (node.is_map(Operation::CAST)) {
            const Expression &cast = node.as<op::Map>()->expression;
            return cast.type() == _narrow || data_size_from_type(cast.operands()[0].type()) == 1;
        }
        const bool gentle = node.is_map(Operation::ACTIVATE) && is_gentle(node.as<op::Map>()->expression.activation());
        return adds_bias(node) || ((gentle || only_selects(node)) && all_inputs(node, &Facts::is_half));
    }

    bool all_inputs(const Node &node, bool Facts::*fact) {
        return std::ranges::all_of(node.inputs, [&](Value input) {
            if (!input || !is_data_type_float(_program[input].type)) return true;  // Indices
            const auto constant = _program[input].constant;
            return constant ? constant->type == _narrow : of(input).*fact || of(input).is_half;
        });
    }

    /// Case 2. An output is rounded only once, so its range is all that matters.
    void look_forward(const Node &node) {
        const bool halves = yields_halves(node),
                   in_range = halves || (keeps_range(node) && all_inputs(node, &Facts::in_range));
        for (const Value output : node.outputs) {
            Facts &facts = of(output);
            facts.in_range |= in_range;
            facts.is_half |= facts.may_be_half && (_program[output].port ? in_range : halves);
        }
    }

    /// A part of an F32 concatenation is written in F32 at once, if nothing else reads it. It then needs no copy.
    void widen_parts() {
        const std::vector<int> reads = _program.read_counts();
        const auto is_private = [&](Value value) {
            return reads[value.index] == 1 && _producers[value.index] && !of(value).is_operand;
        };
        for (const Node &node : _program.nodes) {
            if (!node.as<op::Concatenate>() || of(node.outputs[0]).is_half) continue;
            for (const Value part : node.inputs) {
                std::vector<Value> chain{part};
                while (is_private(chain.back()) && is_rearrangement(_producers[chain.back().index]))
                    chain.push_back(_producers[chain.back().index]->inputs[0]);
                const Node *writer = is_private(chain.back()) ? _producers[chain.back().index] : nullptr;
                if (writer && (writer->as<op::Convolution>() || writer->as<op::MatMul>() || writer->as<op::Map>()))
                    for (const Value value : chain) of(value).is_half = false;
            }
        }
    }

    Program &_program;
    DataType _narrow;
    std::vector<Facts> _facts;
    std::vector<Node *> _producers;
};

/// Turns a 16-bit type into F32. Unless the caller has named a float type, ports keep theirs and casts still round.
void widen(Program &program, DataType narrow) {
    const bool ports_follow = program.float_type && !program.keep_port_types;
    for (Tensor &tensor : program.tensors)
        if (tensor.type == narrow && !tensor.constant && (ports_follow || !tensor.port)) tensor.type = DataType::F32;
    for (Node &node : program.nodes) {
        if (node.precision == narrow) node.precision = DataType::F32;
        if (Expression *cast = node.is_map(Operation::CAST) ? &node.as<op::Map>()->expression : nullptr;
            cast && cast->type() == narrow && program.float_type)
            *cast = cast->operands()[0].cast(DataType::F32);
    }
}

/// The type that the caller has named, or else the 16-bit one that the graph computes with.
DataType leading_type(const Program &program) {
    const bool has_bfloat16 = std::ranges::count(program.nodes, DataType::BFLOAT16, &Node::precision) > 0;
    return program.float_type.value_or(has_bfloat16 ? DataType::BFLOAT16 : DataType::F16);
}

void retype_ports(Program &program) {
    for (Tensor &tensor : program.tensors) {
        if (!tensor.port || tensor.port->data_type() == tensor.type) continue;
        tensor.port = TensorDescriptor::Builder(*tensor.port).data_type(tensor.type).build();
        for (auto *ports : {&program.inputs, &program.outputs})
            for (TensorDescriptor &port : *ports)
                if (port.id() == tensor.port->id()) port = *tensor.port;
    }
}

}  // namespace

bool weights_fit(double largest, DataType type) {
    const auto [least, most] = type == DataType::F16 ? std::pair(0x1p-14F, largest_half) : std::pair(FLT_MIN, FLT_MAX);
    return largest == 0 || (largest >= least && largest <= most);
}

void choose_precisions(Program &program) {
    const DataType leading = leading_type(program);
    for (const DataType narrow : {DataType::F16, DataType::BFLOAT16})
        if (narrow != leading) widen(program, narrow);
    if (leading != DataType::F32) Narrower(program, leading).run();
    retype_ports(program);

    for (Node &node : program.nodes) {
        if (node.is_product() || !is_data_type_float(node.precision)) continue;
        const bool narrow = program[node.inputs[0]].type == leading && program[node.outputs[0]].type == leading;
        node.precision = narrow ? leading : DataType::F32;
    }
}

}  // namespace arm_like::graph
