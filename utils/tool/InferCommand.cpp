#include <fmt/format.h>
#include <fmt/ranges.h>

#include "arm_like/core/Npy.h"
#include "utils/tool/Commands.h"
#include "utils/tool/Flags.h"
#include "utils/tool/Model.h"
#include "utils/tool/Outputs.h"
#include "utils/tool/Strays.h"

namespace arm_like::tool {
namespace {

/// Integers of any type are saved as int64, unless that cannot hold them all.
graph::Array read_output(graph::Network &network, const graph::TensorDescriptor &output) {
    const graph::Array elements = read_array(network.tensor(output.name()));
    const DataType type = elements.type;
    const graph::Array shaped =
        graph::Array::over(output.dimensions(), type, elements.data, elements.size() * data_size_from_type(type));
    return is_data_type_float(type) || type == DataType::U64 || type == DataType::BOOL ? shaped
                                                                                       : shaped.cast(DataType::S64);
}

struct Infer {
    explicit Infer(CLI::App &command) : strays(command) {
        model.add_flags(command)->required();
        command.add_option("--output", outputs, "Where to save an output of the model, or any tensor within it")
            ->type_name("NAME=FILE.npy")
            ->allow_extra_args(false);
    }

    void run(const Settings &settings) const {
        if (outputs.empty() && !strays.is_wanted()) throw Error("--output is required, unless --compare is given");
        const CLScheduler::Scope scope(settings.scheduler());
        if (!outputs.empty()) save(settings);
        if (strays.is_wanted()) strays.report(model, settings);
    }

    void save(const Settings &settings) const {
        const std::vector<std::string> names = model.output_names();
        std::vector<std::string> within, exposed;
        for (const graph::OnnxTensor &tensor : model.tensors()) within.push_back(tensor.name);
        const std::map<std::string, std::string> files = by_name("--output", outputs, names, within);
        Paths paths, inputs;
        for (const auto &[name, path] : files) {
            if (std::ranges::count(names, name) + std::ranges::count(within, name) == 0)
                throw Error(
                    fmt::format("there is no output {}; there are {}, and the tensors that `info --tensors` lists",
                                name, fmt::join(names, ", ")));
            if (is_tensor_proto(path)) throw Error(fmt::format("outputs are saved as .npy, so not in {}", path));
            paths.emplace_back(path);
            exposed.push_back(name);
        }
        graph::Network network = model.load(settings, Model::MissingInputs::REFUSED, &inputs, exposed);
        inputs.emplace_back(strays.reference_path());
        require_safe_outputs(paths, inputs, settings);
        network.run();
        for (const graph::TensorDescriptor &output : network.outputs())
            if (files.contains(output.name())) write_npy_array(files.at(output.name()), read_output(network, output));
    }

    Model model;
    Strays strays;
    std::vector<std::string> outputs;
};

}  // namespace

void add_infer_command(CLI::App &app, const Settings &settings) {
    CLI::App &command = *app.add_subcommand("infer", "Run an ONNX model on .npy or .pb files");
    command.callback([&settings, infer = std::make_shared<Infer>(command)] { infer->run(settings); });
}

}  // namespace arm_like::tool
