#include "arm_like/graph/OnnxModel.h"

#include <set>
#include <sstream>

#include "src/core/Text.h"
#include "src/graph/onnx/Call.h"

namespace arm_like::graph {
namespace {

constexpr int64_t oldest_opset = 6;
constexpr size_t max_failures = 20;

bool is_standard(const std::string &domain) { return domain.empty() || domain == "ai.onnx"; }

const Operator *find_operator(const proto::Node &node) {
    static const Operators operators = [] {
        Operators all = layer_operators();
        all.merge(elementwise_operators());
        all.merge(movement_operators());
        return all;
    }();
    const auto found = operators.find(node.op_type());
    return is_standard(node.domain()) && found != operators.end() ? &found->second : nullptr;
}

/// What an operator does not take of an attribute: its name, its name and value, or nothing.
std::string refusal_of(const proto::Attribute &attribute, const Operator &op) {
    const std::string &name = attribute.name();
    const std::string value = attribute.has_text()         ? attribute.text()
                              : attribute.texts_size() > 0 ? fmt::format("{}", fmt::join(attribute.texts(), ","))
                                                           : std::to_string(attribute.integer());
    std::istringstream allowed(op.attributes);
    for (std::string entry; allowed >> entry;) {
        if (entry == name) return {};
        if (!entry.starts_with(name + "=")) continue;
        const std::string choices = fmt::format("|{}|", entry.substr(name.size() + 1));
        return contains(choices, fmt::format("|{}|", value)) ? "" : fmt::format("{}={}", name, value);
    }
    return name;
}

std::set<std::string> unsupported_in(const proto::Graph &graph) {
    std::set<std::string> found;
    if (graph.sparse_initializers_size() > 0) found.insert("sparse initializers");
    for (const proto::Node &node : graph.nodes()) {
        const Operator *op = find_operator(node);
        if (!op) {
            found.insert(
                fmt::format("operator {}{}", is_standard(node.domain()) ? "" : node.domain() + ".", node.op_type()));
            continue;
        }
        for (const proto::Attribute &attribute : node.attributes())
            if (const std::string refusal = refusal_of(attribute, *op); !refusal.empty())
                found.insert(fmt::format("attribute {} of {}", refusal, node.op_type()));
    }
    return found;
}

class Importer {
public:
    Importer(const proto::Graph &source, int64_t opset, const OnnxOptions &options, const std::filesystem::path &file)
        : _source(source), _opset(opset), _options(options), _tensors(file) {}

    Graph run() {
        for (const proto::Tensor &tensor : _source.initializers())
            _values[tensor.name()] = _graph.constant(_tensors.read(tensor));
        add_inputs();
        for (const proto::Node &node : _source.nodes())
            if (_failures.size() < max_failures) add_node(node);
        require(_failures.empty(), "{}", fmt::join(_failures, "; "));
        for (const proto::Port &output : _source.outputs()) _graph.output(value_named(output.name()), output.name());
        return std::move(_graph);
    }

private:
    Value value_named(const std::string &name) const {
        require(_values.contains(name), "nothing computes the tensor \"{}\"", name);
        return _values.at(name);
    }

    void add_inputs() {
        std::vector<std::string> names;
        for (const proto::Port &input : _source.inputs()) names.push_back(input.name());
        const auto require_known = [&](const auto &given) {
            for (const auto &entry : given)
                require(std::ranges::count(names, entry.first) > 0, "there is no input {}; there are {}", entry.first,
                        fmt::join(names, ", "));
        };
        require_known(_options.shapes);
        require_known(_options.constants);

        for (const proto::Port &input : _source.inputs()) {
            const std::string &name = input.name();
            if (const auto fixed = _options.constants.find(name); fixed != _options.constants.end()) {
                checked_shape(input, &fixed->second.shape);
                _values[name] = _graph.constant(fixed->second);
            } else if (_options.shapes.contains(name) || !_values.contains(name)) {
                const DataType declared = type_from_onnx(input.type().tensor().element());
                const Shape shape =
                    checked_shape(input, _options.shapes.contains(name) ? &_options.shapes.at(name) : nullptr);
                _values[name] =
                    _graph.input(name, shape, is_float(declared) ? _options.type.value_or(declared) : declared,
                                 _options.channels_last && is_image(name));
            }
        }
    }

    bool is_image(const std::string &name) const {
        return std::ranges::any_of(_source.nodes(), [&](const proto::Node &node) {
            return node.op_type() == "Conv" && node.inputs_size() > 0 && node.inputs(0) == name;
        });
    }

