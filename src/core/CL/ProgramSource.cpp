#include "src/core/CL/ProgramSource.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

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

/// The files that have been expanded: first outside any `#if`, then in each branch that is still open.
using Expanded = std::vector<std::set<std::string>>;

/// Drivers differ in how they find headers, so includes are expanded here, each within a guard.
void expand(const std::string &file, Expanded &expanded, std::string &source) {
    if (std::ranges::any_of(expanded, [&](const auto &files) { return files.contains(file); })) return;
    expanded.back().insert(file);
    constexpr std::string_view directive = "#include \"";
    std::istringstream text(embedded_file(file));
    source += fmt::format("#ifndef FILE_{0:x}\n#define FILE_{0:x}\n#line 1 \"{1}\"\n", stable_hash(file), file);
    int number = 0;
    for (std::string line; ++number, std::getline(text, line);) {
        if (line.starts_with("#el") || line.starts_with("#endif")) expanded.pop_back();
        if (line.starts_with("#el") || line.starts_with("#if")) expanded.emplace_back();
        if (line.starts_with(directive)) {
            const size_t length = line.find('"', directive.size()) - directive.size();
            expand(line.substr(directive.size(), length), expanded, source);
        } else if (line != "#pragma once") {
            source += line + '\n';
        }
        if (line.starts_with('#') && !line.ends_with('\\'))
            source += fmt::format("#line {} \"{}\"\n", number + 1, file);
    }
    source += "#endif\n";
}

}  // namespace

std::string program_source(const std::string &file, CLBuildOptions options, const DeviceFacts &facts) {
    options.define("PTX", facts.ptx).define("NATIVE_HALF", facts.native_half).define("MOBILE", facts.is_mobile());
    options.define("FORCED_INLINING", facts.forced_inlining);
    if (facts.is_mobile()) options.define("MAX_REGISTERS", mobile_registers);
    std::string source = options.text();
    Expanded expanded(1);
    expand(file, expanded, source);
    return source;
}

uint64_t hash_of_kernel_sources() {
    std::string all;
    for (const auto &[name, text] : embedded_files()) all += text;
    return stable_hash(all);
}

}  // namespace arm_like
