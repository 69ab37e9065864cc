#pragma once

#include <optional>
#include <string>

#include "arm_like/core/CL/DeviceFacts.h"
#include "src/core/CL/KernelSpec.h"

namespace arm_like {

/// The size of every work-group of a launch in one dimension that could have any, or zero if it stays open. On Apple's
/// GPUs, Mesa would otherwise make room for 1,024 work-items, which leaves each 52 registers.
inline size_t fixed_item_group(const DeviceFacts &facts) {
    return facts.target == GPUTarget::APPLE && !facts.forced_inlining && facts.max_work_group >= 128 ? 128 : 0;
}

/// The text that the driver compiles: the options, the device's `PTX` level, and an embedded file with its includes.
std::string program_source(const std::string &file, CLBuildOptions options, const DeviceFacts &facts);

/// Changes with any embedded file.
uint64_t hash_of_kernel_sources();

/// What `#pragma varying` names in a program and its headers; nothing if they have no such line.
using VaryingParameters = std::optional<KernelSpec::Names>;
const VaryingParameters &varying_parameters(const std::string &file);

}  // namespace arm_like
