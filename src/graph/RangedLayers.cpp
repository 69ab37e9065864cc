#include "src/graph/RangedLayers.h"

namespace arm_like::graph {
namespace {

bool are_equal_arrays(const Array &a, const Array &b) {
    if (a.type != b.type || a.shape != b.shape) return false;
    if (a.data == b.data && a.strides == b.strides) return true;
    return std::memcmp(a.packed().data.get(), b.packed().data.get(), a.size() * data_size_from_type(a.type)) == 0;
}

}  // namespace

RangedLayer::Lowered RangedLayer::lower(Purpose purpose, const std::function<std::unique_ptr<Step>()> &configure) {
    using enum RunTimeSizes::Mode;
    Lowered lowered{};
    const auto lower_to = [&](RunTimeSizes::Mode mode) {
        const RunTimeSizes::Scope scope(&_sizes, mode);
        _sizes.outcome = {};
        lowered = {configure(), _sizes.outcome, this};
    };
    if (purpose == Purpose::LEARN) {
        lower_to(LEARN);
        return lowered;
    }

    // A convolution has no candidate while none of its plans can take the size.
    const bool has_candidate = bool(Status::of([&] { lower_to(REUSE); }));
    const bool suffices =
        lowered.outcome.is_fixed ? purpose != Purpose::RUN : !lowered.outcome.is_new && purpose != Purpose::ANCHOR;
    if (!has_candidate || !suffices) lower_to(BUILD);
    return lowered;
}

bool RangedLayer::take_from(const Donor &donor, Step &step) {
    if (donor.constants.size() != step.constants.size()) return false;
    std::vector<bool> equal;
    bool packs = false;
    for (size_t i = 0; const ConstantTensor &own : step.constants) {
        const ConstantTensor &other = donor.step->constants[i];
        equal.push_back(own.elements() && *own.info() == *other.info() &&
                        are_equal_arrays(*own.elements(), donor.constants[i]));
        packs |= donor.step->function().has_packed(&other);
        ++i;
    }
    if (packs && std::ranges::count(equal, false) > 0) return false;
    if (!step.function().share_packed(donor.step->function())) return false;
    for (size_t i = 0; i < equal.size(); ++i)
        if (equal[i]) step.constants[i].share(donor.step->constants[i]);
    return true;
}

void RangedLayer::prepare(Lowered &lowered) {
    if (lowered.outcome.is_fixed || std::exchange(lowered.is_prepared, true)) return;
    Step &step = *lowered.step;
    const auto serves = [&](const Donor &donor) { return take_from(donor, step); };
    const bool is_served = std::ranges::any_of(_donors, serves) || std::ranges::any_of(_latest, serves);
    Donor fresh{lowered.step};
    for (const ConstantTensor &constant : step.constants)
        if (!is_served && constant.elements()) fresh.constants.push_back(*constant.elements());
    const std::string method = step.function().method();
    step.function().prepare();
    step.free_packed();
    // A function whose work-groups prove too large for the device chooses again, for its own size.
    lowered.outcome.is_fixed = step.function().method() != method;
    if (lowered.outcome.is_fixed) return;
    if (!is_served) (lowered.outcome.is_new ? _donors : _latest).push_back(std::move(fresh));
    if (_latest.size() > 2) _latest.pop_front();
}

std::vector<RangedLayer::Lowered> RangedLayers::lower(
    const std::vector<Node> &nodes, const std::function<std::unique_ptr<Step>(const Node &)> &configure) {
    CLScheduler &scheduler = CLScheduler::get();
    // Only a search for kernels is worth the time that threads lose by sharing memory.
    ThreadPool this_thread(false), &workers = purpose == RangedLayer::Purpose::RUN ? this_thread : pool;
    std::map<const void *, size_t> taken;
    std::vector<std::future<RangedLayer::Lowered>> jobs;
    for (const Node &node : nodes) {
        std::deque<RangedLayer> &namesakes = layers[{node.name, node.op.index()}];
        const size_t place = taken[&namesakes]++;
        RangedLayer &layer = place < namesakes.size() ? namesakes[place] : namesakes.emplace_back();
        jobs.push_back(workers.start([&] {
            const CLScheduler::Scope scope(scheduler);
            RangedLayer::Lowered lowered = layer.lower(purpose, [&] { return configure(node); });
            if (purpose == RangedLayer::Purpose::RUN && !lowered.outcome.is_new) layer.prepare(lowered);
            return lowered;
        }));
    }
    for (const auto &job : jobs) job.wait();  // Before one throws
    std::vector<RangedLayer::Lowered> all;
    for (auto &job : jobs) all.emplace_back(job.get()).layer->start_builds(scheduler.compile_context());
    return all;
}

}  // namespace arm_like::graph
