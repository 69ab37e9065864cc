#include "src/runtime/RangedChoice.h"

namespace arm_like {

std::pair<const Candidate *, std::unique_ptr<ClOperator>> choose_for_range(const Selection &selection,
                                                                           const CLCompileContext &context,
                                                                           RunTimeSizes &sizes) {
    using enum RunTimeSizes::Mode;
    struct BuiltNames : std::set<std::string> {};
    BuiltNames &built = sizes.kept<BuiltNames>();
    const auto make = [&](const Candidate &candidate) {
        sizes.outcome = {};
        return std::pair(&candidate, candidate.make(context));
    };

    const Candidate *best = &selection.candidates.front();
    if (RunTimeSizes::mode() == REUSE)
        for (const Candidate &candidate : selection.candidates) {
            if (!built.contains(candidate.name)) continue;
            if (auto made = make(candidate); !sizes.outcome.is_new) return made;
        }
    if (RunTimeSizes::mode() == LEARN) return make(*best);

    for (const RunTimeSizes::Scope trial(&sizes, REUSE); const Candidate &candidate : selection.candidates)
        if (make(candidate); !sizes.outcome.is_fixed) {
            best = &candidate;
            break;
        }
    auto made = make(*best);
    if (RunTimeSizes::mode() == BUILD && !sizes.outcome.is_fixed) built.insert(best->name);
    return made;
}

}  // namespace arm_like
