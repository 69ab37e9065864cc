#pragma once

#include <concepts>
#include <map>
#include <string>
#include <string_view>

namespace arm_like {

/// The constants that specialise an OpenCL C program. They reach it as `#define` lines, never as compiler flags.
class CLBuildOptions {
public:
    /// An integer, or 0 or 1 for a `bool`.
    template <std::integral T>
    CLBuildOptions &define(const std::string &name, T value) {
        return define_token(name, std::to_string(+value));
    }
    /// A number, bit for bit.
    CLBuildOptions &define(const std::string &name, float value);
    /// An identifier or expression of the library's own.
    CLBuildOptions &define_token(const std::string &name, std::string_view token);

    /// The `#define` lines, in order of name.
    std::string text() const;

private:
    std::map<std::string, std::string> _values;
};

}  // namespace arm_like
