#include "src/graph/MapFusion.h"

namespace arm_like::graph {
namespace {

/// Each source holds registers for a whole run of elements. A constant of one element is a literal, and holds none.
constexpr int most_sources = 6;
constexpr size_t most_steps = 96;

/// `reader` with the work of `producer` in place of its result; nothing if that would be too large.
std::optional<Node> merged(const Program &program, const Node &producer, const Node &reader) {
    std::vector<Value> inputs;
    std::vector<Expression> sources;
    const auto source_for = [&](Value value) {
        const size_t index = std::ranges::find(inputs, value) - inputs.begin();
        if (index == inputs.size()) {
            inputs.push_back(value);
            sources.push_back(Expression::source(index, on_device(program[value].type)));
        }
        return sources[index];
    };
    std::vector<Expression> inner, outer;
    std::ranges::transform(producer.inputs, std::back_inserter(inner), source_for);
    const Expression result = producer.as<op::Map>()->expression.with_sources(inner);
    std::ranges::transform(reader.inputs, std::back_inserter(outer),
                           [&](Value input) { return input == producer.outputs[0] ? result : source_for(input); });
    const Expression whole = reader.as<op::Map>()->expression.with_sources(outer);

    const auto is_loaded = [&](Value input) { return !program[input].constant || count_of(program[input].shape) > 1; };
    if (std::ranges::count_if(inputs, is_loaded) > most_sources || whole.steps().size() > most_steps) return {};
    Node node{op::Map{whole}, inputs, reader.outputs, producer.name};
    node.add_name(reader.name);
    return node;
}

}  // namespace

void find_swishes(Program &program) {
    const std::vector<Node *> producers = program.producers();
    const std::vector<int> reads = program.read_counts();
    for (Node &node : program.nodes) {
        for (size_t i = 0; i < 2 && node.is_map(Operation::MULTIPLY); ++i) {
            const Node *gate = reads[node.inputs[i].index] == 1 ? producers[node.inputs[i].index] : nullptr;
            if (!gate || !gate->is_map(Operation::ACTIVATE) || gate->inputs[0] != node.inputs[1 - i]) continue;
            const Expression &sigmoid = gate->as<op::Map>()->expression;
            if (sigmoid.activation().activation() != ActivationFunction::LOGISTIC) continue;
            node.op = op::Map{sigmoid.operands()[0].activated(ActivationFunction::SWISH)};
            node.inputs = gate->inputs;
        }
    }
    program.prune();
}

void merge_maps(Program &program) {
    const std::vector<Node *> producers = program.producers();
    std::vector<int> reads = program.read_counts();
    const auto count_reads = [&](const Node &node, int change) {
        for (const Value input : node.inputs) reads[input.index] += change;
    };
    for (Node &node : program.nodes) {
        // A merge may leave this node the only reader of an earlier input, so each starts the search again.
        for (size_t next = 0; node.as<op::Map>() && next < node.inputs.size();) {
            const Value input = node.inputs[next++];
            const Node *producer = producers[input.index];
            if (!producer || !producer->as<op::Map>() || reads[input.index] != std::ranges::count(node.inputs, input))
                continue;
            const std::optional<Node> both = merged(program, *producer, node);
            if (!both) continue;
            count_reads(*producer, -1), count_reads(node, -1), count_reads(*both, 1);
            node = *both;
            next = 0;
        }
    }
    program.prune();
}

}  // namespace arm_like::graph
