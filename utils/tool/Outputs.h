#pragma once

#include <filesystem>
#include <vector>

#include "utils/tool/Settings.h"

namespace arm_like::tool {

using Paths = std::vector<std::filesystem::path>;

/// Throws if two outputs name one file, or if one would replace an input or the tuning file. Empty paths stand for
/// flags that were left out.
void require_safe_outputs(const Paths &outputs, Paths inputs, const Settings &settings);

/// A model's names, and messages that quote a damaged file, may hold any control characters. They become spaces.
std::string printable(std::string text);

}  // namespace arm_like::tool
