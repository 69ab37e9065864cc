#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace arm_like {

/// Bytes that stay where they are for as long as any part of them is in use.
struct SharedBytes {
    /// The bytes of `part`, which lies within these.
    std::shared_ptr<const void> share(std::string_view part) const { return {owner, part.data()}; }

    std::string_view bytes;
    std::shared_ptr<const void> owner;
};

/// A file's contents, which are read only when they are touched. A pipe is read at once, up to `max_bytes`.
/// A failure is thrown as an Error with the path and the reason.
SharedBytes map_file(const std::filesystem::path &path, size_t max_bytes = SIZE_MAX);

/// If these bytes lie in a mapped file, stops them from counting as the process's memory. They can still be read.
void release_pages(const std::shared_ptr<const void> &first, size_t bytes);

}  // namespace arm_like
