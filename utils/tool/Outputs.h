#pragma once

#include <filesystem>
#include <vector>

#include "utils/tool/Settings.h"

namespace arm_like::tool {

using Paths = std::vector<std::filesystem::path>;

/// Throws if two outputs name one file, or if one would replace an input or the tuning file. Empty paths stand for
/// flags that were left out.
void require_safe_outputs(const Paths &outputs, Paths inputs, const Settings &settings);

}  // namespace arm_like::tool
