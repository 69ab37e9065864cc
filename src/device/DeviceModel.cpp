#include "src/device/DeviceModel.h"

#include "src/core/CL/Link.h"

namespace arm_like {
namespace {

/// From the table of compute capabilities in the CUDA C++ Programming Guide. The times were measured on an H100.
DeviceFamily nvidia_family(int capability) {
    const auto sm = [](int items, int local_kib) {
        return DeviceFamily{.core_items = items, .core_local_bytes = local_kib * 1024};
    };
    switch (capability) {
        case 0:  // Another device stands in for one
        case 90:
        case 100: return sm(2048, 228);
        case 80: return sm(2048, 164);
        case 87: return sm(1536, 164);
        case 75: return sm(1024, 64);
        case 70: return sm(2048, 96);
        default: return capability < 70 ? sm(2048, 64) : sm(1536, 100);
    }
}

/// Sizes are from the sources named, and rates and times from runs of clpeak that its users have published. Its
/// "launch latency" is from queueing a kernel to its start, so launches that follow one another may take less.
DeviceFamily published_family(GPUTarget target) {
    const auto timed = [](DeviceFamily family, double memory_rate, double latency_us) {
        family.memory_rate = memory_rate;
        family.launch_us = family.issue_us = latency_us;
        return family;
    };
    switch (target) {
        // Intel's "Compute Architecture of Intel Processor Graphics Gen9": an execution unit has 8 lanes, and 7 threads
        // with 128 registers of 8 words; 8 units share 64 KiB. UHD 620, 192 lanes at 1,150 MHz: 29.7 GB/s.
        case GPUTarget::INTEL:
            return timed({.item_registers = 128,
                          .core_registers = 16 * 7 * 128 * 8,
                          .core_items = 16 * 7 * 16,
                          .core_local_bytes = 128 << 10},
                         17.2, 35);
        // Philip Turner's metal-benchmarks, for two compute units of RDNA 2, and the 16 waves on each of their four
        // SIMDs that clang reports. RX 5500 XT, 1,408 lanes at 1,885 MHz: 190 GB/s.
        case GPUTarget::AMD:
            return timed(
                {.item_registers = 256, .core_registers = 131072, .core_items = 2048, .core_local_bytes = 128 << 10},
                9.2, 13);
        // The same source. M1, 1,024 lanes at the 1,000 MHz that it reports: 60 GB/s.
        case GPUTarget::APPLE:
            return timed(
                {.item_registers = 128, .core_registers = 98304, .core_items = 3072, .core_local_bytes = 64 << 10}, 7.5,
                1.5);
        // Arm's "The Valhall Shader Core", and Mesa's counts: 1,024 threads of 32 registers, or 512 of 64, on a shader
        // core, of which the G610's has 64 lanes. G610, 256 lanes at 1,000 MHz: 25.1 GB/s. Older Malis get the same.
        case GPUTarget::MIDGARD:
        case GPUTarget::BIFROST:
        case GPUTarget::VALHALL:
            return timed({.item_registers = 64, .core_registers = 65536, .core_items = 2048}, 12.6, 41);
        // Mesa's table of devices, for the 650 and 660: 16 waves of 64 fibres share 64 vectors of 4 registers, in
        // pairs. A fibre could have more than 64, but then fewer than 8 waves run. 730, 4 units taken at 1,000
        // MHz: 37.9 GB/s.
        case GPUTarget::ADRENO:
            return timed({.item_registers = 64, .core_registers = 32768, .core_items = 1024}, 9.5, 67);
        default: return {};
    }
}

/// A core holds one work-group of the megakernel. The times are from an H100's timer, read within megakernels.
DeviceFamily megakernel_family() {
    return {.item_registers = 65536 / narrow_group / 8 * 8,
            .core_items = wide_group,
            .launch_us = 0.9,
            .issue_us = 2.4,  // The least that a link adds
            .least_cycles = 1000};
}

DeviceFamily family_of(const DeviceFacts &facts) {
    if (facts.is_linked) return megakernel_family();
    if (facts.target == GPUTarget::NVIDIA) return nvidia_family(facts.compute_capability);
    DeviceFamily family = published_family(facts.target);
    if (facts.is_mobile()) family.item_registers = mobile_registers;
    // A device that stands in for another keeps to its registers, but has its own speed.
    const bool stands_in = !facts.profile.empty() && facts.name != facts.profile;
    return stands_in ? DeviceFamily{.item_registers = std::min(family.item_registers, 255)} : family;
}

}  // namespace

DeviceModel::DeviceModel(const DeviceFacts &facts)
    : DeviceFamily(family_of(facts)),
      cores(std::max(1, facts.compute_units * facts.lanes_per_unit / 128)),
      usual_items(facts.is_linked ? core_items : core_items / 2),
      mhz(facts.clock_mhz) {}

double predict_items(const ItemWork &work, double bytes, const DeviceFacts &facts) {
    const DeviceModel device(facts);
    if (facts.is_cpu())
        return device.microseconds(std::ceil(work.items / facts.compute_units) * work.instructions / 2) + 10;
    const double warps = std::ceil(work.items / 128 / device.cores) * 4;
    const double resident = std::min({warps, device.core_items / 32.0, device.core_registers / 32.0 / work.registers});
    const double throughput = warps * overlapped(work.instructions / 4 * 1.1, work.cache_cycles);
    const double latency = warps / resident * (2 * work.instructions + 300 * work.round_trips + 500);
    return device.launch_us +
           device.microseconds(overlapped(overlapped(throughput, latency), device.memory_cycles(bytes)));
}

}  // namespace arm_like
