#include "src/operators/LinkSelection.h"

#include <unordered_set>

namespace arm_like {
namespace {

/// What it costs, besides its own launch, to take a layer out of a megakernel: the megakernel after it needs a launch
/// too.
constexpr double break_us = 2;
/// A longer layer has too little to gain to be worth a second search.
constexpr double longest_linked_us = 16;

}  // namespace

Selection select_for_linking(Selection alone, DeviceFacts facts) {
    alone.rank();
    const double alone_us = alone.candidates.front().predicted_us;
    if (alone_us > longest_linked_us) return alone;
    facts.is_linked = true;
    Selection linked = alone.again ? alone.again(facts) : alone;
    if (linked.candidates.empty()) return alone;
    linked.rank();
    if (linked.candidates.front().predicted_us > alone_us + break_us) return alone;

    std::unordered_set<std::string> names;
    for (Candidate &candidate : linked.candidates) {
        names.insert(candidate.name);
        candidate.make = [make = std::move(candidate.make)](const CLCompileContext &context) {
            return make(context.linked());
        };
    }
    for (Candidate &candidate : std::exchange(alone.candidates, std::move(linked.candidates)))
        if (!names.contains(candidate.name)) alone.candidates.emplace_back(std::move(candidate)).is_last_resort = true;
    return alone;
}

}  // namespace arm_like
