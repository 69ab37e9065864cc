#pragma once

#include <filesystem>

namespace arm_like {

/// The file that a save to `path` would write: an absolute path without links. It need not exist yet.
std::filesystem::path saved_path(const std::filesystem::path &path);

}  // namespace arm_like
