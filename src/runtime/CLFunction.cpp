#include "arm_like/runtime/CL/CLFunction.h"

#include "arm_like/runtime/CL/CLTuner.h"
#include "src/core/Require.h"
#include "src/operators/Selection.h"
#include "src/runtime/BoundOperator.h"
#include "src/runtime/tuning/Hints.h"

namespace arm_like {
namespace {

const cl::Buffer &memory_of(const ITensorPack::PackElement &element) {
    return static_cast<const ICLTensor *>(element.ctensor)->cl_buffer();
}

/// What can be wrong with the tensors' memory, which may change between runs.
void check_memory(const ITensorPack &tensors, const cl::Context &context, bool allows_in_place) {
    for (const auto &element : tensors) {
        if (!memory_of(element)()) continue;  // Weights may be freed once they are packed.
        const TensorInfo &info = *element.ctensor->info();
        require(memory_of(element).getInfo<CL_MEM_CONTEXT>() == context,
                "tensor {} belongs to another context than the function", info.describe());
        require(memory_of(element).getInfo<CL_MEM_SIZE>() >= info.total_size(),
                "tensor {} was enlarged after it was allocated", info.describe());
        if (!is_destination_role(element.id)) continue;
        for (const auto &other : tensors) {
            const TensorInfo &twin = *other.ctensor->info();
            if (other.id == element.id || memory_of(other) != memory_of(element) ||
                twin.offset_first_element_in_bytes() != info.offset_first_element_in_bytes())
                continue;
            require(allows_in_place,
                    "the destination shares its memory with another tensor, but this layer cannot work in place");
            require(twin.tensor_shape() == info.tensor_shape() &&
                        (twin.strides_in_bytes() == info.strides_in_bytes() || (twin.is_dense() && info.is_dense())) &&
                        twin.element_size() == info.element_size(),
                    "the destination {} shares its memory with {}, whose elements lie elsewhere", info.describe(),
                    twin.describe());
        }
    }
}

}  // namespace

struct CLFunction::State {
    CLScheduler &scheduler;
    CLCompileContext context;
    Selection selection;
    ITensorPack tensors;
    std::vector<cl_mem> checked_memory;

    const Candidate *chosen = nullptr;
    std::unique_ptr<BoundOperator> bound;
    bool prepared = false;
    /// Whether the choice is final: it was the caller's, or the weights have been packed for it.
    bool settled = false;

    /// Comes before every run, so the driver is asked only about memory that has changed.
    void check_ready() {
        require(scheduler.context() == context.context(),
                "the scheduler has a new context since the function was configured: configure it again");
        for (const auto &element : tensors)
            if (element.ctensor->buffer())
                throw Error(fmt::format("tensor {} is mapped: call unmap() before a function runs on it",
                                        element.ctensor->info()->describe()));

        const auto handle = [](const auto &element) { return memory_of(element)(); };
        if (std::ranges::equal(tensors, checked_memory, {}, handle)) return;
        check_memory(tensors, context.context(), selection.allows_in_place);
        checked_memory.resize(tensors.size());
        std::ranges::transform(tensors, checked_memory.begin(), handle);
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
    const std::optional<TuningResult> tuned = tuning();
    bind(tuned ? tuned->candidate : _state->selection.candidates.front().name);
}

void CLFunction::bind(const std::string &name) {
    State &s = *_state;
    const Candidate *candidate = s.selection.find(name);
    require(candidate != nullptr, "\"{}\" is not a candidate for {}", name, s.selection.problem);
    s.bound =
        std::make_unique<BoundOperator>(candidate->make(s.context), s.tensors, _memory_manager, s.scheduler.queue());
    s.chosen = candidate;
    s.prepared = false;
    if (const CLTuner *tuner = s.scheduler.tuner()) {
        const std::optional<TuningResult> tuned = tuning();
        for (const ClOperator::Step &step : s.bound->op().steps())
            tuner->apply_hints(*step.kernel, tuned && tuned->candidate == name ? tuned->hints : TuningHints{});
    }
}

void CLFunction::use_candidate(const std::string &name) {
    State &s = state();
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
    const CLScheduler::Scope scope(s.scheduler);
    TuningResult result = s.scheduler.tuner()->tune(s.selection, s.tensors, s.context);
    use_candidate(result.candidate);
    return result;
}

void CLFunction::consult_tuner() {
    State &s = state();
    const CLTuner *tuner = s.scheduler.tuner();
    if (!tuner || s.settled) return;
    if (const std::optional<TuningResult> tuned = tuning()) return bind(tuned->candidate);
    if (tuner->tune_new_kernels()) {
        const Status status = Status::of([&] { tune(); });
        if (status) return;
        // A layer that cannot be tuned, say for lack of memory for the stand-ins, can still run if the device can.
        if (s.scheduler.queue().finish() != CL_SUCCESS) status.throw_if_error();
    }
    bind(method());
}

void CLFunction::prepare() {
    if (!state().prepared) reload_weights();
}

void CLFunction::reload_weights() {
    State &s = state();
    s.check_ready();
    consult_tuner();
    s.bound->prepare(s.scheduler.queue());
    s.prepared = s.settled = true;
}

void CLFunction::run() {
    prepare();
    _state->check_ready();
    _state->bound->run(_state->scheduler.queue());
}

const std::string &CLFunction::method() const { return state().chosen->name; }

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
                                   s.selection.problem, method(), s.chosen->predicted_us, workspace_bytes());
    for (const ClOperator::Step &step : s.bound->op().steps())
        text +=
            fmt::format("    {} {}{}\n", std::array{"prepare", "repack", "run"}.at(size_t(step.stage)),
                        step.kernel->config_id(), describe_hints({step.kernel->lws_hint(), step.kernel->wbsm_hint()}));
    if (const std::optional<TuningResult> tuned = tuning(); tuned && tuned->candidate == method())
        text += fmt::format("  tuned: {:.1f} us, against {:.1f} us by default\n", tuned->us, tuned->default_us);
    for (size_t i = 0; i < std::min(shown, s.selection.candidates.size()); ++i)
        if (const Candidate &other = s.selection.candidates[i]; &other != s.chosen)
            text += fmt::format("  also legal: {} (predicted {:.1f} us)\n", other.name, other.predicted_us);
    for (const std::string &reason : s.selection.declined) text += fmt::format("  declined: {}\n", reason);
    return text;
}

}  // namespace arm_like
