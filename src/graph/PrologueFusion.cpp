#include "src/graph/PrologueFusion.h"

#include "src/graph/Filters.h"
#include "src/graph/Prices.h"
#include "src/operators/ConvSelection.h"

namespace arm_like::graph {
namespace {

using Inputs = op::Convolution::Input;

/// Whether a kernel of this node could read it in place of its input.
bool can_read(const Program &program, const Node &node, Value value) {
    return !program[value].constant && program[value].type == node.precision;
}

/// Whether a node is a convolution that could have a prologue.
bool takes_prologues(const Program &program, const Node &node, const DeviceFacts &facts) {
    const op::Convolution *convolution = node.as<op::Convolution>();
    return facts.is_mobile() && convolution && !convolution->dense && !node.quantization &&
           convolution->info.num_groups == 1 && can_read(program, node, node.inputs[Inputs::SRC]) &&
           packed_problem(program, node).is_pointwise();
}

double convolution_us(const ConvProblem &problem, const DeviceFacts &facts) {
    return stream_us(select_conv(problem, facts), facts);
}

/// A multiplication by one value for each image and channel, as a prologue.
struct Gating {
    Value scaled, gates;
    double added_us;
};

std::optional<Gating> gating_of(const Program &program, const Node &scaling, const Node &reader,
                                const DeviceFacts &facts) {
    if (!scaling.is_map(Operation::MULTIPLY) || scaling.inputs.size() != 2) return {};
    const Shape &whole = program[scaling.outputs[0]].shape;
    Shape vectors(whole.size(), 1);
    std::copy_n(whole.begin(), 2, vectors.begin());
    const bool gates_lead = program[scaling.inputs[0]].shape == vectors;
    const Value gates = scaling.inputs[!gates_lead], scaled = scaling.inputs[gates_lead];
    const DataType type = program[gates].type;
    if (program[gates].shape != vectors || program[gates].constant ||
        (type != reader.precision && type != DataType::F32) || program[scaled].shape != whole ||
        !can_read(program, reader, scaled))
        return {};
    const ConvProblem alone = packed_problem(program, reader);
    const ConvProblem both = alone.with_gates(packed_volume(vectors, type, DataLayout::NDHWC));
    return Gating{scaled, gates, convolution_us(both, facts) - convolution_us(alone, facts)};
}

bool take_gates(const Program &program, Node &node, const Node &scaling, const DeviceFacts &facts) {
    const std::optional<Gating> gating = gating_of(program, scaling, node, facts);
    if (!gating || gating->added_us >= moving_us(program, scaling, facts)) return false;
    node.inputs[Inputs::SRC] = gating->scaled;
    node.inputs[Inputs::FACTORS] = gating->gates;
    return true;
}

bool take_depthwise(Program &program, Node &node, const Node &filtering, const DeviceFacts &facts) {
    if (!has_constant_filters(program, filtering)) return false;
    const op::Convolution &first = *filtering.as<op::Convolution>();
    if (first.dense || first.combination || filtering.inputs[Inputs::RESIDUAL] || filtering.inputs[Inputs::ALPHA] ||
        filtering.precision != node.precision || !can_read(program, node, filtering.inputs[Inputs::SRC]))
        return false;
    const ConvProblem depthwise = packed_problem(program, filtering), alone = packed_problem(program, node);
    if (depthwise.channels() != 1 || depthwise.filters() != 1 ||
        convolution_us(alone.after_depthwise(depthwise), facts) >=
            convolution_us(depthwise, facts) + convolution_us(alone, facts))
        return false;

    std::vector<float> rows;
    append_rows(rows, program, filtering, depthwise.groups);
    const Shape length{std::ssize(rows)};
    node.inputs[Inputs::SRC] = filtering.inputs[Inputs::SRC];
    node.inputs[Inputs::FACTORS] = program.add_folded(length, [&] { return Array::of(length, std::move(rows)); });
    node.as<op::Convolution>()->depthwise = {first.info, program[filtering.inputs[Inputs::WEIGHTS]].shape};
    return true;
}

}  // namespace

double prologue_us(const Program &program, const Node &scaling, const DeviceFacts &facts) {
    const Value scaled = scaling.outputs[0];
    const auto reader = std::ranges::find_if(program.nodes, [&](const Node &node) {
        return node.as<op::Convolution>() && !node.outputs.empty() && node.inputs[Inputs::SRC] == scaled;
    });
    if (reader == program.nodes.end() || !takes_prologues(program, *reader, facts) ||
        program.read_counts()[scaled.index] != 1)
        return INFINITY;
    const std::optional<Gating> gating = gating_of(program, scaling, *reader, facts);
    return gating ? gating->added_us : INFINITY;
}

void fuse_prologues(Program &program, const DeviceFacts &facts) {
    const std::vector<Node *> producers = program.producers();
    const std::vector<int> reads = program.read_counts();
    for (Node &node : program.nodes) {
        if (!takes_prologues(program, node, facts) || reads[node.inputs[Inputs::SRC].index] != 1) continue;
        Node *producer = producers[node.inputs[Inputs::SRC].index];
        if (!producer ||
            !(take_gates(program, node, *producer, facts) || take_depthwise(program, node, *producer, facts)))
            continue;
        producer->add_name(node.name);
        node.name = producer->name;
    }
    program.prune();
}

}  // namespace arm_like::graph
