#include "src/operators/Selection.h"

#include "src/core/Require.h"
#include "src/device/DeviceModel.h"

namespace arm_like {

void Selection::consider(const std::string &implementation, const std::function<void()> &propose) {
    if (const Status status = Status::of(propose); !status)
        declined.push_back(implementation + ": " + status.error_description());
}

void Selection::rank() {
    require(!candidates.empty(), "no kernel can run {} ({})", problem, fmt::join(declined, "; "));
    std::ranges::stable_sort(candidates, {},
                             [](const Candidate &c) { return std::pair(c.is_last_resort, c.predicted_us); });
}

void Selection::choose_again(const DeviceFacts &facts) {
    if (!again) return;
    Selection other = again(facts);
    other.rank();
    candidates = std::move(other.candidates);
    declined = std::move(other.declined);
}

const Candidate *Selection::find(const std::string &name) const {
    const auto found = std::ranges::find(candidates, name, &Candidate::name);
    return found == candidates.end() ? nullptr : &*found;
}

double stream_us(Selection selection, const DeviceFacts &facts) {
    if (selection.candidates.empty()) return INFINITY;
    selection.rank();
    return DeviceModel(facts).paced(1, selection.candidates.front().predicted_us);
}

}  // namespace arm_like
