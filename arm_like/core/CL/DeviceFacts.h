#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "arm_like/core/GPUTarget.h"

namespace arm_like {

/// NVIDIA's matrix instructions, weakest first. A device that has one has those before it.
enum class TensorCores {
    NONE,
    MMA,   ///< mma.sync: Ampere and later
    WGMMA  ///< wgmma: Hopper
};

/// Intel's and AMD's matrix instructions.
enum class MatrixUnit {
    NONE,
    XMX_8,       ///< Intel Arc A-series
    XMX_16,      ///< Intel Xe2 and later, and Data Center Max
    WMMA_GFX11,  ///< AMD RDNA 3
    WMMA_GFX12,  ///< AMD RDNA 4
    MFMA         ///< AMD CDNA 2 and later
};

/// The 32-bit registers that a work-item of a mobile GPU can count on.
inline constexpr int mobile_registers = 64;

/// Everything that the choice of kernels depends on. It is plain data, so choices can be tested without the device.
struct DeviceFacts {
    std::string name, vendor, driver;
    GPUTarget target = GPUTarget::UNKNOWN;
    std::string profile;  ///< The GPU whose family and limits these are, if it is not the device itself

    /// What the driver got wrong, if its check left the library with less than the device offers.
    std::string fault;
    /// What DeviceOptions withheld that NVIDIA's fields do not show, such as "portable". It keeps tuning results apart.
    std::string restriction;

    int compute_units = 1;
    int lanes_per_unit = 128;  ///< The F32 multiply-adds of one unit in a clock
    int clock_mhz = 1000;
    size_t max_work_group = 1;
    size_t local_bytes = 0;  ///< What one work-group can use, which may be more than the device reports
    size_t max_allocation = 0;

    size_t image_width = 0, image_height = 0;  ///< The largest 2D image; zero without image support
    size_t image_pitch = 0;     ///< A 2D view of a buffer has rows of a multiple of this many pixels; zero for no views
    bool native_half = false;   ///< cl_khr_fp16
    bool int64 = true;          ///< Whether it has 64-bit integers, which only tensors of them need
    bool dot_products = false;  ///< An extension for dot products of four 8-bit integers
    bool sub_groups = false;    ///< An extension for sub-groups
    bool batch_size_modifier = false;  ///< One of the controls of cl_arm_scheduling_controls
    /// Whether the compiler is made to inline every helper. Mesa's is not: 25.0 then miscompiles copies of structs.
    bool forced_inlining = true;

    int compute_capability = 0;  ///< Of an NVIDIA GPU, such as 90
    int ptx = 0;                 ///< The compute capability that inline PTX may assume; zero for no inline PTX
    /// Where `ptx` is zero, kernels run slow portable code in place of these instructions. Tests on a CPU use that.
    TensorCores tensor_cores = TensorCores::NONE;
    bool tensor_maps = false;  ///< Whether kernels can set up Hopper's tensor copy engine
    MatrixUnit matrix_unit = MatrixUnit::NONE;
    bool matrix_unit_is_twin = false;  ///< Whether slow portable code stands in for it
    /// Whether the kernel will run as a part of a megakernel, which starts it sooner but has less room.
    bool is_linked = false;

    bool is_cpu() const { return target == GPUTarget::CPU; }
    /// Mali keeps local memory in global memory, so that it and its barriers only cost time.
    bool is_mali() const {
        return target == GPUTarget::MIDGARD || target == GPUTarget::BIFROST || target == GPUTarget::VALHALL;
    }
    /// Whether kernels keep to `mobile_registers`. A GPU that is not recognised counts, since that is safe on any.
    bool is_mobile() const { return !is_cpu() && !has_fast_local_memory(); }
    /// Whether local memory is on chip, so that staging tiles in it pays.
    bool has_fast_local_memory() const {
        return target == GPUTarget::NVIDIA || target == GPUTarget::AMD || target == GPUTarget::INTEL ||
               target == GPUTarget::APPLE;
    }
    bool has_megakernels() const { return ptx == 90 && tensor_cores == TensorCores::WGMMA; }
    bool has_dot_products() const { return dot_products || ptx > 0; }
    /// Whether copies into local memory can bypass registers, or have twins that stand for that.
    bool has_async_copies() const { return ptx > 0 || tensor_cores != TensorCores::NONE; }
    /// Whether a work-group can see what another wrote in the same launch. OpenCL 1.2 does not promise it, so it is
    /// not asked of a driver that gets the plainer build. Mesa's llvmpipe at times crashes while work-groups wait.
    bool has_device_fence() const { return ptx > 0 || (is_cpu() && forced_inlining); }
};

/// Restrictions on what the library uses of a device.
struct DeviceOptions {
    /// No vendor-specific instruction, and only the limits that the device reports.
    bool portable = false;
    /// The strongest matrix instructions to use.
    TensorCores tensor_cores = TensorCores::WGMMA;
    /// One of profile_names(), in any letter case. Empty stands for the ARM_LIKE_PROFILE variable, or else for none.
    std::string profile{};

    auto operator<=>(const DeviceOptions &) const = default;
};

/// The GPUs that any device can stand in for, such as "mali-g610".
std::vector<std::string> profile_names();

/// The facts of the named GPU itself, which need not be present. Throws if there is no such profile.
DeviceFacts profile_facts(const std::string &name);

/// The facts with the family of the named GPU, and within its limits. The device keeps its own size and clock, and
/// gains no ability that it lacks. Throws if there is no such profile.
DeviceFacts with_profile(DeviceFacts facts, const std::string &name);

/// The facts without any matrix instructions stronger than these.
DeviceFacts with_tensor_cores(DeviceFacts facts, TensorCores strongest);

}  // namespace arm_like
