#include "src/graph/onnx/Importer.h"

#include <ranges>
#include <set>
#include <unordered_map>

#include "src/core/Text.h"
#include "src/graph/onnx/Call.h"

namespace arm_like::graph {
namespace {

using proto::Text;

constexpr int64_t oldest_opset = 6;
constexpr size_t max_failures = 20;

bool is_standard(Text domain) { return domain.empty() || domain == "ai.onnx"; }

const Operators &all_operators() {
    static const Operators operators = [] {
        Operators all;
        for (const auto list :
             {attention_operators, elementwise_operators, indexing_operators, layer_operators, movement_operators,
              product_operators, quantization_operators, recurrent_operators, reduction_operators, resizing_operators})
            all.merge(list());
        return all;
    }();
    return operators;
}

/// Its type, after its domain if that is not the standard one.
std::string full_type(const proto::Node &node) {
    return is_standard(node.domain) ? std::string(node.op_type) : fmt::format("{}.{}", node.domain, node.op_type);
}

const Operator *find_operator(const proto::Node &node) {
    const auto found = all_operators().find(full_type(node));
    return found != all_operators().end() ? &found->second : nullptr;
}

/// What an operator does not take of an attribute: its name, its name and value, or nothing.
std::string refusal_of(const proto::Attribute &attribute, const Operator &op) {
    const Text name = attribute.name;
    for (const auto word : std::views::split(op.attributes, ' ')) {
        const Text entry(word.begin(), word.end());
        if (entry.substr(0, entry.find('=')) != name) continue;
        if (entry == name) return {};
        const std::string value = attribute.text ? std::string(*attribute.text) : std::to_string(attribute.integer);
        const std::string choices = fmt::format("|{}|", entry.substr(name.size() + 1));
        return contains(choices, fmt::format("|{}|", value)) ? "" : fmt::format("{}={}", name, value);
    }
    return std::string(name);
}

int64_t opset_of(const proto::Model &model) {
    const auto standard = std::ranges::find_if(model.opsets, is_standard, &proto::OperatorSet::domain);
    return standard == model.opsets.end() ? 0 : standard->version;
}

/// Branches count only where something else is in the way too, since one that is not taken does no harm.
std::set<std::string> unsupported_in(const proto::Graph &graph, bool with_branches = false) {
    std::set<std::string> found;
    if (graph.has_sparse_initializers) found.insert("sparse initializers");
    for (const proto::Node &node : graph.nodes) {
        for (const proto::Attribute &attribute : node.attributes)
            if (with_branches && !attribute.graphs.empty()) found.merge(unsupported_in(attribute.graphs[0], true));
        const Operator *op = find_operator(node);
        if (!op) {
            found.insert("operator " + full_type(node));
            continue;
        }
        for (const proto::Attribute &attribute : node.attributes)
            if (const std::string refusal = refusal_of(attribute, *op); !refusal.empty())
                found.insert(fmt::format("attribute {} of {}", refusal, node.op_type));
    }
    return found.empty() || with_branches ? found : unsupported_in(graph, true);
}

/// The tensors that a node reads, or that its branches do.
std::vector<Text> names_read_by(const proto::Node &node) {
    std::vector<Text> names = node.inputs;
    for (const proto::Attribute &attribute : node.attributes)
        for (const proto::Graph &branch : attribute.graphs) {
            for (const proto::Node &inner : branch.nodes)
                std::ranges::copy(names_read_by(inner), std::back_inserter(names));
            for (const proto::Port &output : branch.outputs) names.push_back(output.name);
        }
    return names;
}

/// The nodes, each after those whose results it reads, and otherwise in the file's order.
std::vector<const proto::Node *> in_running_order(const std::vector<proto::Node> &nodes) {
    std::unordered_map<Text, size_t> producers(nodes.size());
    for (size_t i = 0; i < nodes.size(); ++i)
        for (const Text output : nodes[i].outputs)
            require(output.empty() || producers.emplace(output, i).second, "two nodes compute the tensor \"{}\"",
                    output);

    std::vector<std::vector<size_t>> readers(nodes.size());
    std::vector<size_t> awaited(nodes.size());
    std::set<size_t> ready;
    for (size_t i = 0; i < nodes.size(); ++i) {
        for (const Text input : names_read_by(nodes[i]))
            if (const auto producer = producers.find(input); producer != producers.end())
                readers[producer->second].push_back(i), ++awaited[i];
        if (awaited[i] == 0) ready.insert(i);
    }
    std::vector<const proto::Node *> order;
    while (!ready.empty()) {
        const size_t next = ready.extract(ready.begin()).value();
        order.push_back(&nodes[next]);
        for (const size_t reader : readers[next])
            if (--awaited[reader] == 0) ready.insert(reader);
    }
    for (size_t i = 0; i < nodes.size(); ++i)
        require(awaited[i] == 0, "the nodes form a cycle, on which {} waits", nodes[i].op_type);
    return order;
}

void require_supported(const std::set<std::string> &unsupported) {
    require(unsupported.empty(), "not supported: {}", fmt::join(unsupported, ", "));
}

/// Whether a node's results depend on more of an input than its shape and type.
bool reads_elements(const proto::Node &node, size_t input) {
    const Text op = node.op_type;
    return op != "Shape" && op != "Size" && op != "EyeLike" && (op != "CastLike" || input == 0);
}

/// Adds the tensors that a graph's operators must know, and those from which any that are `needed` follow.
void find_needed(const proto::Graph &graph, std::set<Text> &needed) {
    const std::vector<const proto::Node *> order = in_running_order(graph.nodes);
    for (auto place = order.rbegin(); place != order.rend(); ++place) {
        const proto::Node &node = **place;
        const Operator *op = find_operator(node);
        const bool is_needed = std::ranges::any_of(node.outputs, [&](Text output) { return needed.contains(output); });
        for (size_t i = 0; op && i < node.inputs.size(); ++i)
            if ((is_needed && reads_elements(node, i)) || std::ranges::count(op->fixed_inputs, i) > 0)
                needed.insert(node.inputs[i]);
        needed.erase("");
        for (const proto::Attribute &attribute : node.attributes)
            for (const proto::Graph &branch : attribute.graphs) {
                for (const proto::Port &output : branch.outputs)
                    if (is_needed) needed.insert(output.name);
                find_needed(branch, needed);
            }
    }
}

class Importer {
public:
    Importer(const proto::Graph &source, int64_t opset, const OnnxOptions &options, TensorReader tensors)
        : _source(source), _opset(opset), _options(options), _tensors(std::move(tensors)) {}

