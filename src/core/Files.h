#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "arm_like/core/Paths.h"

/// Whole files at a time. Failures are thrown as an Error with the path and the system's reason.
namespace arm_like {

/// Refuses a longer file than `max_bytes`, and does not read on to its end.
std::string read_file(const std::filesystem::path &path, size_t max_bytes = SIZE_MAX);

enum class Durability {
    LAZY,  ///< A power cut may leave the file damaged
    SYNCED
};

/// Writes a file beside `path` and renames it, so that a reader sees all of the old contents or all of the new.
void replace_file(const std::filesystem::path &path, std::string_view bytes, Durability durability);

/// The same for a path that the user named. A link stays a link, even to a file yet to be made, and a pipe or a device
/// is written in place. Drafts that earlier saves of the file left behind are deleted.
void save_file(const std::filesystem::path &path, std::string_view bytes);

}  // namespace arm_like
