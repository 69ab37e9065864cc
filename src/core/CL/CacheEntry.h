#pragma once

#include <optional>
#include <string>

#include "arm_like/core/CL/CLProgramCache.h"
#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// One file of the program cache: what a device and driver answered to a question, such as a program's source.
///
/// The file holds a checksum, the whole question and the answer, so neither damage nor a clash of names can give a
/// wrong answer. It is published by renaming, so processes need no lock. A failure only makes the entry absent.
class CacheEntry {
public:
    /// A program may be left to the driver's own cache; see ProgramCacheSettings::include_pocl.
    enum class Kind { PROGRAM, VERDICT };

    CacheEntry(const cl::Device &device, std::string_view question, Kind kind = Kind::PROGRAM);

    std::optional<std::string> load() const;
    /// Whether an answer is worth working out for store(). Creates the folder.
    bool is_writable() const;
    void store(std::string_view answer) const;

private:
    std::filesystem::path path() const;

    ProgramCacheSettings _settings;
    std::string _key;
};

}  // namespace arm_like
