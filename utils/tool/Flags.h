#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "arm_like/core/CoreTypes.h"

/// The kinds of flag that several operators take.
namespace arm_like::tool {

/// Nothing unless the text is all digits, and fits.
std::optional<size_t> whole_number(const std::string &text);

/// The parts between separators, empty ones too. CLI11's versions disagree about the last.
std::vector<std::string> split_at(const std::string &text, char separator);

/// A flag that takes one of some names, in any letter case.
template <typename Value>
CLI::Option *add_choice(CLI::App &app, const std::string &flag, Value &target,
                        const std::vector<std::pair<std::string, std::type_identity_t<Value>>> &choices,
                        const std::string &help) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto &choice : choices) names.push_back(choice.first);
    const auto set = [&target, choices](const std::string &name) {
        for (const auto &choice : choices)
            if (choice.first == name) target = choice.second;
    };
    return app.add_option_function<std::string>(flag, set, help)->transform(CLI::IsMember(names, CLI::ignore_case));
}

/// A flag that takes a whole number above zero.
CLI::Option *add_count(CLI::App &app, const std::string &flag, size_t &target, const std::string &help);

/// Whole numbers with an x between them. `flag` names them in the error.
std::vector<size_t> parse_sizes(const std::string &flag, const std::string &text, size_t most);

/// Sizes as they are typed, outermost first: "16x56x56", or one number for every axis.
struct Sizes {
    std::string flag;
    std::vector<size_t> values;

    CLI::Option *add_flag(CLI::App &app, const std::string &name, const std::string &help);
    /// The sizes for `rank` spatial axes. Those beyond, and all if the flag was left out, are `neutral`.
    Size3D for_rank(size_t rank, size_t neutral) const;
};

/// --stride, --pad, --pad-end and --dilation.
struct WindowFlags {
    Sizes stride, pad, pad_end, dilation;

    void add_flags(CLI::App &app);
    Padding3D padding(size_t rank) const;
};

/// --layout.
CLI::Option *add_layout(CLI::App &app, bool &channels_last);

}  // namespace arm_like::tool
