#pragma once

#include <optional>
#include <string>

#include "arm_like/core/CL/DeviceFacts.h"
#include "src/core/CL/KernelSpec.h"

namespace arm_like {

/// The size to fix, at compile time, for the work-groups of one-dimensional launches that could take any size; zero to
/// leave it open. With it open, Mesa compiles for groups of 1,024 on Apple's GPUs, which leaves each work-item only 52
/// registers.
inline size_t fixed_item_group(const DeviceFacts &facts) {
    return facts.target == GPUTarget::APPLE && !facts.forced_inlining && facts.max_work_group >= 128 ? 128 : 0;
}

/// The text that the driver compiles: the options, the device's abilities, and an embedded file with its includes.
std::string program_source(const std::string &file, CLBuildOptions options, const DeviceFacts &facts);

/// Changes with any embedded file.
uint64_t hash_of_kernel_sources();

/// What `#pragma varying` names in a program and its headers; nothing if they have no such line.
using VaryingParameters = std::optional<KernelSpec::Names>;
const VaryingParameters &varying_parameters(const std::string &file);

}  // namespace arm_like
