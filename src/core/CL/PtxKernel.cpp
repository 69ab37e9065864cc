#include "src/core/CL/PtxKernel.h"

#include <map>
#include <regex>
#include <sstream>

#include "src/core/Arithmetic.h"
#include "src/core/Text.h"

namespace arm_like {
namespace {

/// As in cl/ptx/megakernel.h.
constexpr std::string_view await_mark = "//await_inputs ", needs_mark = "//needs ",
                           early_bytes_mark = "0; //early_bytes";

/// Matches a whole line, or throws.
std::smatch parts_of(const std::string &line, const std::regex &form) {
    std::smatch parts;
    require(std::regex_match(line, parts, form), "this PTX has an unknown form: {}", line);
    return parts;
}

/// What each register that describes a launch becomes. NVIDIA's OpenCL keeps the offsets of groups and of items in
/// envreg0 and envreg3, and the number of groups in envreg6.
std::string special_register(const std::string &name, const PtxKernel::Surroundings &around) {
    const std::string groups = std::to_string(around.groups);
    const std::map<std::string, std::string> values{{"%tid.x", around.local_id},
                                                    {"%ctaid.x", around.group_id},
                                                    {"%ntid.x", std::to_string(around.group_size)},
                                                    {"%nctaid.x", groups},
                                                    {"%envreg6", groups},
                                                    {"%envreg0", "0"},
                                                    {"%envreg3", "0"}};
    require(values.contains(name), "it reads the register {}", name);
    return values.at(name);
}

std::string read_parameters(const std::string &line, const PtxKernel::Surroundings &around) {
    static const std::regex form(R"(ld\.param(?:\.v\d)?\.([a-z])(\d+)\s+\{?([^}]+)\}?, \[\w+_param_(\d+)\+?(\d*)\];)");
    static const std::regex target(R"(%\w+)");
    const std::smatch parts = parts_of(line, form);
    const size_t bytes = std::stoul(parts[2]) / 8;
    size_t offset = parts[5].length() > 0 ? std::stoul(parts[5]) : 0;
    std::string code;
    for (std::sregex_iterator to(parts[3].first, parts[3].second, target), end; to != end; ++to, offset += bytes) {
        // A load may also widen its value, as cvt does.
        const std::string type = parts.str(1) + parts.str(2),
                          value = around.read("%read", std::stoul(parts[4]), offset, bytes);
        code += parts[1] == "u" || parts[1] == "s"
                    ? fmt::format("{{.reg .b64 %read; {0} cvt.{1}.{1} {2}, %read;}}", value, type, to->str())
                    : fmt::format(
                          "{{.reg .b64 %read; .reg .b{1} %bits; {0} cvt.u{1}.u64 %bits, %read; mov.b{1} {2}, %bits;}}",
                          value, 8 * bytes, to->str());
    }
    return code;
}

}  // namespace

PtxKernel::PtxKernel(std::string_view program, const std::string &name) {
    for (const char *global : {"\n.func", "\n.const", "\n.global", "\n.shared", "\n.extern"})
        require(program.find(global) == std::string_view::npos, "its program has a {} outside its kernels", global + 1);
    const size_t entry = program.find(fmt::format(".entry {}(", name));
    const size_t begin = program.find("\n{\n", entry);
    const size_t version = program.find(".version ");
    require(begin != std::string_view::npos && version < entry, "its program is not PTX");
    std::istringstream(std::string(program.substr(version + 8, 8))) >> _version;
    std::istringstream body{std::string(program.substr(begin + 3))};
    ptrdiff_t depth = 1;
    for (std::string line; std::getline(body >> std::ws, line);) {
        depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
        if (depth == 0) break;
        add(std::move(line));
    }
    const auto has = [&](const char *text) {
        return std::ranges::any_of(_lines, [&](const std::string &line) { return contains(line, text); });
    };
    require(!has("mbarrier.init") || has("mbarrier.inval"), "it leaves barriers in its local memory");
}

void PtxKernel::add(std::string line) {
    if (line.starts_with(".shared")) {
        static const std::regex form(R"(\.shared \.align (\d+) \.[a-z](\d+) ([^\[;]+)\[?(\d*)\]?;)");
        const std::smatch parts = parts_of(line, form);
        _variables.push_back({parts[3], size_t(round_up(_local_bytes, std::stoul(parts[1])))});
        _local_bytes =
            _variables.back().offset + std::stoul(parts[2]) / 8 * (parts[4].length() > 0 ? std::stoul(parts[4]) : 1);
        return;
    }
    if (line.starts_with(needs_mark)) std::istringstream(line.substr(needs_mark.size())) >> _registers >> _barriers;
    if (line.starts_with("//") && !line.starts_with(await_mark)) return;
    if (line.starts_with("bar.") && !line.starts_with("bar.warp")) _barriers = std::max<size_t>(_barriers, 1);
    require(!contains(line, " bar.") && !line.starts_with("barrier"), "this PTX has an unknown form: {}", line);
    _shuffles |= contains(line, ".sync");
    if (line.starts_with(await_mark)) _early_arguments = std::stoul(line.substr(await_mark.size()));
    _lines.push_back(std::move(line));
}

std::string PtxKernel::rewritten(std::string line, const Surroundings &around) const {
    const auto replace = [&](std::string_view old_text, const std::string &new_text) {
        if (const size_t at = line.find(old_text); at != std::string::npos) line.replace(at, old_text.size(), new_text);
    };
    if (line.starts_with(await_mark)) return around.await_inputs;
    replace(early_bytes_mark, fmt::format("{};", around.early_bytes));
    // Weights are read once in a run. If they were kept in the cache, they would push out the megakernel's own code.
    if (line.starts_with("cp.async.bulk.shared")) {
        replace("bytes ", "bytes.L2::cache_hint ");
        replace("];", "], %evict_first;");
    }
    if (line.starts_with("ld.param")) return read_parameters(line, around);
    require(!contains(line, "_param_"), "it takes the address of an argument");
    if (line.starts_with("bar.") && !line.starts_with("bar.warp")) {
        static const std::regex form(R"((bar\.sync|bar\.arrive)\s+([%\w]+)(?:, ([%\w]+))?;)");
        const std::smatch parts = parts_of(line, form);
        return fmt::format("{{.reg .u32 %number; add.u32 %number, {}, {}; {} %number, {};}}", around.first_barrier,
                           parts.str(2), parts.str(1),
                           parts[3].matched ? parts.str(3) : std::to_string(around.group_size));
    }
    if (contains(line, "tid.") || contains(line, "%ctaid") || contains(line, "%nctaid") || contains(line, "%envreg")) {
        const size_t at = line.rfind('%');
        const std::string name = line.substr(at, line.find(';', at) - at);
        replace(name, special_register(name, around));
    }
    // One name may start with another, which is then the shorter.
    const Variable *named = nullptr;
    for (const Variable &variable : _variables)
        if (contains(line, variable.name) && (!named || variable.name.size() > named->name.size())) named = &variable;
    if (named)
        replace(named->name, fmt::format("%{}{}", line.starts_with("mov.u64") ? "wide_at" : "at", named->offset));
    // What an earlier kernel of the same launch wrote is not constant.
    replace("ld.global.nc", "ld.global");
    if (line.ends_with("ret;")) replace("ret;", fmt::format("bra {};", around.end));
    return line;
}

std::string PtxKernel::within(const Surroundings &surroundings) const {
    std::string code = "{\n";
    for (const Variable &variable : _variables)
        code += fmt::format(
            ".reg .u32 %at{0}; add.u32 %at{0}, {1}, {0}; .reg .u64 %wide_at{0}; cvt.u64.u32 %wide_at{0}, %at{0};\n",
            variable.offset, surroundings.local_memory);
    for (const std::string &line : _lines) code.append(rewritten(line, surroundings)).push_back('\n');
    return code + "}\n";
}

}  // namespace arm_like
