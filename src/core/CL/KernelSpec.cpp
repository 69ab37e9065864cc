#include "src/core/CL/KernelSpec.h"

#include <algorithm>
#include <sstream>

#include "src/core/Require.h"

namespace arm_like {
namespace {

struct ParameterType {
    std::string_view name;
    CLBuildOptions::Type type;
    std::vector<const char *> suffixes{""};
};

const ParameterType &parameter_type(const std::string &name) {
    using enum CLBuildOptions::Type;
    static const std::array<ParameterType, 7> types{{{"int", INT},
                                                     {"bool", BOOL},
                                                     {"float", FLOAT},
                                                     {"token", TOKEN},
                                                     {"xyz", INT, {"_X", "_Y", "_Z"}},
                                                     {"xyzn", INT, {"_X", "_Y", "_Z", "_N"}},
                                                     {"axes", INT, {"_X", "_Y", "_Z", "_C", "_N"}}}};
    const auto *found = std::ranges::find(types, name, &ParameterType::name);
    require(found != types.end(), "a kernel parameter has the unknown type {}", name);
    return *found;
}

}  // namespace

std::optional<std::string> KernelSpec::declare(const std::string &line) {
    const bool varies = line.starts_with("#pragma varying ");
    if (!varies && !line.starts_with("#pragma parameter ")) return {};
    std::string list = line.substr(0, line.find("//")), word, checks;
    std::ranges::replace(list, ',', ' ');
    std::istringstream words(list);
    const bool optional = words >> word >> word >> word && word == "optional" && words >> word;
    const ParameterType &type = parameter_type(word);
    if (varies && !_varying) _varying.emplace();
    while (words >> word)
        for (const char *suffix : type.suffixes) {
            if (varies) _varying->insert(word + suffix);
            _types.emplace(word + suffix, type.type);
            if (!optional && !varies)
                checks += fmt::format("#ifndef {0}{1}\n#error the host did not define {0}{1}\n#endif\n", word, suffix);
        }
    return checks;
}

void KernelSpec::check(const CLBuildOptions &options) const {
    for (const CLBuildOptions::Option &option : options.all()) {
        const std::string_view name = option.name;
        const auto [first, end] = _types.equal_range(name.substr(0, name.find('(')));
        require(first != end, "no kernel declares the parameter {}", name);
        require(std::any_of(first, end, [&](const auto &declared) { return declared.second == option.type; }),
                "the kernel parameter {} is declared with another type than that of {}", name, option.text);
    }
}

}  // namespace arm_like
