#include <fmt/format.h>
#include <fmt/ranges.h>

#include "arm_like/core/Npy.h"
#include "utils/tool/Commands.h"
#include "utils/tool/Flags.h"
#include "utils/tool/Model.h"
#include "utils/tool/Outputs.h"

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
    explicit Infer(CLI::App &command) {
        model.add_flags(command)->required();
        command.add_option("--output", outputs, "Where to save an output of the model")
            ->type_name("NAME=FILE.npy")
            ->allow_extra_args(false)
            ->required();
    }

    void run(const Settings &settings) const {
        const CLScheduler::Scope scope(settings.scheduler());
        Paths inputs;
        graph::Network network = model.load(settings, Model::MissingInputs::REFUSED, &inputs);
        std::vector<std::string> names;
        for (const graph::TensorDescriptor &output : network.outputs()) names.push_back(output.name());

        const std::map<std::string, std::string> files = by_name("--output", outputs, names);
        Paths paths;
        for (const auto &[name, path] : files) {
            if (std::ranges::count(names, name) == 0)
                throw Error(fmt::format("there is no output {}; there are {}", name, fmt::join(names, ", ")));
            if (is_tensor_proto(path)) throw Error(fmt::format("outputs are saved as .npy, so not in {}", path));
            paths.emplace_back(path);
        }
        require_safe_outputs(paths, inputs, settings);
        network.run();
        for (const graph::TensorDescriptor &output : network.outputs())
            if (files.contains(output.name())) write_npy_array(files.at(output.name()), read_output(network, output));
    }

    Model model;
    std::vector<std::string> outputs;
};

}  // namespace

void add_infer_command(CLI::App &app, const Settings &settings) {
    CLI::App &command = *app.add_subcommand("infer", "Run an ONNX model on .npy or .pb files");
    command.callback([&settings, infer = std::make_shared<Infer>(command)] { infer->run(settings); });
}

}  // namespace arm_like::tool