    /// The given shape, if it fits the model's and the symbols' sizes so far; else the model's, if that is fixed.
    Shape checked_shape(const proto::Port &input, const Shape *given) {
        const proto::Port::TensorType &type = input.type().tensor();
        Shape declared;
        std::vector<std::string> axes;
        for (const proto::Port::Dimension &axis : type.shape().axes()) {
            if (given && axes.size() < given->size() && !axis.symbol().empty())
                _symbols.try_emplace(axis.symbol(), (*given)[axes.size()]);
            const bool bound = _symbols.contains(axis.symbol());
            declared.push_back(bound ? _symbols[axis.symbol()] : axis.has_size() ? axis.size() : -1);
            axes.push_back(bound                   ? fmt::format("{}={}", axis.symbol(), declared.back())
                           : declared.back() >= 0  ? std::to_string(declared.back())
                           : axis.symbol().empty() ? "?"
                                                   : axis.symbol());
        }
        const auto is_open = [](int64_t size) { return size < 0; };
        if (!given) {
            require(type.has_shape() && std::ranges::none_of(declared, is_open),
                    "input {} is [{}], so its shape must be given", input.name(), fmt::join(axes, ", "));
            return declared;
        }
        const auto fits = [&](int64_t size, int64_t wanted) { return is_open(wanted) || size == wanted; };
        require(!type.has_shape() || std::ranges::equal(*given, declared, fits),
                "input {} is {}, but the model takes [{}]", input.name(), *given, fmt::join(axes, ", "));
        return *given;
    }

    /// A node that fails is noted, and those that depend on it are passed over.
    void add_node(const proto::Node &node) {
        const std::string name = node.name().empty() ? node.op_type() : node.name();
        if (std::ranges::none_of(node.inputs(), [&](const std::string &input) { return _lost.contains(input); })) {
            const Status status = Status::of([&] { import_node(node, name); });
            if (status) return;
            _failures.push_back(fmt::format("{} \"{}\": {}", node.op_type(), name, status.error_description()));
        }
        _lost.insert(node.outputs().begin(), node.outputs().end());
        _lost.erase("");
    }

    void import_node(const proto::Node &node, const std::string &name) {
        Call call{_graph, node, {}, _opset, _options, _tensors};
        for (const std::string &input : node.inputs())
            call.inputs.push_back(input.empty() ? Value{} : value_named(input));
        _graph.set_layer_name(name);
        const Values results = find_operator(node)->import(call);
        for (int i = 0; i < node.outputs_size(); ++i) {
            if (!call.wants_output(i)) continue;
            require(i < std::ssize(results), "its output {} is not supported", i);
            _values[node.outputs(i)] = results[i];
        }
    }

    const proto::Graph &_source;
    int64_t _opset;
    const OnnxOptions &_options;

    TensorReader _tensors;
    Graph _graph;
    std::map<std::string, Value> _values;
    std::map<std::string, int64_t> _symbols;
    std::set<std::string> _lost;
    std::vector<std::string> _failures;
};

}  // namespace

struct OnnxModel::File {
    std::filesystem::path path;
    proto::Model model;
};

OnnxModel::OnnxModel(const std::filesystem::path &path) {
    const auto file = std::make_shared<File>(File{path});
    require(parse_file(path, file->model) && file->model.has_graph(), "{} is not an ONNX model, or is cut short",
            path.string());
    _file = file;
}

std::vector<std::string> OnnxModel::input_names() const {
    const proto::Graph &source = _file->model.graph();
    std::set<std::string_view> defaults;
    for (const proto::Tensor &tensor : source.initializers()) defaults.insert(tensor.name());
    std::vector<std::string> names;
    for (const proto::Port &input : source.inputs())
        if (!defaults.contains(input.name())) names.push_back(input.name());
    return names;
}

Graph OnnxModel::graph(const OnnxOptions &options) const {
    const proto::Model &model = _file->model;
    try {
        std::set<std::string> unsupported = unsupported_in(model.graph());
        const auto standard = std::ranges::find_if(model.opsets(), is_standard, &proto::OperatorSet::domain);
        const int64_t opset = standard == model.opsets().end() ? 0 : standard->version();
        if (opset < oldest_opset) unsupported.insert(fmt::format("opset {} (the oldest is {})", opset, oldest_opset));
        require(unsupported.empty(), "not supported: {}", fmt::join(unsupported, ", "));
        return Importer(model.graph(), opset, options, _file->path).run();
    } catch (const Error &error) {
        throw Error(fmt::format("{}: {}", _file->path.string(), error.what()));
    }
}

}  // namespace arm_like::graph
