#pragma once

#include <cstdint>
#include <filesystem>

namespace arm_like {

/// Where compiled programs are kept between processes.
struct ProgramCacheSettings {
    /// Created when first needed. An empty path turns the cache off.
    std::filesystem::path folder;
    /// Beyond this size, the entries that were used longest ago are deleted.
    uintmax_t max_bytes = uintmax_t{512} << 20;
    /// PoCL has a cache of its own, and must compile each kernel twice to give a binary. So the default settings leave
    /// it out, unless ARM_LIKE_CACHE_DIR names a folder.
    bool include_pocl = true;
};

/// The settings of this process. The folder starts as ARM_LIKE_CACHE_DIR if that is set, even to nothing; else as
/// `arm_like` under XDG_CACHE_HOME or ~/.cache, or on Windows under LOCALAPPDATA.
ProgramCacheSettings program_cache();
/// Applies to the builds that start from now on.
void set_program_cache(const ProgramCacheSettings &settings);

/// How many programs this process has compiled from source, because the cache did not have them.
size_t num_programs_compiled();

}  // namespace arm_like
