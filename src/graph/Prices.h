#pragma once

#include "src/device/DeviceModel.h"
#include "src/graph/Program.h"

/// For passes that weigh one launch against several, before any tensor has a place.
namespace arm_like::graph {

/// The device whose costs decide. One that stands in for a mobile GPU joins the layers that that GPU would, so that it
/// makes the same launches.
inline DeviceFacts pricing_facts(const DeviceFacts &facts) {
    return facts.is_mobile() && !facts.profile.empty() ? profile_facts(facts.profile) : facts;
}

/// The least that a node takes as a launch of its own: the time to move its tensors.
inline double moving_us(const Program &program, const Node &node, const DeviceFacts &facts) {
    const auto bytes = [&](Value value) {
        return value ? count_of(program[value].shape) * data_size_from_type(node.precision) : 0;
    };
    double moved = bytes(node.outputs[0]);
    for (const Value input : node.inputs) moved += bytes(input);
    const DeviceModel machine(facts);
    return machine.paced(1, machine.launch_us + machine.microseconds(machine.memory_cycles(moved)));
}

/// A convolution of floats as it would be on packed channels-last tensors, without its bias and residual.
inline ConvProblem packed_problem(const Program &program, const Node &node) {
    using enum op::Convolution::Input;
    const TensorInfo src = packed_volume(program[node.inputs[SRC]].shape, node.precision, DataLayout::NDHWC);
    const TensorInfo weights = packed_volume(program[node.inputs[WEIGHTS]].shape, node.precision), unknown;
    return ConvProblem::of(&src, &weights, nullptr, &unknown, node.as<op::Convolution>()->info);
}

}  // namespace arm_like::graph
