#pragma once

#include <string>

#include "arm_like/core/CL/CLBuildOptions.h"
#include "arm_like/core/CL/DeviceFacts.h"

namespace arm_like {

/// The text that the driver compiles: the options, the device's `PTX` level, and an embedded file with its includes.
std::string program_source(const std::string &file, CLBuildOptions options, const DeviceFacts &facts);

/// Changes with any embedded file.
uint64_t hash_of_kernel_sources();

}  // namespace arm_like
