#include "arm_like/runtime/CL/CLFunction.h"

#include "arm_like/runtime/CL/CLTuner.h"
#include "src/core/CL/RunTimeSizes.h"
#include "src/core/Require.h"
#include "src/operators/Selection.h"
#include "src/runtime/BoundOperator.h"
#include "src/runtime/MemoryCheck.h"
#include "src/runtime/PackedWeights.h"
#include "src/runtime/RangedChoice.h"
#include "src/runtime/tuning/Hints.h"

namespace arm_like {

struct CLFunction::State {
    CLScheduler &scheduler;
    CLCompileContext context;
    Selection selection;
    ITensorPack tensors;
    MemoryCheck check_memory;

    CandidateInfo chosen{};
    std::unique_ptr<BoundOperator> bound;
    /// Those of every candidate that has been chosen, so that several can build at once.
    std::map<std::string, std::vector<CLProgram>> programs;
    /// Null until the function is prepared.
    std::unique_ptr<PackedWeights> weights;
    /// Whether the choice is final: it was the caller's, or the weights have been packed for it.
    bool settled = false;
    /// Whether the choice was made for a range of sizes, which leaves the tuner out.
    bool serves_range = false;

    void use(const Candidate &candidate, std::unique_ptr<ClOperator> op,
             const std::shared_ptr<IMemoryManager> &manager) {
        bound = std::make_unique<BoundOperator>(std::move(op), tensors, manager, scheduler.queue());
        chosen = {candidate.name, candidate.predicted_us};
        if (!serves_range) bound->op().list_programs(programs[candidate.name] = {});
        weights.reset();
    }

    void require_weights(std::string_view purpose) const {
        require(!weights || !weights->any_is_freed(),
                "{} needs all the weights and biases, but some were freed once they were packed", purpose);
    }

