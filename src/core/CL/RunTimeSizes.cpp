#include "src/core/CL/RunTimeSizes.h"

#include <utility>

#include "src/core/CL/ProgramSource.h"
#include "src/core/CL/SizeParameter.h"

namespace arm_like {
namespace {

/// Comes before a size in a token. OpenCL C has no use for it.
constexpr char size_mark = '$';
/// A layer that needs more has a size among its constants after all, as in an expression.
constexpr size_t most_programs = 64;

thread_local RunTimeSizes *current_layer = nullptr;
thread_local RunTimeSizes::Mode current_mode = RunTimeSizes::Mode::BUILD;

}  // namespace

RunTimeSizes::Scope::Scope(RunTimeSizes *layer, Mode mode)
    : _outer(std::exchange(current_layer, layer)), _outer_mode(std::exchange(current_mode, mode)) {}

RunTimeSizes::Scope::~Scope() {
    if (RunTimeSizes *layer = current_layer; layer && current_mode == Mode::LEARN) {
        if (!layer->_steady) layer->_steady = layer->_seen;
        std::erase_if(*layer->_steady, [&](const std::string &value) { return !layer->_seen.contains(value); });
        layer->_seen.clear();
    }
    current_layer = _outer;
    current_mode = _outer_mode;
}

RunTimeSizes *RunTimeSizes::current() { return current_layer; }
RunTimeSizes::Mode RunTimeSizes::mode() { return current_mode; }

std::string RunTimeSizes::in_token(int64_t size) {
    // Kernels take other paths for steps of 0 and 1.
    return (current_layer && std::abs(size) > 1 ? std::string(1, size_mark) : "") + std::to_string(size);
}

bool RunTimeSizes::is_steady(const std::string &name, const std::string &value) const {
    return _steady && _steady->contains(name + '=' + value);
}

bool RunTimeSizes::varies(const std::string &name, const std::string &value) {
    if (current_mode == Mode::LEARN) _seen.insert(name + '=' + value);
    return !is_steady(name, value);
}

void RunTimeSizes::start_builds(const CLCompileContext &context) {
    for (const CLProgram &program : std::exchange(_unstarted, {})) context.start(program);
}

CLProgram RunTimeSizes::program(const CLCompileContext &context, const std::string &file,
                                const CLBuildOptions &options) {
    std::vector<cl_int> sizes;
    const auto at_run_time = [&](const std::string &number) {
        const int64_t size = std::stoll(number);
        if (!std::in_range<cl_int>(size)) {
            outcome.is_fixed = true;
            return number;
        }
        sizes.push_back(cl_int(size));
        return run_time_size(sizes.size() - 1);
    };
    const auto with_sizes = [&](const std::string &name, std::string token) {
        for (size_t at = 0, place = 0; (at = token.find(size_mark, at)) != std::string::npos; ++place) {
            const std::string number = token.substr(at + 1, token.find_first_not_of("-0123456789", at + 1) - at - 1);
            token.replace(at, number.size() + 1,
                          varies(name + std::to_string(place), number) ? at_run_time(number) : number);
        }
        return token;
    };

    const VaryingParameters &allowed = varying_parameters(file);
    std::map<std::string, CLBuildOptions::Value> changes;
    std::string key = file;
    for (const auto &[name, value] : options.values()) {
        const std::string *text = &value.text;
        const auto change = [&](std::string to) { text = &(changes[name] = {value.type, std::move(to)}).text; };
        if (value.type == CLBuildOptions::Type::TOKEN) {
            change(with_sizes(name, value.text));
        } else if (value.type == CLBuildOptions::Type::INT && (!allowed || allowed->contains(name)) &&
                   varies(name, value.text)) {
            // A program that names none cannot tell a size from any other integer.
            outcome.is_fixed |= !allowed;
            if (allowed) change(at_run_time(value.text));
        }
        key.append(" ").append(name).append("=").append(*text);
    }

    const auto known = _programs.find(key);
    CLProgram program = known != _programs.end() ? known->second : CLProgram();
    outcome.is_new |= !program.valid();
    if (!program.valid() && current_mode == Mode::BUILD) {
        CLBuildOptions general = options;
        for (const auto &[name, value] : changes) general.define(name, value);
        if (!sizes.empty()) general.define("RUN_TIME_SIZES", sizes.size());
        program = _unstarted.emplace_back(context.unstarted_program(file, general));
        program._kernels = std::make_shared<CLProgram::Kernels>();
        outcome.is_fixed |= _programs.size() == most_programs;
        if (!outcome.is_fixed) _programs[key] = program;
    }
    program._sizes.assign(reinterpret_cast<const char *>(sizes.data()), sizes.size() * sizeof(cl_int));
    return program;
}

}  // namespace arm_like
