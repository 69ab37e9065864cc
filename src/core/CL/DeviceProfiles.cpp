// The limits of other GPUs, from their published clinfo output and specifications. Where those are silent, a related
// GPU's stand in.
#include <numeric>
#include <utility>

#include "arm_like/core/CL/DeviceFacts.h"
#include "src/core/Require.h"
#include "src/core/Text.h"

namespace arm_like {
namespace {

constexpr size_t unlimited = PTRDIFF_MAX;

struct DeviceProfile {
    const char *name;
    GPUTarget target;
    int units, clock_mhz;
    size_t work_group, local_kib, image_side, image_pitch;
    size_t max_allocation = unlimited;
    bool native_half = true;
    int compute_capability = 0;
    bool mesa = false, int64 = true;
    MatrixUnit matrix_unit = MatrixUnit::NONE;
};

constexpr DeviceProfile with_unit(DeviceProfile profile, MatrixUnit unit) {
    profile.matrix_unit = unit;
    return profile;
}

// NVIDIA's driver has neither views of buffers as images nor cl_khr_fp16. Turing's matrix instructions are not used.
// Before Hopper, ptxas allows static local arrays only 48 KiB.
// The last four are for Mesa 26.2, on a Mali-G52, a Mali-G610, an Apple M1 and a Raspberry Pi 5.
constexpr DeviceProfile device_profiles[] = {
    {"mali-g52", GPUTarget::BIFROST, 2, 800, 384, 32, 65536, 64},
    {"mali-g610", GPUTarget::VALHALL, 4, 1000, 1024, 32, 65536, 64},
    {"adreno-650", GPUTarget::ADRENO, 3, 587, 1024, 32, 16384, 64, size_t{952} << 20},
    {"powervr", GPUTarget::POWERVR, 1, 800, 256, 4, 8192, 64},
    {"intel", GPUTarget::INTEL, 24, 1150, 256, 64, 16384, 4},
    with_unit({"intel-dg2", GPUTarget::INTEL, 512, 2100, 1024, 64, 16384, 4}, MatrixUnit::XMX_8),
    with_unit({"intel-bmg", GPUTarget::INTEL, 160, 2670, 1024, 128, 16384, 4}, MatrixUnit::XMX_16),
    {"amd", GPUTarget::AMD, 48, 2500, 256, 64, 16384, 256},
    with_unit({"amd-gfx1100", GPUTarget::AMD, 48, 2500, 256, 64, 16384, 256}, MatrixUnit::WMMA_GFX11),
    with_unit({"amd-gfx1201", GPUTarget::AMD, 32, 2400, 256, 64, 16384, 256}, MatrixUnit::WMMA_GFX12),
    with_unit({"amd-gfx90a", GPUTarget::AMD, 104, 1700, 256, 64, 0, 0}, MatrixUnit::MFMA),
    {"apple", GPUTarget::APPLE, 8, 1278, 256, 32, 16384, 256, unlimited, false},
    {"h100", GPUTarget::NVIDIA, 132, 1980, 1024, 226, 32768, 0, unlimited, false, 90},
    {"rtx-4090", GPUTarget::NVIDIA, 128, 2520, 1024, 48, 32768, 0, unlimited, false, 89},
    {"t4", GPUTarget::NVIDIA, 40, 1590, 1024, 48, 32768, 0, unlimited, false, 75},
    {"panfrost-g52", GPUTarget::BIFROST, 2, 800, 256, 32, 16384, 0, unlimited, true, 0, true},
    {"panfrost", GPUTarget::VALHALL, 4, 800, 256, 32, 16384, 0, unlimited, true, 0, true},
    {"asahi", GPUTarget::APPLE, 8, 1278, 1024, 32, 16384, 0, unlimited, true, 0, true},
    {"v3d", GPUTarget::UNKNOWN, 1, 1000, 256, 32, 0, 0, size_t{1} << 30, false, 0, true, false},
};

}  // namespace

std::vector<std::string> profile_names() {
    std::vector<std::string> names;
    for (const DeviceProfile &profile : device_profiles) names.emplace_back(profile.name);
    return names;
}

DeviceFacts profile_facts(const std::string &name) {
    const auto *profile = std::ranges::find(device_profiles, lower_case(name), &DeviceProfile::name);
    require(profile != std::end(device_profiles), "there is no profile \"{}\"; the profiles are {}", name,
            fmt::join(profile_names(), ", "));
    const int ptx = profile->compute_capability >= 80 ? profile->compute_capability : 0;
    // The other drivers have few extensions of any kind.
    const bool extended = profile->native_half && profile->target != GPUTarget::POWERVR;
    const bool panfrost = profile->mesa && DeviceFacts{.target = profile->target}.is_mali();
    return {.name = profile->name,
            .target = profile->target,
            .profile = profile->name,
            .compute_units = profile->units,
            .lanes_per_unit = lanes_per_unit_of(profile->target),
            .clock_mhz = profile->clock_mhz,
            .max_work_group = profile->work_group,
            .local_bytes = profile->local_kib * 1024,
            .max_allocation = profile->max_allocation,
            .image_width = profile->image_side,
            .image_height = profile->image_side,
            .image_pitch = profile->image_pitch,
            .native_half = profile->native_half,
            .int64 = profile->int64,
            .dot_products = extended && profile->target != GPUTarget::APPLE,
            .sub_groups = extended && !panfrost,  // It offers no shuffles
            .forced_inlining = !profile->mesa,
            .compute_capability = profile->compute_capability,
            .ptx = ptx,
            .tensor_cores = ptx == 90 ? TensorCores::WGMMA
                            : ptx > 0 ? TensorCores::MMA
                                      : TensorCores::NONE,
            .tensor_maps = ptx == 90,
            .matrix_unit = profile->matrix_unit};
}

DeviceFacts with_profile(DeviceFacts facts, const std::string &name) {
    const DeviceFacts other = profile_facts(name);
    facts.profile = other.profile;
    facts.target = other.target;
    facts.max_work_group = std::min(facts.max_work_group, other.max_work_group);
    facts.local_bytes = std::min(facts.local_bytes, other.local_bytes);
    facts.max_allocation = std::min(facts.max_allocation, other.max_allocation);
    facts.image_width = std::min(facts.image_width, other.image_width);
    facts.image_height = std::min(facts.image_height, other.image_height);
    facts.image_pitch = std::lcm(facts.image_pitch, other.image_pitch);
    facts.native_half &= other.native_half;
    facts.int64 &= other.int64;
    facts.dot_products &= other.dot_products;
    facts.sub_groups &= other.sub_groups;
    facts.forced_inlining &= other.forced_inlining;
    facts.compute_capability = other.compute_capability;
    facts.ptx = std::min(facts.ptx, other.ptx);
    const MatrixUnit unit = facts.matrix_unit == other.matrix_unit ? other.matrix_unit : MatrixUnit::NONE;
    facts = with_tensor_cores(facts, other.tensor_cores);
    facts.matrix_unit = unit;
    return facts;
}

DeviceFacts with_tensor_cores(DeviceFacts facts, TensorCores strongest) {
    facts.tensor_cores = std::min(facts.tensor_cores, strongest);
    if (strongest == TensorCores::NONE && std::exchange(facts.matrix_unit, MatrixUnit::NONE) != MatrixUnit::NONE)
        facts.restriction = "no matrix unit";
    facts.tensor_maps &= facts.tensor_cores == TensorCores::WGMMA;
    return facts;
}

}  // namespace arm_like
