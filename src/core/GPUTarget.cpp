#include "arm_like/core/GPUTarget.h"

#include <array>
#include <utility>

#include "src/core/Text.h"

namespace arm_like {

GPUTarget get_target_from_name(const std::string &description) {
    using enum GPUTarget;
    // The first match counts. Bifrost has a closed list of two-digit models, so every other Mali is Valhall or later.
    static constexpr std::pair<const char *, GPUTarget> marks[] = {
        {"mali-t", MIDGARD},     {"mali-g31 ", BIFROST}, {"mali-g51 ", BIFROST}, {"mali-g52 ", BIFROST},
        {"mali-g71 ", BIFROST},  {"mali-g72 ", BIFROST}, {"mali-g76 ", BIFROST}, {"mali", VALHALL},
        {"immortalis", VALHALL}, {"adreno", ADRENO},     {"powervr", POWERVR},   {"nvidia", NVIDIA},
        {"advanced micro", AMD}, {"amd", AMD},           {"intel", INTEL},       {"apple", APPLE}};
    const std::string text = lower_case(description) + " ";
    for (const auto &[mark, target] : marks)
        if (contains(text, mark)) return target;
    return UNKNOWN;
}

std::string string_from_target(GPUTarget target) {
    return std::array{"GPU",    "CPU",     "NVIDIA",       "AMD",          "Intel",       "Apple",
                      "Adreno", "PowerVR", "Mali Midgard", "Mali Bifrost", "Mali Valhall"}
        .at(size_t(target));
}

}  // namespace arm_like
