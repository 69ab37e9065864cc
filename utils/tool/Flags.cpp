#include "utils/tool/Flags.h"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "arm_like/core/Error.h"

namespace arm_like::tool {

std::optional<size_t> whole_number(const std::string &text) {
    size_t value = 0;
    const char *end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

std::vector<std::string> split_at(const std::string &text, char separator) {
    std::istringstream stream(text + separator);
    std::vector<std::string> parts;
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
}

CLI::Option *add_count(CLI::App &app, const std::string &flag, size_t &target, const std::string &help) {
    const auto set = [&target, flag](const std::string &text) {
        target = whole_number(text).value_or(0);
        if (target == 0) throw CLI::ValidationError(flag, "\"" + text + "\" is not a whole number above zero");
    };
    return app.add_option_function<std::string>(flag, set, help)->type_name("COUNT");
}

std::vector<size_t> parse_sizes(const std::string &flag, const std::string &text, size_t most) {
    std::vector<size_t> values;
    for (const std::string &part : split_at(CLI::detail::to_lower(text), 'x')) {
        const std::optional<size_t> value = whole_number(part);
        if (!value || values.size() == most)
            throw CLI::ValidationError(flag, fmt::format("\"{}\" is not one to {} whole numbers, as in 16x56x56", text,
                                                         most == 3 ? "three" : std::to_string(most)));
        values.push_back(*value);
    }
    return values;
}

CLI::Option *Sizes::add_flag(CLI::App &app, const std::string &name, const std::string &help) {
    flag = name;
    const auto set = [this](const std::string &text) { values = parse_sizes(flag, text, 3); };
    return app.add_option_function<std::string>(name, set, help)->type_name("[[Dx]Hx]W");
}

Size3D Sizes::for_rank(size_t rank, size_t neutral) const {
    if (values.size() > 1 && values.size() != rank)
        throw Error(fmt::format("{} has {} sizes, but the input has {} spatial axes", flag, values.size(), rank));
    const auto along = [&](size_t axis) {
        return axis >= rank || values.empty() ? neutral : values[values.size() == 1 ? 0 : rank - 1 - axis];
    };
    return {along(0), along(1), along(2)};
}

void WindowFlags::add_flags(CLI::App &app) {
    stride.add_flag(app, "--stride", "Default: 1");
    pad.add_flag(app, "--pad", "Padding at the start of each axis. Default: 0");
    pad_end.add_flag(app, "--pad-end", "Padding at the end of each axis. Default: --pad");
    dilation.add_flag(app, "--dilation", "Default: 1");
}

Padding3D WindowFlags::padding(size_t rank) const {
    const Size3D begin = pad.for_rank(rank, 0), end = pad_end.values.empty() ? begin : pad_end.for_rank(rank, 0);
    return {begin.width, end.width, begin.height, end.height, begin.depth, end.depth};
}

CLI::Option *add_layout(CLI::App &app, bool &channels_last) {
    return add_choice(app, "--layout", channels_last, {{"channels-first", false}, {"channels-last", true}},
                      "Whether channels come before or after the spatial axes");
}

}  // namespace arm_like::tool
