#pragma once

#include <filesystem>
#include <string>
#include <string_view>

/// Whole files at a time. Failures are thrown as an Error with the path and the system's reason.
namespace arm_like {

std::string read_file(const std::filesystem::path &path);

enum class Durability {
    LAZY,  ///< A power cut may leave the file damaged
    SYNCED
};

/// Writes a file beside `path` and renames it, so that a reader sees all of the old contents or all of the new.
void replace_file(const std::filesystem::path &path, std::string_view bytes, Durability durability);

}  // namespace arm_like
