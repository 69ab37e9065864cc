#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace arm_like {

/// The constants that specialise an OpenCL C program. They reach it as `#define` lines, never as compiler flags.
/// The program declares each with `#pragma parameter`, and a build fails unless the two agree.
class CLBuildOptions {
public:
    enum class Type : uint8_t { INT, BOOL, FLOAT, TOKEN };
    /// The views last until the options change. The name of a macro with arguments ends with their list.
    struct Option {
        std::string_view name, text;
        Type type;
    };

    /// An integer, or 0 or 1 for a `bool`.
    template <std::integral T>
    CLBuildOptions &define(std::string_view name, T value) {
        std::array<char, 20> digits{};
        const char *end = std::to_chars(digits.data(), digits.data() + digits.size(), +value).ptr;
        return define({name, {digits.data(), end}, std::same_as<T, bool> ? Type::BOOL : Type::INT});
    }
    /// A number, bit for bit.
    CLBuildOptions &define(std::string_view name, float value);
    /// An identifier or expression of the library's own.
    CLBuildOptions &define_token(std::string_view name, std::string_view token);
    /// Copies an option of another CLBuildOptions.
    CLBuildOptions &define(const Option &option);

    /// The `#define` lines, in order of name.
    std::string text() const;
    /// In the order in which they were first defined.
    std::vector<Option> all() const;
    /// The text of one.
    std::optional<std::string_view> find(std::string_view name) const;
    /// Whether the same calls made both.
    bool operator==(const CLBuildOptions &) const = default;

private:
    /// Where a name lies in `_characters`. Its text follows it.
    struct Entry {
        bool operator==(const Entry &) const = default;

        uint32_t hash, at, name_size, text_size;
        Type type;
    };

    Option option_at(const Entry &entry) const;
    size_t place_of(std::string_view name, uint32_t hash) const;

    /// A layer copies its hundred options many times for each new size, so they take two allocations in all.
    std::string _characters;
    std::vector<Entry> _entries;
};

}  // namespace arm_like
