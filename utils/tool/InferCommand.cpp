#include <fmt/format.h>
#include <fmt/ranges.h>

#include "arm_like/core/Npy.h"
#include "utils/tool/Commands.h"
#include "utils/tool/Flags.h"
#include "utils/tool/Model.h"
#include "utils/tool/Outputs.h"

namespace arm_like::tool {
namespace {

/// Indices beyond 2^24 would not survive read_tensor's floats.
template <typename Element>
std::vector<int64_t> read_integers(const ICLTensor &packed) {
    std::vector<Element> elements(packed.info()->tensor_shape().total_size());
    check_cl(CLScheduler::get().queue().enqueueReadBuffer(packed.cl_buffer(), CL_TRUE, 0,
                                                          elements.size() * sizeof(Element), elements.data()),
             "reading an output");
    return {elements.begin(), elements.end()};
}

NpyArray read_output(graph::Network &network, const graph::TensorDescriptor &output) {
    ICLTensor &tensor = network.tensor(output.name());
    NpyArray array{{output.dimensions().begin(), output.dimensions().end()}, output.data_type()};
    switch (array.type) {
        case DataType::U8: array.integers = read_integers<uint8_t>(tensor); break;
        case DataType::U32: array.integers = read_integers<uint32_t>(tensor); break;
        case DataType::S32: array.integers = read_integers<int32_t>(tensor); break;
        default: array.values = read_tensor(tensor);
    }
    return array;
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
        graph::Network network = model.load(settings, Model::MissingInputs::REFUSED);
        std::vector<std::string> names;
        for (const graph::TensorDescriptor &output : network.outputs()) names.push_back(output.name());

        const std::map<std::string, std::string> files = by_name("--output", outputs, names);
        Paths paths;
        for (const auto &[name, path] : files) {
            if (std::ranges::count(names, name) == 0)
                throw Error(fmt::format("there is no output {}; there are {}", name, fmt::join(names, ", ")));
            if (is_tensor_proto(path)) throw Error(fmt::format("outputs are saved as .npy, so not in {}", path));
            paths.push_back(path);
        }
        require_safe_outputs(paths, {}, settings);
        network.run();
        for (const graph::TensorDescriptor &output : network.outputs())
            if (files.contains(output.name())) write_npy(files.at(output.name()), read_output(network, output));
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
