#pragma once

#include <cstddef>
#include <string>

#include "arm_like/core/GPUTarget.h"

namespace arm_like {

/// Matrix instructions, weakest first. A device that has one has those before it.
enum class TensorCores {
    NONE,
    MMA,   ///< mma.sync: Ampere and later
    WGMMA  ///< wgmma: Hopper
};

/// Everything that the choice of kernels depends on. It is plain data, so choices can be tested without the device.
struct DeviceFacts {
    std::string name, vendor, driver;
    GPUTarget target = GPUTarget::UNKNOWN;

    int compute_units = 1;
    int clock_mhz = 1000;
    size_t max_work_group = 1;
    size_t local_bytes = 0;  ///< What one work-group can use, which may be more than the device reports
    size_t max_allocation = 0;

    size_t image_width = 0, image_height = 0;  ///< The largest 2D image; zero without image support
    bool native_half = false;                  ///< cl_khr_fp16
    bool batch_size_modifier = false;          ///< cl_arm_scheduling_controls

    int ptx = 0;  ///< The compute capability that inline PTX may assume, such as 90; zero for no inline PTX
    /// Where `ptx` is zero these stand for the slow portable twins of the instructions.
    TensorCores tensor_cores = TensorCores::NONE;

    bool is_cpu() const { return target == GPUTarget::CPU; }
    /// Whether local memory is on chip, so that staging tiles in it pays.
    bool has_fast_local_memory() const {
        return target == GPUTarget::NVIDIA || target == GPUTarget::AMD || target == GPUTarget::INTEL ||
               target == GPUTarget::APPLE;
    }
    /// Whether a work-group can see what another wrote in the same launch. OpenCL 1.2 does not promise it.
    bool has_device_fence() const { return ptx > 0 || is_cpu(); }
};

/// Restrictions on what the library uses of a device.
struct DeviceOptions {
    /// No vendor-specific instruction, and only the limits that the device reports.
    bool portable = false;
    /// The strongest matrix instructions to use.
    TensorCores tensor_cores = TensorCores::WGMMA;
};

}  // namespace arm_like
