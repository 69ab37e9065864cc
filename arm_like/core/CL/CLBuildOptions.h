#pragma once

#include <concepts>
#include <map>
#include <string>
#include <string_view>

namespace arm_like {

/// The constants that specialise an OpenCL C program. They reach it as `#define` lines, never as compiler flags.
/// The program declares each with `#pragma parameter`, and a build fails unless the two agree.
class CLBuildOptions {
public:
    enum class Type { INT, BOOL, FLOAT, TOKEN };
    struct Value {
        Type type;
        std::string text;
    };

    /// An integer, or 0 or 1 for a `bool`.
    template <std::integral T>
    CLBuildOptions &define(const std::string &name, T value) {
        _values[name] = {std::same_as<T, bool> ? Type::BOOL : Type::INT, std::to_string(+value)};
        return *this;
    }
    /// A number, bit for bit.
    CLBuildOptions &define(const std::string &name, float value);
    /// An identifier or expression of the library's own.
    CLBuildOptions &define_token(const std::string &name, std::string_view token);
    /// Any value, as values() has it.
    CLBuildOptions &define(const std::string &name, Value value);

    /// The `#define` lines, in order of name.
    std::string text() const;
    /// By name. That of a macro with arguments ends with their list.
    const std::map<std::string, Value> &values() const { return _values; }

private:
    std::map<std::string, Value> _values;
};

}  // namespace arm_like
