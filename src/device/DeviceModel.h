#pragma once

#include <algorithm>
#include <cmath>

#include "arm_like/core/CL/DeviceFacts.h"

namespace arm_like {

/// What OpenCL does not report of a family of GPUs. A *core* is 128 F32 lanes, such as an NVIDIA SM, with their share
/// of everything else. The defaults are an H100's.
struct DeviceFamily {
    int item_registers = 255;    ///< The 32-bit registers that one work-item can have
    int core_registers = 65536;  ///< Those of all the work-items of a core
    int core_items = 2048;       ///< The work-items that a core holds at once
    int core_local_bytes = 0;    ///< Their local memory; zero if it is only what one work-group may have
    double cache_bytes = 220e3;  ///< What the last cache holds from one run to the next, for each core
    double cached_rate = 18;     ///< The bytes that a core moves to or from that cache in a cycle
    double memory_rate = 10.5;   ///< The same for global memory
    double launch_us = 1.8;      ///< From the end of one kernel to the start of the next
    double issue_us = 5.1;       ///< What a launch takes of the host
    double buffer_us = 0.25;     ///< What one more buffer argument adds to that
    double least_cycles = 3000;  ///< What the smallest tiled kernel takes
};

/// A device as the cost models see it.
struct DeviceModel : DeviceFamily {
    explicit DeviceModel(const DeviceFacts &facts);

    double microseconds(double cycles) const { return cycles / mhz; }
    bool caches(double bytes) const { return bytes < cache_bytes * cores; }
    double memory_cycles(double bytes) const { return bytes / cores / (caches(bytes) ? cached_rate : memory_rate); }
    /// The time of several launches, which the host may be slower to issue than the device to run.
    double paced(int launches, double device_us) const { return std::max(device_us, issue_us * launches); }

    int cores;
    int usual_items;  ///< The work-items of an ordinary kernel that a core holds at once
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
double predict_items(const ItemWork &work, double bytes, const DeviceFacts &facts);

}  // namespace arm_like
