#include "utils/tool/Model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "arm_like/core/Npy.h"
#include "arm_like/graph/OnnxModel.h"
#include "utils/tool/Flags.h"

namespace arm_like::tool {

CLI::Option *Model::add_flags(CLI::App &app) {
    CLI::Option *file = app.add_option("model", _path, "An ONNX file")
                            ->type_name("MODEL.onnx")
                            ->check(CLI::ExistingFile.description(""));
    app.add_option("--input", _inputs, "An input of the model, from a .npy or TensorProto .pb file")
        ->type_name("NAME=FILE")
        ->allow_extra_args(false)
        ->needs(file);
    app.add_option("--shape", _shapes, "The shape of an input with symbolic dimensions, if no file gives it")
        ->type_name("NAME=1x3x224x224")
        ->allow_extra_args(false)
        ->needs(file);
    return file;
}

std::string Model::name() const { return "network/" + std::filesystem::path(_path).stem().string(); }

std::map<std::string, std::string> by_name(const std::string &flag, const std::vector<std::string> &given,
                                           const std::vector<std::string> &names) {
    std::map<std::string, std::string> values;
    for (const std::string &text : given) {
        const size_t sign = text.find('=');
        if (sign == std::string::npos && names.size() != 1)
            throw Error(
                fmt::format("{} {} needs NAME= before it; the names are {}", flag, text, fmt::join(names, ", ")));
        const std::string name = sign == std::string::npos ? names.front() : text.substr(0, sign);
        if (!values.emplace(name, text.substr(sign + 1)).second)
            throw Error(fmt::format("{} names {} twice", flag, name));
    }
    return values;
}

bool is_tensor_proto(const std::filesystem::path &path) { return CLI::detail::to_lower(path.extension()) == ".pb"; }

#ifdef ARM_LIKE_ONNX
namespace {

graph::Array read_input(const std::filesystem::path &path) {
    if (is_tensor_proto(path)) return graph::read_onnx_tensor(path);
    const NpyArray array = read_npy(path, NpyIntegers::ALLOWED);
    graph::Array input{
        {array.shape.begin(), array.shape.end()}, array.type, {array.values.begin(), array.values.end()}};
    input.values.insert(input.values.end(), array.integers.begin(), array.integers.end());
    return input;
}

std::vector<float> random_input(const graph::TensorDescriptor &input) {
    std::mt19937 random(input.packed_element_count());
    std::uniform_real_distribution<float> value(0, 1);
    std::vector<float> values(input.packed_element_count());
    std::ranges::generate(values, [&] { return value(random); });
    return values;
}

}  // namespace

graph::Network Model::load(const Settings &settings, MissingInputs missing) const {
    const graph::OnnxModel model(_path);
    const std::vector<std::string> names = model.input_names();
    graph::OnnxOptions options{.enable_fast_math = settings.fast_math(), .channels_last = true};
    if (settings.given_precision) options.type = settings.data_type();
    for (const auto &[name, text] : by_name("--shape", _shapes, names)) {
        const std::vector<size_t> sizes = parse_sizes("--shape", text, MAX_DIMS);
        options.shapes[name].assign(sizes.begin(), sizes.end());
    }

    const std::map<std::string, std::string> files = by_name("--input", _inputs, names);
    std::map<std::string, std::vector<float>> data;
    for (const auto &[name, path] : files) {
        const graph::Array array = read_input(path);
        if (options.shapes.try_emplace(name, array.shape).first->second != array.shape)
            throw Error(fmt::format("--shape of {} differs from that of {}, which is {}", name, path, array.shape));
        if (array.type == DataType::S32) options.constants[name] = array;
        data[name].assign(array.values.begin(), array.values.end());
    }
    const graph::Graph graph = model.graph(options);
    for (const std::string &name : names)
        if (missing == MissingInputs::REFUSED && !files.contains(name))
            throw Error(fmt::format("the model needs --input {}=FILE", name));

    graph::Network network = graph.build();
    for (const graph::TensorDescriptor &input : network.inputs()) {
        ICLTensor &tensor =
            network.tensor(input.name());  // The device refuses what is too large before the host fills it.
        write_tensor(tensor, data.contains(input.name()) ? data[input.name()] : random_input(input));
    }
    if (settings.verbose) fmt::print(stderr, "{}", network.describe());
    return network;
}
#else
graph::Network Model::load(const Settings &, MissingInputs) const {
    throw Error("this build reads no ONNX files: install protobuf, and configure with -DARM_LIKE_ONNX=ON");
}
#endif

}  // namespace arm_like::tool
