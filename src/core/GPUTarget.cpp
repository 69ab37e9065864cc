#include "arm_like/core/GPUTarget.h"

#include <array>
#include <regex>
#include <utility>

namespace arm_like {

GPUTarget get_target_from_name(const std::string &description) {
    using enum GPUTarget;
    // The first match counts. Bifrost is a closed list of models and of the code names that early drivers give, so
    // every Mali that follows it is Valhall or later.
    static constexpr std::pair<const char *, GPUTarget> marks[] = {
        {R"(mali-t\d)", MIDGARD},
        {R"(mali-(g(31|51|52|71|72|76)(?!\d)|t(mi|he|si|dv|no|go)x))", BIFROST},
        {"mali|immortalis", VALHALL},
        {"adreno|qualcomm", ADRENO},
        {"powervr|imagination", POWERVR},
        {"nvidia", NVIDIA},
        {R"(advanced micro|\bamd\b|radeon)", AMD},
        {"intel", INTEL},
        {"apple", APPLE}};
    for (const auto &[mark, target] : marks)
        if (std::regex_search(description, std::regex(mark, std::regex::icase))) return target;
    return UNKNOWN;
}

std::string string_from_target(GPUTarget target) {
    return std::array{"GPU",    "CPU",     "NVIDIA",       "AMD",          "Intel",       "Apple",
                      "Adreno", "PowerVR", "Mali Midgard", "Mali Bifrost", "Mali Valhall"}
        .at(size_t(target));
}

int lanes_per_unit_of(GPUTarget target) {
    switch (target) {
        case GPUTarget::INTEL: return 8;
        case GPUTarget::MIDGARD:
        case GPUTarget::BIFROST: return 16;
        case GPUTarget::VALHALL: return 64;
        default: return 128;
    }
}

}  // namespace arm_like
