#include "arm_like/graph/OnnxModel.h"

#include <set>

#include "src/core/Require.h"
#include "src/graph/FoldingMemo.h"
#include "src/graph/onnx/Importer.h"

namespace arm_like::graph {
namespace {

OnnxPort as_port(const proto::Port &source) {
    OnnxPort port{std::string(source.name), DataType::UNKNOWN};
    Status::of([&] { port.type = type_from_onnx(source.element); });
    if (!source.shape) return port;
    port.shape.emplace();
    for (const proto::Port::Dimension &axis : *source.shape) {
        port.shape->push_back(std::max<int64_t>(axis.size, -1));
        port.symbols.emplace_back(axis.symbol);
    }
    return port;
}

}  // namespace

int type_to_onnx(DataType type) {
    static const std::map<DataType, int> numbers = [] {
        constexpr int last_known = 16;
        std::map<DataType, int> found{{DataType::UNKNOWN, 0}};
        for (int number = 1; number <= last_known; ++number)
            Status::of([&] { found[type_from_onnx(number)] = number; });
        return found;
    }();
    return numbers.at(type);
}

std::string OnnxPort::describe() const {
    if (!shape) return string_from_data_type(type) + " of any shape";
    std::vector<std::string> axes = symbols;
    for (size_t i = 0; i < axes.size(); ++i)
        if (axes[i].empty()) axes[i] = (*shape)[i] < 0 ? "?" : std::to_string((*shape)[i]);
    return fmt::format("{} [{}]", string_from_data_type(type), fmt::join(axes, ", "));
}

struct OnnxModel::File {
    File(SharedBytes given, std::filesystem::path origin)
        : contents(std::move(given)),
          path(std::move(origin)),
          model(proto::parse_model(contents.bytes).value_or(proto::Model{})) {
        require(model.graph.has_value(), "{} is not an ONNX model, or is cut short", name());
        release_pages(contents.owner, contents.bytes.size());
    }

    std::string name() const { return path.empty() ? "the buffer" : path.string(); }
    /// The error, with the name of the file if there is one.
    Error blamed(const Error &error) const {
        return path.empty() ? error : Error(fmt::format("{}: {}", name(), error.what()));
    }

    SharedBytes contents;
    std::filesystem::path path;
    proto::Model model;
};

OnnxModel::OnnxModel(const std::filesystem::path &path)
    : OnnxModel(std::make_shared<const File>(map_onnx_file(path), path)) {}

OnnxModel OnnxModel::from_memory(std::span<const std::byte> contents, std::shared_ptr<const void> owner) {
    const SharedBytes bytes{{reinterpret_cast<const char *>(contents.data()), contents.size()}, std::move(owner)};
    return OnnxModel(std::make_shared<const File>(bytes, std::filesystem::path()));
}

OnnxModel OnnxModel::from_copy(std::span<const std::byte> contents) {
    const auto copy = std::make_shared<const std::vector<std::byte>>(contents.begin(), contents.end());
    return from_memory(*copy, copy);
}

std::vector<OnnxPort> OnnxModel::inputs() const {
    const proto::Graph &source = *_file->model.graph;
    std::set<proto::Text> defaults;
    for (const proto::Tensor &tensor : source.initializers) defaults.insert(tensor.name);
    std::vector<OnnxPort> ports;
    for (const proto::Port &input : source.inputs)
        if (!defaults.contains(input.name)) ports.push_back(as_port(input));
    return ports;
}

std::vector<OnnxPort> OnnxModel::outputs() const {
    std::vector<OnnxPort> ports;
    for (const proto::Port &output : _file->model.graph->outputs) ports.push_back(as_port(output));
    return ports;
}

std::vector<std::string> OnnxModel::input_names() const {
    std::vector<std::string> names;
    for (const OnnxPort &input : inputs()) names.push_back(input.name);
    return names;
}

DataType OnnxModel::input_type(const std::string &name) const {
    return type_from_onnx(find_input(*_file->model.graph, name).element);
}

std::vector<std::filesystem::path> OnnxModel::files() const {
    if (_file->path.empty()) return {};
    std::set<std::filesystem::path> found{_file->path};
    const auto add_file_of = [&](const proto::Tensor &tensor) {
        for (const auto &[key, value] : tensor.external)
            if (key == "location") found.insert(_file->path.parent_path() / value);
    };
    std::ranges::for_each(_file->model.graph->initializers, add_file_of);
    for (const proto::Node &node : _file->model.graph->nodes)
        std::ranges::for_each(node.attributes, add_file_of, &proto::Attribute::tensor);
    return {found.begin(), found.end()};
}

std::vector<OnnxTensor> OnnxModel::tensors() const {
    const std::vector<std::string> given = input_names();
    std::set<proto::Text> computed(given.begin(), given.end());
    std::vector<OnnxTensor> found;
    for (const proto::Node &node : _file->model.graph->nodes) {
        const auto is_computed = [&](proto::Text input) { return computed.contains(input); };
        if (node.op_type == "Shape" || node.op_type == "Size" || std::ranges::none_of(node.inputs, is_computed))
            continue;
        for (const proto::Text output : node.outputs)
            if (!output.empty()) {
                computed.insert(output);
                found.push_back({std::string(output), std::string(node.name), std::string(node.op_type),
                                 std::string(node.inputs[0])});
            }
    }
    return found;
}

OnnxModel OnnxModel::with_outputs(const std::vector<std::string> &names) const {
    const auto copy = std::make_shared<File>(*_file);
    proto::Graph &source = *copy->model.graph;
    std::set<proto::Text> computed;
    for (const proto::Node &node : source.nodes) computed.insert(node.outputs.begin(), node.outputs.end());
    for (const std::string &name : names) {
        if (std::ranges::count(source.outputs, name, &proto::Port::name) > 0) continue;
        require(!name.empty() && computed.contains(name), "no node computes a tensor named {}", name);
        source.outputs.push_back({*computed.find(name)});
    }
    return OnnxModel(copy);
}

std::map<std::string, size_t> OnnxModel::operators() const {
    std::map<std::string, size_t> counts;
    for (const proto::Node &node : _file->model.graph->nodes)
        ++counts[fmt::format("{}{}{}", node.domain, node.domain.empty() ? "" : ".", node.op_type)];
    return counts;
}

std::vector<std::string> OnnxModel::unsupported() const {
    const std::set<std::string> found = unsupported_in(_file->model);
    return {found.begin(), found.end()};
}

std::vector<std::string> OnnxModel::fixed_input_names() const try {
    const std::set<proto::Text> needed = tensors_to_know(_file->model);
    std::vector<std::string> names = input_names();
    std::erase_if(names, [&](const std::string &name) { return !needed.contains(name); });
    return names;
} catch (const Error &error) {
    throw _file->blamed(error);
}

Graph OnnxModel::graph(const OnnxOptions &options) const try {
    Graph result = import_model(_file->model, {_file->contents, _file->path}, options);
    // A range imports the model again for each size, which would have to fault the names back in.
    if (!FoldingMemo::is_in_use()) release_pages(_file->contents.owner, _file->contents.bytes.size());
    return result;
} catch (const Error &error) {
    throw _file->blamed(error);
}

}  // namespace arm_like::graph
