#include "arm_like/core/CL/CLBuildOptions.h"

#include <fmt/format.h>

#include <bit>
#include <cstdint>

namespace arm_like {

CLBuildOptions &CLBuildOptions::define(const std::string &name, float value) {
    _values[name] = {Type::FLOAT, fmt::format("as_float({:#x}u)", std::bit_cast<uint32_t>(value))};
    return *this;
}

CLBuildOptions &CLBuildOptions::define_token(const std::string &name, std::string_view token) {
    _values[name] = {Type::TOKEN, std::string(token)};
    return *this;
}

CLBuildOptions &CLBuildOptions::define(const std::string &name, Value value) {
    _values[name] = std::move(value);
    return *this;
}

std::string CLBuildOptions::text() const {
    std::string lines;
    for (const auto &[name, value] : _values)
        lines.append("#define ").append(name).append(" ").append(value.text).append("\n");
    return lines;
}

}  // namespace arm_like
