#include "src/graph/GateFusion.h"

#include <ranges>

#include "src/core/CL/Replay.h"
#include "src/graph/Filters.h"
#include "src/graph/Prices.h"
#include "src/graph/PrologueFusion.h"
#include "src/operators/GateSelection.h"

namespace arm_like::graph {
namespace {

/// The nodes that one kernel could stand for. The mean and the scaling may be null.
struct Pattern {
    Node *mean, *first, *second, *scaling;
    Value scaled;

    Value src() const { return (mean ? mean : first)->inputs[0]; }
    Node &last() const { return scaling ? *scaling : *second; }
};

class GateFuser {
public:
    GateFuser(Program &program, const DeviceFacts &facts)
        : _program(program), _facts(facts), _producers(program.producers()), _reads(program.read_counts()) {}

    /// A scaling must be visited before the products that it could take with it.
    void visit(Node &node) {
        if (node.outputs.empty()) return;
        if (!node.is_map(Operation::MULTIPLY)) return consider({.second = &node});
        for (size_t i = 0; i < 2 && node.is_map(Operation::MULTIPLY) && node.inputs.size() == 2; ++i)
            if (scales_channels(node.inputs[i], node.inputs[1 - i], node.outputs[0]))
                consider({.second = sole_producer(node.inputs[i]), .scaling = &node, .scaled = node.inputs[1 - i]});
    }

private:
    const Shape &shape(Value value) const { return _program[value].shape; }

    /// Whether it is [images, channels], with any unit axes after those.
    bool is_vectors(Value value) const {
        const Shape &sizes = shape(value);
        return !_program[value].constant && sizes.size() >= 2 && sizes.size() <= 5 &&
               count_of(sizes) == sizes[0] * sizes[1];
    }

    /// The node that computes such vectors, but for reshapes, if nothing else reads them.
    Node *sole_producer(Value value) const {
        Node *producer = is_vectors(value) && _reads[value.index] == 1 ? _producers[value.index] : nullptr;
        if (!producer || !producer->as<op::Reshape>()) return producer;
        const Value before = producer->inputs[0];
        return is_vectors(before) && shape(before)[0] == shape(value)[0] ? sole_producer(before) : nullptr;
    }

    bool scales_channels(Value gates, Value scaled, Value result) const {
        const Shape &sizes = shape(result);
        return is_vectors(gates) && !_program[scaled].constant && shape(scaled) == sizes &&
               _program[scaled].type == _program[result].type && shape(gates).size() == sizes.size() &&
               shape(gates)[0] == sizes[0] && shape(gates)[1] == sizes[1];
    }

    bool multiplies_vectors(const Node *node) const {
        using enum op::Convolution::Input;
        if (!node || !has_constant_filters(_program, *node) || node->inputs[RESIDUAL] || node->inputs[ALPHA])
            return false;
        const Value src = node->inputs[SRC], dst = node->outputs[0];
        const auto &[info, dense, combination, depthwise] = *node->as<op::Convolution>();
        return !combination && is_vectors(src) && is_vectors(dst) && (!dense || shape(src).size() == 2) &&
               info.num_groups == 1 && info.padding.left + info.padding.top + info.padding.front == 0 &&
               count_of(shape(node->inputs[WEIGHTS])) == shape(src)[1] * shape(dst)[1];
    }

    static bool is_global_mean(const Node *node) {
        const op::Pooling *pooling = node ? node->as<op::Pooling>() : nullptr;
        return pooling && pooling->info.is_global_pooling && pooling->info.pool_type == PoolingType::AVG;
    }

    /// Completes a pattern from its end, and fuses it if no shorter one is faster.
    void consider(Pattern whole) {
        if (!multiplies_vectors(whole.second)) return;
        whole.first = sole_producer(whole.second->inputs[0]);
        if (!multiplies_vectors(whole.first) || whole.first->precision != whole.second->precision) return;
        if (Node *before = sole_producer(whole.first->inputs[0]); is_global_mean(before)) whole.mean = before;

        const double scaling_us =
            whole.scaling ? std::min(apart_us(whole.scaling), prologue_us(_program, *whole.scaling, _facts)) : 0;
        double least = apart_us(whole.mean) + apart_us(whole.first) + apart_us(whole.second) + scaling_us;
        std::optional<Pattern> best;
        for (Node *scaling : {static_cast<Node *>(nullptr), whole.scaling})
            for (Node *mean : {static_cast<Node *>(nullptr), whole.mean}) {
                const Pattern pattern{mean, whole.first, whole.second, scaling, scaling ? whole.scaled : Value{}};
                const double us = fused_us(pattern) + (mean ? 0 : apart_us(whole.mean)) + (scaling ? 0 : scaling_us);
                if (us < least) least = us, best = pattern;
            }
        if (best && best->scaling == whole.scaling) fuse(*best);
    }

    /// The lesser of a time as a launch and, where the device has them, in a megakernel.
    double least_us(const std::function<double(const DeviceFacts &)> &time) const {
        if (!Replay::may_link(_facts)) return time(_facts);
        DeviceFacts linked = _facts;
        linked.is_linked = true;
        return std::min(time(_facts), time(linked));
    }

    double apart_us(const Node *node) const {
        return node ? least_us([&](const DeviceFacts &facts) { return moving_us(_program, *node, facts); }) : 0;
    }

    GateProblem problem_of(const Pattern &pattern) const {
        const auto volume = [&](Value value) {
            const Shape &sizes = shape(value);
            return info_in(op::Gate::order(sizes.size()), sizes, packed_strides(sizes, true), _program[value].type, 0,
                           DataLayout::NDHWC);
        };
        return {volume(pattern.src()),
                pattern.scaled ? std::optional(volume(pattern.scaled)) : std::nullopt,
                volume(pattern.last().outputs[0]),
                shape(pattern.first->outputs[0])[1],
                pattern.first->as<op::Convolution>()->info.act_info,
                pattern.second->as<op::Convolution>()->info.act_info};
    }

    double fused_us(const Pattern &pattern) const {
        for (const Value value : {pattern.src(), pattern.scaled})
            if (value && (_program[value].type != pattern.first->precision || _program[value].constant))
                return INFINITY;
        const GateProblem problem = problem_of(pattern);
        return least_us([&](const DeviceFacts &facts) { return stream_us(select_gate(problem, facts), facts); });
    }

    void fuse(const Pattern &pattern) {
        const GateProblem problem = problem_of(pattern);
        std::vector<float> rows;
        append_rows(rows, _program, *pattern.first, problem.hidden_pitch());
        append_rows(rows, _program, *pattern.second, problem.gate_pitch());
        const Shape length{std::ssize(rows)};
        const Value parameters = _program.add_folded(length, [&] { return Array::of(length, std::move(rows)); });
        Node gate{op::Gate{problem.hidden, problem.inner_activation, problem.activation},
                  {pattern.src(), parameters, pattern.scaled},
                  pattern.last().outputs,
                  {},
                  pattern.first->precision};
        for (Node *node : {pattern.mean, pattern.first, pattern.second, pattern.scaling}) {
            if (!node) continue;
            gate.add_name(node->name);
            node->outputs.clear();
        }
        pattern.last() = std::move(gate);
    }

    Program &_program;
    const DeviceFacts &_facts;
    std::vector<Node *> _producers;
    std::vector<int> _reads;
};

}  // namespace

void fuse_gates(Program &program, const DeviceFacts &facts) {
    if (facts.is_cpu()) return;
    GateFuser fuser(program, facts);
    for (Node &node : std::views::reverse(program.nodes)) fuser.visit(node);
    program.prune();
}

}  // namespace arm_like::graph
