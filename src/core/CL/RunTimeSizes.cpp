#include "src/core/CL/RunTimeSizes.h"

#include <algorithm>
#include <utility>

#include "src/core/CL/ProgramSource.h"
#include "src/core/CL/SizeParameter.h"

namespace arm_like {
namespace {

/// Comes before a size in a token, and stands for one that has been taken out. OpenCL C has no use for it.
constexpr char size_mark = '$';
/// A layer that needs more has a size among its constants after all, as in an expression.
constexpr size_t most_programs = 64;

thread_local RunTimeSizes *current_layer = nullptr;
thread_local RunTimeSizes::Mode current_mode = RunTimeSizes::Mode::BUILD;

bool holds(const auto &values, std::string_view name, std::string_view value) {
    const auto [first, end] = values.equal_range(name);
    return std::any_of(first, end, [&](const auto &one) { return one.second == value; });
}

}  // namespace

RunTimeSizes::Scope::Scope(RunTimeSizes *layer, Mode mode)
    : _outer(std::exchange(current_layer, layer)), _outer_mode(std::exchange(current_mode, mode)) {}

RunTimeSizes::Scope::~Scope() {
    if (RunTimeSizes *layer = current_layer; layer && current_mode == Mode::LEARN) {
        if (!layer->_steady) layer->_steady = layer->_seen;
        std::erase_if(*layer->_steady, [&](const auto &one) { return !holds(layer->_seen, one.first, one.second); });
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

bool RunTimeSizes::is_steady(std::string_view name, std::string_view value) const {
    return _steady && holds(*_steady, name, value);
}

bool RunTimeSizes::varies(std::string_view name, std::string_view value) {
    if (current_mode == Mode::LEARN && !holds(_seen, name, value)) _seen.emplace(name, value);
    return !is_steady(name, value);
}

void RunTimeSizes::start_builds(const CLCompileContext &context) {
    for (const CLProgram &program : std::exchange(_unstarted, {})) context.start(program);
}

RunTimeSizes::General RunTimeSizes::without_sizes(const std::string &file, const CLBuildOptions &options) {
    General general{file + ' '};
    general.key.reserve(4096), general.sizes.reserve(32), general.changes.reserve(32);
    const auto at_run_time = [&](std::string_view number) {
        cl_int size = 0;
        if (std::from_chars(number.data(), number.data() + number.size(), size).ec != std::errc()) {
            outcome.is_fixed = true;
            return std::string(number);
        }
        general.sizes.push_back(size);
        return std::string(1, size_mark);
    };
    const auto with_sizes = [&](std::string_view name, std::string token) {
        for (size_t at = 0, place = 0; (at = token.find(size_mark, at)) != std::string::npos; ++at, ++place) {
            const std::string number = token.substr(at + 1, token.find_first_not_of("-0123456789", at + 1) - at - 1);
            token.replace(at, number.size() + 1,
                          varies(std::string(name) + std::to_string(place), number) ? at_run_time(number) : number);
        }
        return token;
    };

    const VaryingParameters &allowed = varying_parameters(file);
    for (const CLBuildOptions::Option &option : options.all()) {
        auto [name, text, type] = option;
        if (type == CLBuildOptions::Type::TOKEN && text.find(size_mark) != text.npos) {
            text = general.changes.emplace_back(option, with_sizes(name, std::string(text))).second;
        } else if (type == CLBuildOptions::Type::INT && (!allowed || allowed->contains(name)) && varies(name, text)) {
            // A program that names none cannot tell a size from any other integer.
            outcome.is_fixed |= !allowed;
            if (allowed) text = general.changes.emplace_back(option, at_run_time(text)).second;
        }
        general.key.append(name).push_back('=');
        general.key.append(text).push_back(' ');
    }
    return general;
}

CLProgram RunTimeSizes::program(const CLCompileContext &context, const std::string &file,
                                const CLBuildOptions &options) {
    if (_last.program.valid() && _last.program.file() == file && _last.options == options) return _last.program;
    const auto [key, sizes, changes] = without_sizes(file, options);
    const auto known = _programs.find(key);
    CLProgram program = known != _programs.end() ? known->second : CLProgram();
    outcome.is_new |= !program.valid();
    if (!program.valid() && current_mode == Mode::BUILD) {
        CLBuildOptions general = options;
        for (size_t index = 0; auto [option, text] : changes) {
            for (size_t at = 0; (at = text.find(size_mark)) != std::string::npos;)
                text.replace(at, 1, run_time_size(index++));
            general.define({option.name, text, option.type});
        }
        if (!sizes.empty()) general.define("RUN_TIME_SIZES", sizes.size());
        program = _unstarted.emplace_back(context.unstarted_program(file, general));
        program._kernels = std::make_shared<CLProgram::Kernels>();
        outcome.is_fixed |= _programs.size() == most_programs;
        if (!outcome.is_fixed) _programs[key] = program;
    }
    program._sizes.assign(reinterpret_cast<const char *>(sizes.data()), sizes.size() * sizeof(cl_int));
    if (known != _programs.end() && !outcome.is_fixed) _last = {options, program};
    return program;
}

}  // namespace arm_like
