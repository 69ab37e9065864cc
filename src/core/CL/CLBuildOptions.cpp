#include "arm_like/core/CL/CLBuildOptions.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "src/core/Hash.h"

namespace arm_like {

CLBuildOptions::Option CLBuildOptions::option_at(const Entry &entry) const {
    const char *name = _characters.data() + entry.at;
    return {{name, entry.name_size}, {name + entry.name_size, entry.text_size}, entry.type};
}

size_t CLBuildOptions::place_of(std::string_view name, uint32_t hash) const {
    const auto has_name = [&](const Entry &entry) { return entry.hash == hash && option_at(entry).name == name; };
    return std::ranges::find_if(_entries, has_name) - _entries.begin();
}

CLBuildOptions &CLBuildOptions::define(const Option &option) {
    const auto &[name, text, type] = option;
    if (_entries.empty()) _entries.reserve(128), _characters.reserve(2048);
    const Entry entry{NameHash()(name), uint32_t(_characters.size()), uint32_t(name.size()), uint32_t(text.size()),
                      type};
    const size_t place = place_of(name, entry.hash);
    (place < _entries.size() ? _entries[place] : _entries.emplace_back()) = entry;
    _characters.append(name).append(text);
    return *this;
}

CLBuildOptions &CLBuildOptions::define(std::string_view name, float value) {
    return define({name, fmt::format("as_float({:#x}u)", std::bit_cast<uint32_t>(value)), Type::FLOAT});
}

CLBuildOptions &CLBuildOptions::define_token(std::string_view name, std::string_view token) {
    return define({name, token, Type::TOKEN});
}

std::vector<CLBuildOptions::Option> CLBuildOptions::all() const {
    std::vector<Option> options(_entries.size());
    std::ranges::transform(_entries, options.begin(), [&](const Entry &entry) { return option_at(entry); });
    return options;
}

std::optional<std::string_view> CLBuildOptions::find(std::string_view name) const {
    const size_t place = place_of(name, NameHash()(name));
    if (place == _entries.size()) return std::nullopt;
    return option_at(_entries[place]).text;
}

std::string CLBuildOptions::text() const {
    std::vector<Option> options = all();
    std::ranges::sort(options, {}, &Option::name);
    std::string lines;
    for (const Option &option : options)
        lines.append("#define ").append(option.name).append(" ").append(option.text).append("\n");
    return lines;
}

}  // namespace arm_like