    Graph run() {
        if (_options.type) _graph.set_float_type(*_options.type, _options.keep_port_types);
        add_initializers(_source);
        add_inputs();
        for (const proto::Node *node : in_running_order(_source.nodes))
            if (_failures.size() < max_failures) add_node(*node);
        require(_failures.empty(), "{}", fmt::join(_failures, "; "));
        std::set<Text> outputs;
        for (const proto::Port &output : _source.outputs)
            if (outputs.insert(output.name).second) _graph.output(value_named(output.name), std::string(output.name));
        return std::move(_graph);
    }

private:
    static std::string name_of(const proto::Node &node) {
        return std::string(node.name.empty() ? node.op_type : node.name);
    }

    Value value_named(Text name) const {
        const auto found = _values.find(name);
        require(found != _values.end(), "nothing computes the tensor \"{}\"", name);
        return found->second;
    }

    void add_initializers(const proto::Graph &source) {
        for (const proto::Tensor &tensor : source.initializers)
            _values[tensor.name] = _graph.constant(_tensors.read(tensor));
    }

    /// Only the branch that is taken must be supported.
    Values import_branch(const proto::Graph &branch) {
        require_supported(unsupported_in(branch));
        add_initializers(branch);
        for (const proto::Node *node : in_running_order(branch.nodes)) import_node(*node);
        Values results;
        for (const proto::Port &output : branch.outputs) results.push_back(value_named(output.name));
        return results;
    }

    void add_inputs() {
        for (const auto &[name, shape] : _options.shapes) find_input(_source, name);
        for (const auto &[name, array] : _options.constants) find_input(_source, name);

        for (const proto::Port &input : _source.inputs) {
            const std::string name(input.name);
            if (const auto fixed = _options.constants.find(name); fixed != _options.constants.end()) {
                checked_shape(input, &fixed->second.shape);
                _values[input.name] = _graph.constant(as_declared(input, fixed->second));
            } else if (_options.shapes.contains(name) || !_values.contains(name)) {
                const Shape shape =
                    checked_shape(input, _options.shapes.contains(name) ? &_options.shapes.at(name) : nullptr);
                _values[input.name] = _graph.input(name, shape, on_device(type_from_onnx(input.element)),
                                                   _options.channels_last && is_image(name, shape));
            }
        }
    }

    static Array as_declared(const proto::Port &input, const Array &given) try {
        return given.converted(type_from_onnx(input.element),
                               given.type == DataType::F64 ? Array::Rounding::ALLOWED : Array::Rounding::REFUSED);
    } catch (const Error &error) {
        throw Error(fmt::format("input {}: {}", input.name, error.what()));
    }