    /// Returns a stamp from when the tensors last changed.
    uint64_t check_ready() {
        require(scheduler.context() == context.context(),
                "the scheduler has a new context since the function was configured: configure it again");
        return check_memory(tensors, context.context(), selection.allows_in_place);
    }
};

CLFunction::CLFunction(std::shared_ptr<IMemoryManager> memory_manager) : _memory_manager(std::move(memory_manager)) {}
CLFunction::CLFunction(CLFunction &&) noexcept = default;
CLFunction &CLFunction::operator=(CLFunction &&) noexcept = default;
CLFunction::~CLFunction() = default;

CLFunction::State &CLFunction::state() const {
    require(_state && _state->bound, "the function is not configured: call configure() first");
    return *_state;
}

const CLCompileContext &CLFunction::compile_context() const {
    return _given_context.is_initialised() ? _given_context : CLScheduler::get().compile_context();
}

void CLFunction::adopt(Selection selection, const ITensorPack &tensors) {
    require(compile_context().context() == CLScheduler::get().context(),
            "the compile context belongs to another OpenCL context than the scheduler");
    selection.rank();
    _state = std::make_unique<State>(State{CLScheduler::get(), compile_context(), std::move(selection), tensors});
    if (RunTimeSizes *sizes = RunTimeSizes::current()) {
        auto [candidate, op] = choose_for_range(_state->selection, _state->context, *sizes);
        _state->serves_range = true;
        return _state->use(*candidate, std::move(op), _memory_manager);
    }
    const std::optional<TuningResult> tuned = tuning();
    bind(tuned ? tuned->candidate : _state->selection.candidates.front().name);
}

void CLFunction::bind(const std::string &name) {
    State &s = *_state;
    const Candidate *candidate = s.selection.find(name);
    require(candidate != nullptr, "\"{}\" is not a candidate for {}", name, s.selection.problem);
    s.use(*candidate, candidate->make(s.context), _memory_manager);
    if (const CLTuner *tuner = s.scheduler.tuner()) {
        const std::optional<TuningResult> tuned = tuning();
        const ClOperator &op = s.bound->op();
        const TuningHints hints = tuned && tuned->candidate == name ? hints_for(op, tuned->hints) : TuningHints{};
        for (const ClOperator::Step &step : op.steps()) tuner->apply_hints(*step.kernel, hints);
    }
}

void CLFunction::use_candidate(const std::string &name) {
    State &s = state();
    s.require_weights("another candidate");
    bind(name);
    s.settled = true;
}

std::optional<TuningResult> CLFunction::tuning() const {
    const CLTuner *tuner = _state ? _state->scheduler.tuner() : nullptr;
    return tuner ? tuner->find(_state->selection, _state->context.facts()) : std::nullopt;
}

TuningResult CLFunction::tune() {
    State &s = state();
    require(s.scheduler.tuner() != nullptr, "the scheduler has no tuner: call set_tuner() first");
    s.require_weights("tuning");
    const CLScheduler::Scope scope(s.scheduler);
    Status::of([&] { fit_work_groups(); });  // The search passes over candidates that fail in any other way.
    TuningResult result = s.scheduler.tuner()->tune(s.selection, s.tensors, s.context);
    use_candidate(result.candidate);
    return result;
}

void CLFunction::consult_tuner() {
    State &s = state();
    const CLTuner *tuner = s.scheduler.tuner();
    if (!tuner || s.settled || s.serves_range) return;
    if (const std::optional<TuningResult> tuned = tuning()) return bind(tuned->candidate);
    if (tuner->tune_new_kernels()) {
        const Status status = Status::of([&] { tune(); });
        if (status) return;
        // A layer that cannot be tuned, say for lack of memory for the stand-ins, can still run if the device can.
        if (s.scheduler.queue().finish() != CL_SUCCESS) status.throw_if_error();
    }
    bind(method());
}

void CLFunction::fit_work_groups() {
    State &s = state();
    if (s.context.observer()) return;
    for (;;) {
        try {
            return s.bound->wait_for_builds();
        } catch (const WorkGroupTooLarge &refusal) {
            if (s.settled || refusal.limit >= s.context.facts().max_work_group) throw;
            const CLCompileContext narrower = s.context.with_max_work_group(refusal.limit);
            s.selection.choose_again(narrower.facts());
            s.context = narrower;
            bind(s.selection.candidates.front().name);
        }
    }
}

void CLFunction::prepare() {
    const State &s = state();
    if (s.weights && !s.weights->have_changed()) return;
    s.require_weights("packing new values");
    reload_weights();
}

void CLFunction::reload_weights() {
    State &s = state();
    s.check_ready();
    Replay::interrupt();
    consult_tuner();
    // A result that was tuned for smaller work-groups is found only once the choice has come down to those.
    const size_t hoped = s.context.facts().max_work_group;
    fit_work_groups();
    if (s.context.facts().max_work_group < hoped) consult_tuner();
    s.bound->prepare(s.scheduler.queue());
    s.weights = std::make_unique<PackedWeights>(s.bound->op(), s.tensors);
    s.settled = true;
}

void CLFunction::run() {
    prepare();
    const uint64_t stamp = _state->check_ready();
    _state->bound->run(_state->scheduler.queue(), stamp);
}

CLScheduler &CLFunction::scheduler() const { return state().scheduler; }

bool CLFunction::has_packed(const ITensor *tensor) const {
    return state().weights && state().weights->contains(tensor);
}

bool CLFunction::share_packed(const CLFunction &other) {
    return !state().weights && other.state().weights && state().bound->share_packed(*other.state().bound);
}

const std::string &CLFunction::method() const { return state().chosen.name; }

std::vector<CandidateInfo> CLFunction::candidates() const {
    std::vector<CandidateInfo> list;
    for (const Candidate &candidate : state().selection.candidates)
        list.push_back({candidate.name, candidate.predicted_us});
    return list;
}

size_t CLFunction::workspace_bytes() const {
    size_t bytes = 0;
    for (const Workspace &need : state().bound->op().workspace()) bytes += need.info.total_size();
    return bytes;
}

std::string CLFunction::describe() const {
    constexpr size_t shown = 4;
    const State &s = state();
    std::string text = fmt::format("{}\n  chosen: {} (predicted {:.1f} us, {} bytes of workspace)\n",
                                   s.selection.problem, method(), s.chosen.predicted_us, workspace_bytes());
    for (const ClOperator::Step &step : s.bound->op().steps())
        text +=
            fmt::format("    {} {}{}\n", std::array{"prepare", "repack", "run"}.at(size_t(step.stage)),
                        step.kernel->config_id(), describe_hints({step.kernel->lws_hint(), step.kernel->wbsm_hint()}));
    if (const std::optional<TuningResult> tuned = tuning(); tuned && tuned->candidate == method())
        text += fmt::format("  tuned: {:.1f} us, against {:.1f} us by default\n", tuned->us, tuned->default_us);
    for (size_t i = 0; i < std::min(shown, s.selection.candidates.size()); ++i)
        if (const Candidate &other = s.selection.candidates[i]; other.name != method())
            text += fmt::format("  also legal: {} (predicted {:.1f} us)\n", other.name, other.predicted_us);
    for (const std::string &reason : s.selection.declined) text += fmt::format("  declined: {}\n", reason);
    if (const std::string &fault = s.context.facts().fault; !fault.empty())
        text += fmt::format("  driver check: {}\n", fault);
    return text;
}

}  // namespace arm_like
