#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace arm_like {

/// The choices that make a configuration, by which the tuner tells how alike two are. The texts are literals.
struct Traits {
    /// A size, or a flag. The tuner pairs choices by their place in the list, so one kernel must always give the same
    /// ones in the same order. The name only labels a value for the reader.
    struct Choice {
        std::string_view name;
        int64_t value;
    };

    Traits with(std::initializer_list<Choice> more) && {
        choices.insert(choices.end(), more);
        return std::move(*this);
    }

    std::string_view kernel;
    std::vector<Choice> choices;
    /// What surrounds the kernel, such as Winograd's transforms.
    std::string_view method;
};

}  // namespace arm_like
