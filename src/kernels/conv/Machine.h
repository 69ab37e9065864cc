#pragma once

#include <algorithm>
#include <cmath>

#include "arm_like/core/CL/DeviceFacts.h"

namespace arm_like {

/// A device as the cost models see it: some number of cores, each like an NVIDIA SM with its 128 F32 lanes.
struct Machine {
    explicit Machine(const DeviceFacts &facts)
        : cores(std::max(1, facts.compute_units * facts.lanes_per_unit / 128)), mhz(facts.clock_mhz) {}

    double microseconds(double cycles) const { return cycles / mhz; }

    /// Whether the last cache holds this much from one run to the next.
    bool caches(double bytes) const { return bytes < 220e3 * cores; }
    double memory_cycles(double bytes) const { return bytes / cores / (caches(bytes) ? 18 : 10.5); }

    /// The time of several launches, which the host may be slower to issue than the device to run.
    static double paced(int launches, double device_us) { return std::max(device_us, 5.1 * launches); }

    /// From the end of one kernel to the start of the next.
    static constexpr double launch_us = 1.8;
    /// What one more buffer argument costs the host.
    static constexpr double buffer_us = 0.25;

    int cores;
    double mhz;
};

/// The time of two activities that overlap, though never perfectly: near the longer, and above it when they are close.
inline double overlapped(double a, double b) { return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b)); }

/// What one work-item of a kernel without local memory does.
struct ItemWork {
    double items;
    double instructions;
    double cache_cycles;  ///< Those of the first-level cache, for a whole warp's accesses
    double round_trips;   ///< Loads that must wait for one another
    int registers;
};

/// The time of such a kernel, which reads and writes at least `bytes` of global memory.
inline double predict_items(const ItemWork &work, double bytes, const DeviceFacts &facts) {
    const Machine machine(facts);
    if (facts.is_cpu())
        return machine.microseconds(std::ceil(work.items / facts.compute_units) * work.instructions / 2) + 10;
    const double warps = std::ceil(work.items / 128 / machine.cores) * 4;
    const double resident = std::min(warps, std::min(64.0, 2048.0 / work.registers));
    const double throughput = warps * overlapped(work.instructions / 4 * 1.1, work.cache_cycles);
    const double latency = warps / resident * (2 * work.instructions + 300 * work.round_trips + 500);
    return Machine::launch_us +
           machine.microseconds(overlapped(overlapped(throughput, latency), machine.memory_cycles(bytes)));
}

}  // namespace arm_like
