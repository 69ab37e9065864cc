#include "src/graph/Conversions.h"

namespace arm_like::graph {
namespace {

bool takes_any_floats(const Node &node) {
    return node.as<op::Map>() || node.as<op::Blend>() || node.as<op::Pick>() || node.as<op::Reshape>() ||
           node.as<op::Concatenate>() || node.as<op::Reduce>();
}

bool pools_globally(const Node &node) {
    return node.as<op::Pooling>() && node.as<op::Pooling>()->info.is_global_pooling;
}

/// The type in which a node's kernel writes output `index`.
DataType written_type(const Program &program, const Node &node, size_t index) {
    const DataType stored = program[node.outputs[index]].type;
    if (pools_globally(node) || !is_data_type_float(stored) || (node.as<op::Recurrence>() && index == 2)) return stored;
    if (node.as<op::MatMul>() && stored == DataType::F32) return stored;
    if (!node.as<op::Convolution>()) return node.precision;
    // A 16-bit convolution can write F32, and must if its residual has another type.
    const Value residual = node.inputs[op::Convolution::RESIDUAL];
    const bool wide_residual = residual && program[residual].type != node.precision;
    return stored == DataType::F32 || wide_residual ? DataType::F32 : node.precision;
}

/// The type in which it reads input `index`, once its outputs have the types that it writes.
DataType read_type(const Program &program, const Node &node, size_t index) {
    using enum op::Convolution::Input;
    const DataType stored = program[node.inputs[index]].type, result = program[node.outputs[0]].type;
    if (node.as<op::Recurrence>()) return op::Recurrence::type_of(index, node.precision);
    if (const auto *indexed = node.as<op::Indexed>(); indexed && index != op::Indexed::TABLE)
        return index == op::Indexed::OTHER && indexed->kind == op::Indexed::Kind::SCATTER ? node.precision : stored;
    if (node.is_product() && !node.multiplies(index)) return stored;
    if (!node.as<op::Convolution>() || index < BIAS) return node.precision;
    if (index == BIAS) return result;
    return index == RESIDUAL && stored != node.precision ? result : stored;
}

}  // namespace

void insert_conversions(Program &program) {
    std::vector<Node> nodes;
    for (Node &node : program.nodes) {
        if (takes_any_floats(node) || node.quantization) {
            nodes.push_back(std::move(node));
            continue;
        }
        if (pools_globally(node)) node.precision = on_device(program[node.inputs[0]].type);
        // A transposed convolution that has absorbed a scale may overflow F16 before it is converted.
        if (node.as<op::Deconvolution>() && program[node.outputs[0]].type == DataType::F32)
            node.precision = DataType::F32;
        const auto twin = [&](Value value, DataType type) { return program.add(Tensor{program[value].shape, type}); };
        const auto conversion = [&](Value from, Value to) {
            return Node{op::Map{Expression::source(0, DataType::F32)}, {from}, {to}, node.name};
        };

        std::vector<Node> after;
        for (size_t i = 0; i < node.outputs.size(); ++i) {
            const Value stored = node.outputs[i];
            if (const DataType type = written_type(program, node, i); type != program[stored].type)
                after.push_back(conversion(node.outputs[i] = twin(stored, type), stored));
        }
        for (size_t i = 0; i < node.inputs.size(); ++i) {
            const Value stored = node.inputs[i];
            if (!stored || program[stored].constant) continue;
            if (const DataType type = read_type(program, node, i); type != program[stored].type)
                nodes.push_back(conversion(stored, node.inputs[i] = twin(stored, type)));
        }
        nodes.push_back(std::move(node));
        nodes.insert(nodes.end(), after.begin(), after.end());
    }
    program.nodes = std::move(nodes);
}

}  // namespace arm_like::graph
