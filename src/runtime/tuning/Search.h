#pragma once

#include "arm_like/runtime/CL/CLTuner.h"
#include "src/operators/Selection.h"
#include "src/runtime/tuning/Hints.h"

/// The tuner's searches. They run on the current scheduler's queue, with stand-ins for `tensors`, and leave the
/// result's key to the caller. They throw only if nothing can be run, or the device is lost.
namespace arm_like {

struct SearchOptions {
    CLTuningInfo info;
    CLTuner::Observer observer;
};

/// The fastest of a ranked selection's candidates, with its hints. An `earlier` result takes part.
TuningResult search_candidates(const Selection &selection, const ITensorPack &tensors, const CLCompileContext &context,
                               const std::optional<TuningResult> &earlier, const SearchOptions &options);

/// The fastest hints for one kernel, which is left as it was.
TuningResult search_hints(ICLKernel &kernel, const ITensorPack &tensors, const SearchOptions &options);

}  // namespace arm_like
