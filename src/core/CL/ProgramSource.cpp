#include "src/core/CL/ProgramSource.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <sstream>

#include "src/core/CL/SizeParameter.h"
#include "src/core/Hash.h"
#include "src/core/Require.h"

namespace arm_like {
namespace {

const std::map<std::string, const char *> &embedded_files() {
    static const std::map<std::string, const char *> files{
#include "embedded_kernels.inc"
    };
    return files;
}

const char *embedded_file(const std::string &name) {
    const auto found = embedded_files().find(name);
    require(found != embedded_files().end(), "there is no embedded OpenCL file named {}", name);
    return found->second;
}

/// What all the files declare. Operators share their options among programs, so one may get some that it has no use
/// for.
const KernelSpec &all_parameters() {
    static const KernelSpec spec = [] {
        KernelSpec all;
        for (const auto &[name, text] : embedded_files()) {
            std::istringstream lines(text);
            for (std::string line; std::getline(lines, line);) all.declare(line);
        }
        return all;
    }();
    return spec;
}

/// Notes what a file declares, with the headers that it names.
void declare_with_headers(const std::string &file, KernelSpec &spec, std::set<std::string> &seen) {
    if (!seen.insert(file).second) return;
    constexpr std::string_view directive = "#include \"";
    std::istringstream lines(embedded_file(file));
    for (std::string line; std::getline(lines, line); spec.declare(line))
        if (line.starts_with(directive))
            declare_with_headers(line.substr(directive.size(), line.find('"', directive.size()) - directive.size()),
                                 spec, seen);
}

/// The files that have been expanded: first outside any `#if`, then in each branch that is still open.
using Expanded = std::vector<std::set<std::string>>;

/// Drivers differ in how they find headers, so includes are expanded here, each within a guard. A parameter may
/// name the header.
void expand(const std::string &file, const CLBuildOptions &options, Expanded &expanded, std::string &source) {
    if (std::ranges::any_of(expanded, [&](const auto &files) { return files.contains(file); })) return;
    expanded.back().insert(file);
    constexpr std::string_view directive = "#include ";
    std::istringstream text(embedded_file(file));
    source += fmt::format("#ifndef FILE_{0:x}\n#define FILE_{0:x}\n#line 1 \"{1}\"\n", stable_hash(file), file);
    int number = 0;
    for (std::string line; ++number, std::getline(text, line);) {
        if (line.starts_with("#el") || line.starts_with("#endif")) expanded.pop_back();
        if (line.starts_with("#el") || line.starts_with("#if")) expanded.emplace_back();
        if (line.starts_with(directive)) {
            const std::string name = line.substr(directive.size());
            const auto given = options.find(name);
            expand(given ? std::string(*given) : name.substr(1, name.find('"', 1) - 1), options, expanded, source);
        } else if (line != "#pragma once") {
            source += KernelSpec().declare(line).value_or(line + '\n');
        }
        if (line.starts_with('#') && !line.ends_with('\\'))
            source += fmt::format("#line {} \"{}\"\n", number + 1, file);
    }
    source += "#endif\n";
}

}  // namespace

std::string program_source(const std::string &file, CLBuildOptions options, const DeviceFacts &facts) {
    options.define("PTX", facts.ptx).define("NATIVE_HALF", facts.native_half).define("MOBILE", facts.is_mobile());
    options.define("FORCED_INLINING", facts.forced_inlining).define("INT64", facts.int64);
    options.define("FIXED_ITEM_GROUP", fixed_item_group(facts));
    options.define("HAS_SIMD16_XMX", facts.matrix_unit == MatrixUnit::XMX_16 && !facts.matrix_unit_is_twin);
    options.define("DOT_PRODUCTS", facts.dot_products).define("SUB_GROUPS", facts.sub_groups);
    if (facts.is_mobile()) options.define("MAX_REGISTERS", mobile_registers);
    all_parameters().check(options);
    std::string source = options.text();
    Expanded expanded(1);
    expand("diagnostics.h", options, expanded, source);
    expand(file, options, expanded, source);
    if (const auto sizes = options.find("RUN_TIME_SIZES"))
        source = with_size_parameter(source, std::stoi(std::string(*sizes)));
    return source + "#ifdef __clang__\n#pragma clang diagnostic pop\n#endif\n";
}

const VaryingParameters &varying_parameters(const std::string &file) {
    static std::mutex mutex;
    static std::map<std::string, VaryingParameters> known;
    const std::scoped_lock lock(mutex);
    if (const auto found = known.find(file); found != known.end()) return found->second;
    KernelSpec spec;
    std::set<std::string> seen;
    declare_with_headers(file, spec, seen);
    return known[file] = spec.varying();
}

uint64_t hash_of_kernel_sources() {
    std::string all;
    for (const auto &[name, text] : embedded_files()) all += text;
    return stable_hash(all);
}

}  // namespace arm_like
