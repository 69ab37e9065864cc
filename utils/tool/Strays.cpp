#include "utils/tool/Strays.h"

#include <fmt/format.h>

#include <cmath>
#include "utils/tool/Tensors.h"

namespace arm_like::tool {
namespace {

/// A network can have only so many outputs, and all of them take memory at once.
constexpr size_t tensors_at_once = 1024;

using FloatTensors = std::map<std::string, std::vector<float>>;

FloatTensors floats_within(const Model &model, const Settings &settings, const std::vector<std::string> &names) {
    graph::Network network = model.load(settings, Model::MissingInputs::REFUSED, nullptr, names);
    network.run();
    FloatTensors values;
    for (const graph::TensorDescriptor &output : network.outputs())
        if (is_data_type_float(output.data_type())) values[output.name()] = read_tensor(network.tensor(output.name()));
    return values;
}

/// For each of a model's tensors, the one that its readers see: itself, or what it is once quantised and dequantised. A
/// quantiser drops a ReLU whose work that does, and gives its name to the sums before it.
std::map<std::string, std::string> as_read(const std::vector<graph::OnnxTensor> &tensors) {
    std::map<std::string, std::string> seen, quantized_from;
    for (const graph::OnnxTensor &tensor : tensors) {
        seen[tensor.name] = tensor.name;
        if (tensor.op_type == "QuantizeLinear") quantized_from[tensor.name] = tensor.source;
        if (tensor.op_type == "DequantizeLinear" && quantized_from.contains(tensor.source))
            seen[quantized_from[tensor.source]] = tensor.name;
    }
    return seen;
}

}  // namespace

Strays::Strays(CLI::App &command) {
    command.add_flag("--compare", _is_wanted,
                     "Compare each tensor with that of a run in F32, and name the first that strays");
    command.add_option("--against", _reference, "The same against another model, such as the one that was quantised")
        ->type_name("MODEL.onnx")
        ->check(CLI::ExistingFile.description(""));
    command
        .add_option("--tolerance", _tolerance,
                    "The relative difference at which a tensor strays. Default: 0.01, or 0.1 with --against")
        ->check(CLI::PositiveNumber.description(""));
}

void Strays::report(const Model &model, const Settings &settings) const {
    const Model reference = _reference.empty() ? model : model.with_path(_reference);
    Settings strict = settings;
    strict.given_precision = Precision::F32;
    strict.given_fast_math = false;
    const double tolerance = _tolerance > 0 ? _tolerance : _reference.empty() ? 0.01 : 0.1;

    const std::map<std::string, std::string> own = as_read(model.tensors()), theirs = as_read(reference.tensors());
    std::vector<graph::OnnxTensor> tensors = reference.tensors();
    std::erase_if(tensors, [&](const graph::OnnxTensor &tensor) { return !own.contains(tensor.name); });

    size_t compared = 0;
    std::string verdict;
    for (size_t first = 0; first < tensors.size(); first += tensors_at_once) {
        const auto batch = std::span(tensors).subspan(first, std::min(tensors_at_once, tensors.size() - first));
        const auto run = [&](const Model &which, const Settings &how, const auto &names) {
            std::vector<std::string> exposed;
            for (const graph::OnnxTensor &tensor : batch) exposed.push_back(names.at(tensor.name));
            return floats_within(which, how, exposed);
        };
        FloatTensors given = run(model, settings, own), wanted = run(reference, strict, theirs);
        for (const auto &[name, node, op_type, source] : batch) {
            const std::vector<float> &actual = given[own.at(name)], &expected = wanted[theirs.at(name)];
            if (actual.empty() || actual.size() != expected.size()) continue;
            const double difference = relative_difference(actual, expected);
            fmt::print("{:>9.2e}  {:<24} {}\n", difference, printable(op_type), printable(name));
            ++compared;
            if (difference > tolerance && verdict.empty())
                verdict = fmt::format("the first to stray is {}, from {}{}: by {:.2g}", name, op_type,
                                      node.empty() ? "" : " " + node, difference);
        }
    }
    if (compared == 0) throw Error("the two runs have no float tensor of the same name and size");
    fmt::print("{}\n", verdict.empty() ? fmt::format("none of {} tensors strays by more than {}", compared, tolerance)
                                       : printable(verdict));
}

}  // namespace arm_like::tool
