#include <fmt/format.h>

#include "arm_like/graph/OnnxModel.h"
#include "utils/tool/Commands.h"
#include "utils/tool/Outputs.h"

namespace arm_like::tool {
namespace {

#ifdef ARM_LIKE_ONNX
void print_fact(std::string_view kind, const std::string &text) { fmt::print("{:<12} {}\n", kind, printable(text)); }

void print_model(const std::string &path, bool with_tensors) {
    const graph::OnnxModel model(path);
    for (const graph::OnnxPort &input : model.inputs()) print_fact("input", input.name + ": " + input.describe());
    for (const graph::OnnxPort &output : model.outputs()) print_fact("output", output.name + ": " + output.describe());
    for (const auto &[name, count] : model.operators()) print_fact("operator", fmt::format("{}: {}", name, count));
    for (const graph::OnnxTensor &tensor : model.tensors())
        if (with_tensors) print_fact("tensor", fmt::format("{}: {}", tensor.name, tensor.op_type));
    for (const std::string &refusal : model.unsupported()) print_fact("unsupported", refusal);
}
#else
void print_model(const std::string &, bool) { throw Error("this build reads no ONNX files"); }
#endif

}  // namespace

void add_info_command(CLI::App &app, const Settings &) {
    CLI::App &command = *app.add_subcommand("info", "List an ONNX model's inputs, outputs and operators");
    const auto path = std::make_shared<std::string>();
    command.add_option("model", *path, "An ONNX file")->type_name("MODEL.onnx")->required();
    const CLI::Option *tensors = command.add_flag("--tensors")->description("Also list the tensors within it");
    command.callback([path, tensors] { print_model(*path, tensors->count() > 0); });
}

}  // namespace arm_like::tool
