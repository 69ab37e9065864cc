#include "src/graph/Repeats.h"

#include <fmt/ranges.h>

#include <unordered_map>

namespace arm_like::graph {
namespace {

/// A text that two maps or views share only if they give the same result.
std::string signature_of(const Program &program, const Node &node) {
    const Tensor &result = program[node.outputs[0]];
    std::string text = fmt::format("{} {} {}", int(result.type), result.shape, node.op.index());
    const auto end = std::back_inserter(text);
    if (const op::Map *map = node.as<op::Map>()) text += map->expression.code();
    if (const op::Pick *pick = node.as<op::Pick>())
        fmt::format_to(end, "{}{}{}", pick->sources, pick->steps, pick->first);
    for (const Value input : node.inputs) {
        // Exporters write a number anew for each use.
        const auto &constant = program[input].constant;
        if (constant && constant->size() == 1)
            fmt::format_to(end, " ({})", Expression::constant(*constant).code());
        else
            fmt::format_to(end, " {}", input.index);
    }
    return text;
}

}  // namespace

void drop_repeats(Program &program) {
    std::vector<int> reads = program.read_counts();
    std::vector<Value> replacements(program.tensors.size());
    std::unordered_map<std::string, Value> first_results;
    for (Node &node : program.nodes) {
        for (Value &input : node.inputs)
            if (input && replacements[input.index]) input = replacements[input.index];
        const Value result = node.outputs[0];
        if (!(node.as<op::Map>() || node.as<op::Pick>() || node.as<op::Reshape>()) || program[result].port) continue;
        // Signatures take time, and a node that alone reads a tensor has no repeat.
        const auto is_shared = [&](Value input) { return program[input].constant || reads[input.index] > 1; };
        if (!std::ranges::all_of(node.inputs, is_shared)) continue;
        const auto [first, is_new] = first_results.emplace(signature_of(program, node), result);
        if (!is_new) replacements[result.index] = first->second;
        reads[result.index] = 2;  // A repeat may yet give it more readers
    }
    program.prune();
}

}  // namespace arm_like::graph
