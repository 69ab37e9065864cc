#pragma once

#include <filesystem>
#include <functional>

#include "arm_like/runtime/CL/CLTunerTypes.h"

/// The JSON file of tuning results. docs/tuning.md describes it.
namespace arm_like {

using TuningTable = std::map<TuningKey, TuningResult>;

/// Throws an Error that names the line or the entry at fault.
TuningTable read_tuning_file(const std::filesystem::path &path);

/// Reads the file if there is one, edits it and replaces it. Other processes that do so wait their turn.
void update_tuning_file(const std::filesystem::path &path, const std::function<void(TuningTable &)> &edit);

}  // namespace arm_like