    bool is_image(const std::string &name, const Shape &shape) const {
        return std::ranges::any_of(_source.nodes, [&](const proto::Node &node) {
            return (node.op_type == "Conv" || (node.op_type == "QuantizeLinear" && shape.size() > 3)) &&
                   !node.inputs.empty() && node.inputs[0] == name;
        });
    }

    /// The given shape, if it fits the model's and the symbols' sizes so far; else the model's, if that is fixed.
    Shape checked_shape(const proto::Port &input, const Shape *given) {
        Shape declared;
        std::vector<std::string> axes;
        for (const proto::Port::Dimension &axis : input.shape.value_or(std::vector<proto::Port::Dimension>{})) {
            if (given && axes.size() < given->size() && !axis.symbol.empty())
                _symbols.try_emplace(axis.symbol, (*given)[axes.size()]);
            const bool bound = _symbols.contains(axis.symbol);
            declared.push_back(bound ? _symbols[axis.symbol] : axis.size);
            axes.push_back(bound                  ? fmt::format("{}={}", axis.symbol, declared.back())
                           : declared.back() >= 0 ? std::to_string(declared.back())
                           : axis.symbol.empty()  ? "?"
                                                  : std::string(axis.symbol));
        }
        const auto is_open = [](int64_t size) { return size < 0; };
        if (!given) {
            require(input.shape && std::ranges::none_of(declared, is_open),
                    "input {} is [{}], so its shape must be given", input.name, fmt::join(axes, ", "));
            return declared;
        }
        const auto fits = [&](int64_t size, int64_t wanted) { return is_open(wanted) || size == wanted; };
        require(!input.shape || std::ranges::equal(*given, declared, fits), "input {} is {}, but the model takes [{}]",
                input.name, *given, fmt::join(axes, ", "));
        return *given;
    }

    /// A node that fails is noted, and those that depend on it are passed over.
    void add_node(const proto::Node &node) {
        if (std::ranges::none_of(names_read_by(node), [&](Text input) { return _lost.contains(input); })) {
            const Status status = Status::of([&] { import_node(node); });
            if (status) return;
            _failures.push_back(fmt::format("{} \"{}\": {}", node.op_type, name_of(node), status.error_description()));
        }
        _lost.insert(node.outputs.begin(), node.outputs.end());
        _lost.erase("");
    }

    void import_node(const proto::Node &node) {
        Call call{_graph,
                  node,
                  {},
                  _opset,
                  _options,
                  _tensors,
                  [this](const proto::Graph &branch) { return import_branch(branch); }};
        for (const Text input : node.inputs) call.inputs.push_back(input.empty() ? Value{} : value_named(input));
        _graph.set_layer_name(name_of(node));
        const Values results = find_operator(node)->import(call);
        for (size_t i = 0; i < node.outputs.size(); ++i) {
            if (!call.wants_output(i)) continue;
            require(i < results.size(), "its output {} is not supported", i);
            _values[node.outputs[i]] = results[i];
        }
    }

    const proto::Graph &_source;
    int64_t _opset;
    const OnnxOptions &_options;

    TensorReader _tensors;
    Graph _graph;
    std::unordered_map<Text, Value> _values;
    std::map<Text, int64_t> _symbols;
    std::set<Text> _lost;
    std::vector<std::string> _failures;
};

}  // namespace

const Operator &standard_operator(std::string_view name) { return all_operators().at(std::string(name)); }

const proto::Port &find_input(const proto::Graph &graph, Text name) {
    std::vector<Text> names;
    for (const proto::Port &input : graph.inputs) {
        if (input.name == name) return input;
        names.push_back(input.name);
    }
    throw Error(fmt::format("there is no input {}; there are {}", name, fmt::join(names, ", ")));
}

std::set<std::string> unsupported_in(const proto::Model &model) {
    std::set<std::string> found = unsupported_in(*model.graph);
    for (const proto::Port &input : model.graph->inputs)
        if (input.element == 0) found.insert(fmt::format("input {}, which is no tensor", input.name));
    if (const int64_t opset = opset_of(model); opset < oldest_opset)
        found.insert(fmt::format("opset {} (the oldest is {})", opset, oldest_opset));
    return found;
}

std::set<Text> tensors_to_know(const proto::Model &model) {
    require_supported(unsupported_in(model));
    std::set<Text> needed;
    find_needed(*model.graph, needed);
    return needed;
}

Graph import_model(const proto::Model &model, TensorReader tensors, const OnnxOptions &options) {
    require_supported(unsupported_in(model));
    return Importer(*model.graph, opset_of(model), options, std::move(tensors)).run();
}

}  // namespace arm_like::graph
