// The limits of other GPUs, from their published clinfo output. Where that is silent, a related GPU's stand in.
#include <numeric>

#include "arm_like/core/CL/DeviceFacts.h"
#include "src/core/Require.h"
#include "src/core/Text.h"

namespace arm_like {
namespace {

struct DeviceProfile {
    const char *name;
    GPUTarget target;
    size_t work_group, local_kib, image_side, image_pitch;
    size_t max_allocation = SIZE_MAX;
    bool native_half = true;
};

constexpr DeviceProfile device_profiles[] = {
    {"mali-g52", GPUTarget::BIFROST, 384, 32, 65536, 64},
    {"mali-g610", GPUTarget::VALHALL, 1024, 32, 65536, 64},
    {"adreno-650", GPUTarget::ADRENO, 1024, 32, 16384, 64, size_t{952} << 20},
    {"powervr", GPUTarget::POWERVR, 256, 4, 8192, 64},
    {"intel", GPUTarget::INTEL, 256, 64, 16384, 4},
    {"amd", GPUTarget::AMD, 256, 64, 16384, 256},
    {"apple", GPUTarget::APPLE, 256, 32, 16384, 256, SIZE_MAX, false},
};

}  // namespace

std::vector<std::string> profile_names() {
    std::vector<std::string> names;
    for (const DeviceProfile &profile : device_profiles) names.emplace_back(profile.name);
    return names;
}

DeviceFacts with_profile(DeviceFacts facts, const std::string &name) {
    const auto *profile = std::ranges::find(device_profiles, lower_case(name), &DeviceProfile::name);
    require(profile != std::end(device_profiles), "there is no profile \"{}\"; the profiles are {}", name,
            fmt::join(profile_names(), ", "));
    facts.profile = profile->name;
    facts.target = profile->target;
    facts.max_work_group = std::min(facts.max_work_group, profile->work_group);
    facts.local_bytes = std::min(facts.local_bytes, profile->local_kib * 1024);
    facts.max_allocation = std::min(facts.max_allocation, profile->max_allocation);
    facts.image_width = std::min(facts.image_width, profile->image_side);
    facts.image_height = std::min(facts.image_height, profile->image_side);
    facts.image_pitch = std::lcm(facts.image_pitch, profile->image_pitch);
    facts.native_half &= profile->native_half;
    facts.ptx = 0;
    facts.tensor_cores = TensorCores::NONE;
    facts.tensor_maps = false;
    return facts;
}

}  // namespace arm_like
