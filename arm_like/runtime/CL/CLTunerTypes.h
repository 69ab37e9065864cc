#pragma once

#include <map>
#include <optional>
#include <string>

#include "arm_like/runtime/CL/CLTuningParams.h"

namespace arm_like {

/// How many candidates and hints the tuner tries, most first.
enum class CLTunerMode { EXHAUSTIVE, NORMAL, RAPID };

/// "exhaustive", "normal" or "rapid", in any letter case.
CLTunerMode tuner_mode_from_name(const std::string &name);
const char *to_string(CLTunerMode mode);

/// How a CLTuner searches.
struct CLTuningInfo {
    CLTunerMode tuner_mode = CLTunerMode::NORMAL;
    /// Whether to tune the work-group batch size modifier, where the device has one.
    bool tune_wbsm = true;
};

/// What a tuning result holds for.
struct TuningKey {
    std::string device, driver;
    /// What the library may use of the device. A result for portable kernels says nothing about tensor cores.
    std::string features;
    std::string problem;

    auto operator<=>(const TuningKey &) const = default;
};

/// Launch hints by the kernels' config_id().
using TuningHints = std::map<std::string, CLTuningParams>;

/// The fastest way found to run one problem.
struct TuningResult {
    TuningKey key;
    std::string candidate;
    TuningHints hints;
    /// The cost model's choice, which `candidate` was compared with.
    std::string default_candidate;
    double us = 0, default_us = 0;
    /// Empty if the search was stopped early.
    std::optional<CLTunerMode> mode;
};

/// One configuration that the tuner has just tried.
struct TuningProgress {
    std::string configuration;
    double us = 0;
    /// Why it was skipped, if it was.
    std::string failure;
};

}  // namespace arm_like
