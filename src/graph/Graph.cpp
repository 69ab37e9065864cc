// A graph's inputs, constants and outputs, and the order of the passes. Its operators are in operators/.
#include "arm_like/graph/Graph.h"

#include "src/graph/Branches.h"
#include "src/graph/ByteLayers.h"
#include "src/graph/Conversions.h"
#include "src/graph/DeviceFolding.h"
#include "src/graph/Fusion.h"
#include "src/graph/GateFusion.h"
#include "src/graph/Idioms.h"
#include "src/graph/MapFusion.h"
#include "src/graph/Precision.h"
#include "src/graph/Prices.h"
#include "src/graph/PrologueFusion.h"
#include "src/graph/Repeats.h"

namespace arm_like::graph {
namespace {

constexpr size_t max_ports = 4096;

void claim_identity(Program &program, const TensorDescriptor &descriptor) {
    require(program.inputs.size() + program.outputs.size() < max_ports, "a graph has at most {} inputs and outputs",
            max_ports);
    require(std::ranges::count(program.ids, descriptor.id()) == 0, "two tensors have the id {}", descriptor.id());
    for (const auto *ports : {&program.inputs, &program.outputs})
        require(std::ranges::count(*ports, descriptor.name(), &TensorDescriptor::name) == 0,
                "two tensors have the name {}", descriptor.name());
    program.ids.push_back(descriptor.id());
}

TensorDescriptor::Builder named_tensor(const Program &program, const std::string &name) {
    int64_t id = -1 - std::ssize(program.ids);
    while (std::ranges::count(program.ids, id) > 0) --id;
    return TensorDescriptor::Builder().id(id).name(name);
}

/// The dimensions of a vectorised tensor, with the vectorised one split into blocks and their elements.
Shape split_shape(const TensorDescriptor &descriptor) {
    Shape shape = descriptor.dimensions();
    shape[descriptor.vector_dimension()] /= descriptor.vector_count();
    shape.insert(shape.begin() + descriptor.vector_dimension() + 1, descriptor.vector_count());
    return shape;
}

/// Checks a value against its descriptor, and gives it the axes that the descriptor has in memory.
Value as_stored(Graph &graph, Value value, const TensorDescriptor &descriptor) {
    require(!descriptor.is_by_value(), "tensor {} is passed by value, so it can only be an input", descriptor.name());
    require(graph.shape(value) == descriptor.dimensions() &&
                (graph.known(value) || graph.data_type(value) == descriptor.data_type()),
            "the result is {} {}, but its descriptor is {}", string_from_data_type(graph.data_type(value)),
            graph.shape(value), descriptor.describe());
    if (!is_data_type_float(descriptor.data_type()) || !is_data_type_float(graph.data_type(value)))
        value = graph.cast(value, descriptor.data_type());
    if (descriptor.vector_count() == 1) return value;
    Shape order = all_axes(descriptor.dimensions().size() + 1);
    const auto lanes = order.begin() + descriptor.vector_dimension() + 1;
    std::rotate(lanes, lanes + 1, order.end());
    return graph.transpose(graph.reshape(value, split_shape(descriptor)), order);
}

void emit_output(Program &program, Node::Op operation, const std::vector<Value> &inputs,
                 const TensorDescriptor &descriptor) {
    claim_identity(program, descriptor);
    if (descriptor.is_virtual()) return;
    program.outputs.push_back(descriptor);
    if (descriptor.packed_element_count() == 0) return;
    const Value port = program.emit(std::move(operation), inputs, program[inputs[0]].shape, descriptor.data_type());
    program.tensors[port.index].port = descriptor;
    program.tensors[port.index].is_foldable = false;
    program.nodes.back().name = descriptor.name();
}

}  // namespace

Graph::Graph() : _program(std::make_unique<Program>()) {}
Graph::Graph(Graph &&) noexcept = default;
Graph &Graph::operator=(Graph &&) noexcept = default;
Graph::~Graph() = default;

void Graph::set_layer_name(std::string name) { _program->layer_name = std::move(name); }

void Graph::set_float_type(DataType type, bool keep_port_types) {
    require(is_data_type_float(type) && type != DataType::F64, "a graph computes in F16, BFLOAT16 or F32, not {}",
            string_from_data_type(type));
    _program->float_type = type;
    _program->keep_port_types = keep_port_types;
}

Shape Graph::shape(Value value) const { return (*_program)[value].shape; }
DataType Graph::data_type(Value value) const { return (*_program)[value].type; }
Value Graph::constant(Array array) { return _program->add_given(std::move(array)); }

std::shared_ptr<const Array> Graph::known(Value value) const {
    if ((*_program)[value].is_foldable) fold(*_program, {value});
    return (*_program)[value].constant;
}

void Graph::fold(Program &program, const std::vector<Value> &values) {
    fold_on_device(program, values, [](Program part) { return compile(std::move(part), {}); });
}

Value Graph::input(const TensorDescriptor &descriptor) {
    require(!descriptor.is_virtual(), "tensor {} is virtual, so it cannot be an input", descriptor.name());
    claim_identity(*_program, descriptor);
    _program->inputs.push_back(descriptor);
    if (descriptor.packed_element_count() == 0) return constant({descriptor.dimensions(), descriptor.data_type(), {}});
    Tensor port{.shape = descriptor.dimensions(), .type = descriptor.data_type(), .port = descriptor};
    if (descriptor.vector_count() == 1) return _program->add(port);

    port.shape[descriptor.vector_dimension()] /= descriptor.vector_count();
    port.shape.push_back(descriptor.vector_count());
    Shape order = all_axes(port.shape.size());
    std::rotate(order.begin() + descriptor.vector_dimension() + 1, order.end() - 1, order.end());
    return reshape(transpose(_program->add(port), order), descriptor.dimensions());
}

Value Graph::input(const std::string &name, const Shape &shape, DataType type, bool channels_last) {
    return input(named_tensor(*_program, name).dimensions(shape).data_type(type).channels_last(channels_last).build());
}

void Graph::output(Value value, const TensorDescriptor &descriptor) {
    const Value stored = as_stored(*this, value, descriptor);
    emit_output(*_program, op::Pick(shape(stored).size()), {stored}, descriptor);
}

void Graph::output(Value value, const std::string &name) {
    const auto input = std::ranges::find(_program->inputs, name, &TensorDescriptor::name);
    if (input != _program->inputs.end() && std::ranges::count(_program->outputs, name, &TensorDescriptor::name) == 0) {
        const auto &port = (*_program)[value].port;
        const bool both_empty = input->packed_element_count() == 0 && input->dimensions() == shape(value);
        if (both_empty || (port && port->id() == input->id())) return _program->outputs.push_back(*input);
    }
    output(value,
           named_tensor(*_program, name).dimensions(shape(value)).data_type(on_device(data_type(value))).build());
}

void Graph::output(Value value, const TensorDescriptor &dst, Value alpha, Value beta) {
    require(!dst.is_virtual() && is_data_type_float(dst.data_type()),
            "only an F16, BFLOAT16 or F32 tensor with memory can be blended into");
    for (const Value scale : {alpha, beta}) {
        const auto &port = (*_program)[scale].port;
        require(port && port->is_by_value(), "alpha and beta must be inputs that are passed by value");
    }
    emit_output(*_program, op::Blend{}, {as_stored(*this, value, dst), alpha, beta}, dst);
}

Network Graph::build(const BuildOptions &options) const & { return compile(*_program, options); }
Network Graph::build(const BuildOptions &options) && { return compile(std::move(*_program), options); }

Network Graph::compile(Program program, const BuildOptions &options) {
    require(!program.outputs.empty(), "the graph has no output");
    program.prune();
    fold(program, foldable_operands(program));
    program.prune();
    if (options.fuse) {
        find_byte_layers(program, CLScheduler::get().facts());
        recognise_idioms(program);
    }
    dequantize_late(program);
    choose_precisions(program);
    insert_conversions(program);
    if (options.fuse) {
        // The kernels that do the work of several layers are built for one size.
        const bool joins_layers = !options.ranged_layers;
        fuse_into_layers(program);
        if (joins_layers) fuse_separables(program, CLScheduler::get().facts());
        Rewriter::apply(program, join_shortcut);
        insert_conversions(program);
        merge_maps(program);
        drop_repeats(program);
        join_readers(program);
        if (joins_layers) {
            const DeviceFacts facts = pricing_facts(CLScheduler::get().facts());
            fuse_gates(program, facts);
            fuse_prologues(program, facts);
        }
    }
    return {std::move(program), options};
}

}  // namespace arm_like::graph
