#pragma once

#include <string>

namespace arm_like {

/// The family that a device belongs to.
enum class GPUTarget { UNKNOWN, CPU, NVIDIA, AMD, INTEL, APPLE, ADRENO, POWERVR, MIDGARD, BIFROST, VALHALL };

/// Recognises a GPU from its name, vendor and version strings, in any order.
GPUTarget get_target_from_name(const std::string &description);
/// The family's name.
std::string string_from_target(GPUTarget target);

/// The usual F32 multiply-adds of a compute unit in a clock, which OpenCL does not report.
int lanes_per_unit_of(GPUTarget target);

}  // namespace arm_like
