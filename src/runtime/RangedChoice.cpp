#include "src/runtime/RangedChoice.h"

namespace arm_like {
namespace {

/// The candidates that a layer has built, by name, each with the programs that packed its weights. Those are compared
/// as a set: Winograd packs with two programs, and the layer may have each from another size without ever having packed
/// weights with both.
class Built {
public:
    bool has(const std::string &name) const { return _packers.contains(name); }
    bool has(const std::string &name, const std::vector<ICLKernel *> &packers) const {
        const auto [first, end] = _packers.equal_range(name);
        return std::any_of(first, end, [&](const auto &known) {
            return std::ranges::equal(known.second, packers, &CLProgram::has_code_of, {}, &ICLKernel::program);
        });
    }
    void add(const std::string &name, const std::vector<ICLKernel *> &packers) {
        if (has(name, packers)) return;
        std::vector<CLProgram> &programs = _packers.emplace(name, 0)->second;
        std::ranges::transform(packers, std::back_inserter(programs), &ICLKernel::program);
    }

private:
    std::multimap<std::string, std::vector<CLProgram>> _packers;
};

}  // namespace

std::pair<const Candidate *, std::unique_ptr<ClOperator>> choose_for_range(const Selection &selection,
                                                                           const CLCompileContext &context,
                                                                           RunTimeSizes &sizes) {
    using enum RunTimeSizes::Mode;
    Built &built = sizes.kept<Built>();
    const auto make = [&](const Candidate &candidate) {
        sizes.outcome = {};
        std::unique_ptr<ClOperator> op = candidate.make(context);
        const std::vector<ICLKernel *> packers = op->packers();
        sizes.outcome.is_new |= !packers.empty() && !built.has(candidate.name, packers);
        return std::pair(&candidate, std::move(op));
    };

    const Candidate *best = &selection.candidates.front();
    if (RunTimeSizes::mode() == REUSE)
        for (const Candidate &candidate : selection.candidates) {
            if (!built.has(candidate.name)) continue;
            if (auto made = make(candidate); !sizes.outcome.is_new) return made;
        }
    if (RunTimeSizes::mode() == LEARN) return make(*best);

    for (const RunTimeSizes::Scope trial(&sizes, REUSE); const Candidate &candidate : selection.candidates)
        if (make(candidate); !sizes.outcome.is_fixed) {
            best = &candidate;
            break;
        }
    auto made = make(*best);
    if (RunTimeSizes::mode() == BUILD && !sizes.outcome.is_fixed) built.add(best->name, made.second->packers());
    return made;
}

}  // namespace arm_like
