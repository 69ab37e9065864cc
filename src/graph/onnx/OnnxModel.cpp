#include "arm_like/graph/OnnxModel.h"

#include <set>

#include "src/core/Require.h"
#include "src/graph/onnx/Importer.h"

namespace arm_like::graph {

struct OnnxModel::File {
    File(SharedBytes given, std::filesystem::path origin)
        : contents(std::move(given)),
          path(std::move(origin)),
          model(proto::parse_model(contents.bytes).value_or(proto::Model{})) {
        require(model.graph.has_value(), "{} is not an ONNX model, or is cut short", name());
        release_pages(contents.owner, contents.bytes.size());
    }

    std::string name() const { return path.empty() ? "the buffer" : path.string(); }

    SharedBytes contents;
    std::filesystem::path path;
    proto::Model model;
};

OnnxModel::OnnxModel(const std::filesystem::path &path)
    : OnnxModel(std::make_shared<const File>(map_onnx_file(path), path)) {}

OnnxModel OnnxModel::from_memory(std::span<const std::byte> contents) {
    const SharedBytes bytes{{reinterpret_cast<const char *>(contents.data()), contents.size()}};
    return OnnxModel(std::make_shared<const File>(bytes, std::filesystem::path()));
}

std::vector<std::string> OnnxModel::input_names() const {
    const proto::Graph &source = *_file->model.graph;
    std::set<proto::Text> defaults;
    for (const proto::Tensor &tensor : source.initializers) defaults.insert(tensor.name);
    std::vector<std::string> names;
    for (const proto::Port &input : source.inputs)
        if (!defaults.contains(input.name)) names.emplace_back(input.name);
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

Graph OnnxModel::graph(const OnnxOptions &options) const try {
    Graph result = import_model(_file->model, {_file->contents, _file->path}, options);
    release_pages(_file->contents.owner, _file->contents.bytes.size());
    return result;
} catch (const Error &error) {
    throw Error(fmt::format("{}: {}", _file->name(), error.what()));
}

}  // namespace arm_like::graph
