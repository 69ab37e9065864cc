// A model's graph for given inputs, and a runner for any.
#include "arm_like/graph/OnnxModel.h"
#include "src/core/Require.h"
#include "src/core/Text.h"

namespace arm_like::graph {
namespace {

/// When each file was last written.
std::vector<std::filesystem::file_time_type> write_times(const std::vector<std::filesystem::path> &files) {
    std::vector<std::filesystem::file_time_type> times(files.size());
    std::error_code absent;
    std::ranges::transform(files, times.begin(), [&](const auto &file) { return last_write_time(file, absent); });
    return times;
}

/// A size without a name gets one such as "image[2]".
InputPatterns patterns_of(const std::vector<OnnxPort> &inputs, const OnnxOptions &options) {
    InputPatterns patterns;
    for (const OnnxPort &input : inputs) {
        if (!input.shape || options.constants.contains(input.name)) continue;
        InputPattern &pattern = patterns[input.name] = {input.type};
        for (size_t axis = 0; const int64_t size : *input.shape) {
            const std::string &symbol = input.symbols[axis];
            if (size >= 0)
                pattern.axes.emplace_back(size);
            else
                pattern.axes.emplace_back(symbol.empty() ? fmt::format("{}[{}]", input.name, axis) : symbol);
            ++axis;
        }
    }
    return patterns;
}

OnnxOptions with_inputs(OnnxOptions options, const Operands &inputs, const std::vector<std::string> &names,
                        const std::vector<std::string> &fixed) {
    for (const std::string &name : names)
        require(inputs.contains(name) || options.constants.contains(name), "input {} is missing", name);
    for (const auto &[name, input] : inputs) options.shapes[name] = shape_of(input);
    for (const std::string &name : fixed)
        if (inputs.contains(name)) options.constants[name] = copy_to_host(inputs.at(name));
    return options;
}

}  // namespace

OnnxOptions OnnxOptions::computing_in(const std::string &name) {
    const std::map<std::string, std::optional<DataType>> types{{"", {}},
                                                               {"f32", DataType::F32},
                                                               {"tf32", DataType::F32},
                                                               {"f16", DataType::F16},
                                                               {"bf16", DataType::BFLOAT16}};
    const auto found = types.find(lower_case(name));
    require(found != types.end(), "the type is \"{}\", but must be f32, tf32, f16 or bf16", name);
    return {.type = found->second, .enable_fast_math = found->first == "tf32"};
}

Graph OnnxModel::graph_for(const Operands &inputs, OnnxOptions options) const {
    return graph(with_inputs(std::move(options), inputs, input_names(), fixed_input_names()));
}

Runner OnnxModel::runner(const CLScheduler &scheduler, OnnxOptions options, const RunnerOptions &tuning) const {
    if (!unsupported().empty()) graph(options);
    options.channels_last = false;
    options.keep_port_types = true;
    const InputPatterns patterns = patterns_of(inputs(), options);
    const std::vector<std::string> names = input_names(), fixed = fixed_input_names();
    for (const std::string &name : names) {
        if (tuning.ranges.empty() || options.constants.contains(name)) continue;
        require(patterns.contains(name), "input {} has any number of axes, so it can have no range", name);
        require(std::ranges::count(fixed, name) == 0,
                "the values of input {} decide shapes, so with ranges it must be a constant", name);
    }
    std::vector<std::filesystem::path> paths = files();
    for (std::filesystem::path &path : paths) path = absolute(path);
    const auto build = [model = *this, options, names, fixed, paths,
                        written = write_times(paths)](const Operands &inputs) {
        // A file that is gone is still mapped, but one that was overwritten in place would give other weights.
        const auto now = write_times(paths);
        for (size_t i = 0; i < paths.size(); ++i)
            require(now[i] == written[i] || !exists(paths[i]), "{} has changed since it was read: load it again",
                    paths[i].string());
        return model.graph(with_inputs(options, inputs, names, fixed));
    };
    return {build, patterns, scheduler, tuning};
}

}  // namespace arm_like::graph
