#include "utils/tool/Model.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <future>
#include <random>

#include "arm_like/core/Host.h"
#include "arm_like/core/Npy.h"
#include "utils/tool/CaseLoop.h"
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

Model Model::with_path(const std::string &path) const {
    Model other = *this;
    other._path = path;
    return other;
}

namespace {

/// Where the name ends in NAME=VALUE; npos if the text is all value.
size_t end_of_name(const std::string &text, const std::vector<std::string> &names) {
    for (size_t sign = text.rfind('='); sign != std::string::npos && sign > 0; sign = text.rfind('=', sign - 1))
        if (std::ranges::count(names, text.substr(0, sign)) > 0) return sign;
    const std::filesystem::path path(text);
    std::error_code absent;
    return exists(path, absent) || is_directory(path.parent_path(), absent) ? std::string::npos : text.find('=');
}

}  // namespace

std::map<std::string, std::string> by_name(const std::string &flag, const std::vector<std::string> &given,
                                           const std::vector<std::string> &names,
                                           std::vector<std::string> other_names) {
    other_names.insert(other_names.end(), names.begin(), names.end());
    std::map<std::string, std::string> values;
    for (const std::string &text : given) {
        const size_t sign = end_of_name(text, other_names);
        if (sign == std::string::npos && names.size() != 1)
            throw Error(
                fmt::format("{} {} needs NAME= before it; the names are {}", flag, text, fmt::join(names, ", ")));
        const std::string name = sign == std::string::npos ? names.front() : text.substr(0, sign);
        if (!values.emplace(name, text.substr(sign + 1)).second)
            throw Error(fmt::format("{} names {} twice", flag, name));
    }
    return values;
}

bool is_tensor_proto(const std::filesystem::path &path) {
    return CLI::detail::to_lower(path.extension().string()) == ".pb";
}

#ifdef ARM_LIKE_ONNX
namespace {

/// A file's values in an input's type. They may round only from F64, or to a type that the command line asks for.
graph::Array as_input(const graph::Array &array, DataType type, const Settings &settings,
                      const std::string &label) try {
    const bool may_round =
        data_size_from_type(type) == 2 ? settings.given_precision.has_value() : array.type == DataType::F64;
    return array.converted(type, may_round ? graph::Array::Rounding::ALLOWED : graph::Array::Rounding::REFUSED);
} catch (const Error &error) {
    throw Error(fmt::format("{} is {}: its {}", label, string_from_data_type(array.type), error.what()));
}

std::vector<float> random_input(const graph::TensorDescriptor &input) {
    std::mt19937 random(input.packed_element_count());
    std::uniform_real_distribution<float> value(0, 1);
    std::vector<float> values(input.packed_element_count());
    std::ranges::generate(values, [&] { return value(random); });
    return values;
}

/// Waits for the programs, and counts them on the terminal if that takes long.
void show_builds(const CLCompileContext &context) {
    if (!stderr_is_terminal()) return;
    const std::future<void> built = std::async(std::launch::async, [&] { context.wait_for_builds(); });
    bool has_shown = false;
    for (; built.wait_for(std::chrono::milliseconds(250)) != std::future_status::ready; has_shown = true) {
        const auto [requested, finished] = context.progress();
        show_progress(fmt::format("compiling kernels: {} of {}", finished, requested));
    }
    if (has_shown) show_progress("");
}

}  // namespace

std::vector<std::string> Model::output_names() const {
    std::vector<std::string> names;
    for (const graph::OnnxPort &output : graph::OnnxModel(_path).outputs()) names.push_back(output.name);
    return names;
}

std::vector<graph::OnnxTensor> Model::tensors() const { return graph::OnnxModel(_path).tensors(); }

graph::Network Model::load(const Settings &settings, MissingInputs missing, Paths *read,
                           const std::vector<std::string> &exposed) const {
    const graph::OnnxModel model = graph::OnnxModel(_path).with_outputs(exposed);
    const std::vector<std::string> names = model.input_names(), fixed = model.fixed_input_names();
    graph::OnnxOptions options{.enable_fast_math = settings.fast_math(), .channels_last = true};
    if (settings.given_precision) options.type = settings.data_type();
    for (const auto &[name, text] : by_name("--shape", _shapes, names)) {
        const std::vector<size_t> sizes = parse_sizes("--shape", text, MAX_DIMS);
        options.shapes[name].assign(sizes.begin(), sizes.end());
    }

    const std::map<std::string, std::string> files = by_name("--input", _inputs, names);
    std::map<std::string, graph::Array> data;
    if (read) *read = model.files();
    for (const auto &[name, path] : files) {
        if (read) read->emplace_back(path);
        const graph::Array &array = data[name] =
            is_tensor_proto(path) ? graph::read_onnx_tensor(path) : read_npy_array(path);
        if (options.shapes.try_emplace(name, array.shape).first->second != array.shape)
            throw Error(fmt::format("--shape of {} differs from that of {}, which is {}", name, path, array.shape));
        if (std::ranges::count(fixed, name) > 0) options.constants[name] = array;
    }
    graph::Network network = [&] {
        const graph::Graph graph = model.graph(options);
        for (const std::string &name : names)
            if (missing == MissingInputs::REFUSED && !files.contains(name))
                throw Error(fmt::format("the model needs --input {}=FILE", name));
        return graph.build();
    }();

    for (const graph::TensorDescriptor &input : network.inputs()) {
        const std::string &name = input.name();
        ICLTensor &tensor = network.tensor(name);  // The device refuses what is too large before the host fills it.
        if (data.contains(name))
            write_array(tensor, as_input(data[name], input.data_type(), settings,
                                         fmt::format("the file {} for input {}", files.at(name), name)));
        else
            write_tensor(tensor, random_input(input));
    }
    if (settings.verbose) fmt::print(stderr, "{}", network.describe());
    show_builds(CLScheduler::get().compile_context());
    return network;
}
#else
constexpr const char *no_importer =
    "this build reads no ONNX files: install protozero, and configure with -DARM_LIKE_ONNX=ON";

std::vector<std::string> Model::output_names() const { throw Error(no_importer); }
std::vector<graph::OnnxTensor> Model::tensors() const { throw Error(no_importer); }
graph::Network Model::load(const Settings &, MissingInputs, Paths *, const std::vector<std::string> &) const {
    throw Error(no_importer);
}
#endif

}  // namespace arm_like::tool
