#include "src/graph/Rewriter.h"

#include <deque>

namespace arm_like::graph {

Rewriter::Rewriter(Program &given)
    : program(given), _producers(given.tensors.size()), _reads(given.read_counts()), _copied_out(given.tensors.size()) {
    for (const Node &node : program.nodes)
        if (node.as<op::Concatenate>() || program[node.outputs[0]].port)
            for (const Value input : node.inputs)
                if (input) _copied_out[input.index] = true;
}

void Rewriter::apply(Program &program, Rule &rule) {
    Rewriter rewriter(program);
    std::vector<Node> given = std::exchange(program.nodes, {});
    std::deque<Node> added;
    for (Node &node : given) {
        program.layer_name = node.name;
        rule(rewriter, node);
        for (Node &fresh : std::exchange(program.nodes, {})) rewriter.keep(added.emplace_back(std::move(fresh)));
        rewriter.keep(node);
    }
    if (added.empty())
        program.nodes = std::move(given);
    else
        for (Node *node : rewriter._kept) program.nodes.push_back(std::move(*node));
    program.prune();
}

void Rewriter::keep(Node &node) {
    _producers.resize(program.tensors.size());
    _kept.push_back(&node);
    for (const Value output : node.outputs) _producers[output.index] = &node;
    if (node.as<op::Concatenate>()) _concatenations[node.inputs[0].index] = &node;
}

const Node *Rewriter::producer(Value value) const {
    const auto added = std::ranges::find(program.nodes, value, [](const Node &node) { return node.outputs[0]; });
    if (added != program.nodes.end()) return &*added;
    return size_t(value.index) < _producers.size() ? _producers[value.index] : nullptr;
}

const Node *Rewriter::sole_producer(Value value) const {
    // A rule gives what it adds to one reader.
    return size_t(value.index) >= _reads.size() || _reads[value.index] == 1 ? producer(value) : nullptr;
}

const Node *Rewriter::map(Value value, Operation operation) const {
    const Node *node = producer(value);
    if (!node || !node->is_map(operation)) return nullptr;
    const auto is_whole = [&](Value input) { return !program[input].constant && shape(input) == shape(value); };
    return std::ranges::any_of(node->inputs, is_whole) ? node : nullptr;
}

const Node *Rewriter::activation(Value value, ActivationFunction function) const {
    const Node *node = map(value, Operation::ACTIVATE);
    return node && node->as<op::Map>()->expression.activation() == ActivationLayerInfo(function) ? node : nullptr;
}

std::optional<float> Rewriter::scalar(Value value) const {
    const auto constant = program[value].constant;
    return constant && constant->size() == 1 ? std::optional(constant->values<float>()[0]) : std::nullopt;
}

Value Rewriter::unscaled(Value value, float &factor) const {
    const Node *product = map(value, Operation::MULTIPLY), *node = product ? product : map(value, Operation::DIVIDE);
    const std::optional<float> number = node ? scalar(node->inputs[1]) : std::nullopt;
    if (!number || !is_data_type_float(program[value].type)) return value;
    factor = product ? factor * *number : factor / *number;
    return unscaled(node->inputs[0], factor);
}

bool Rewriter::is_copied_out(Value value) const {
    return size_t(value.index) < _copied_out.size() && _copied_out[value.index];
}

const Node *Rewriter::concatenation_from(Value value) const {
    const auto found = _concatenations.find(value.index);
    return found == _concatenations.end() ? nullptr : found->second;
}

}  // namespace arm_like::graph
