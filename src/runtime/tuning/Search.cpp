// A search holds a champion, at first the default, and challenges it: with the other candidates, then with hints for
// each of its kernels. Challengers are screened with a short timing. The few best have their output checked, and
// race the champion.
#include "src/runtime/tuning/Search.h"

#include <chrono>
#include <cmath>

#include "src/core/Require.h"
#include "src/runtime/BoundOperator.h"
#include "src/runtime/tuning/Race.h"
#include "src/runtime/tuning/Shortlist.h"
#include "src/runtime/tuning/StandIns.h"

namespace arm_like {
namespace {

constexpr double warm_up_us = 20'000, screening_us = 1000, racing_us = 3000;
constexpr size_t most_defaults = 8, most_finalists = 4;
/// A finalist's screening time is within this factor of the best.
constexpr double finalist_gap = 1.06;

/// Candidates are built in waves, each in parallel, and each chosen by what the earlier ones showed.
struct Waves {
    size_t count, size;
};

Waves waves_for(CLTunerMode mode) {
    return mode == CLTunerMode::RAPID ? Waves{3, 12} : mode == CLTunerMode::NORMAL ? Waves{8, 12} : Waves{SIZE_MAX, 32};
}

/// A candidate's kernels with their workspace, which can be run again and again.
struct PreparedKernels {
    std::function<void()> enqueue;
    std::vector<ICLKernel *> kernels;
};

struct Contestant {
    std::string candidate;
    TuningHints hints;
    /// Its latest time, which also sizes the next batch.
    double us = INFINITY;
    /// Null while it waits for the final, so that only finalists hold workspace.
    std::shared_ptr<PreparedKernels> prepared;

    std::string describe() const {
        std::string text = candidate;
        for (const auto &[kernel, params] : hints) text += describe_hints(params);
        return text;
    }

    void run(int repeats) const {
        // Contestants that differ only in hints share their kernels, and a bare kernel is the caller's.
        TuningHints own;
        for (const ICLKernel *kernel : prepared->kernels)
            own[kernel->config_id()] = {kernel->lws_hint(), kernel->wbsm_hint()};
        for (ICLKernel *kernel : prepared->kernels) set_hints(*kernel, hints);
        const Status status = Status::of([&] {
            for (int i = 0; i < repeats; ++i) prepared->enqueue();
            CLScheduler::get().sync();
        });
        for (ICLKernel *kernel : prepared->kernels) set_hints(*kernel, own);
        status.throw_if_error();
    }

    /// The wall-clock time of one run, in a batch of about this length. Launching is part of what users pay.
    double time(double batch_us) {
        const int repeats = static_cast<int>(std::clamp(batch_us / us, 1., 10'000.));
        const auto start = std::chrono::steady_clock::now();
        run(repeats);
        return us = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
                    repeats;
    }
};

class Search {
public:
    using Load = std::function<std::shared_ptr<PreparedKernels>(const std::string &candidate)>;

    Search(StandIns &stand_ins, const SearchOptions &options, Load load)
        : _stand_ins(stand_ins), _options(options), _load(std::move(load)) {}

    /// Makes the first of these that runs the default, whose output is taken as right. Returns its index.
    size_t start(const std::vector<std::string> &candidates) {
        std::vector<Status> failures;
        for (const std::string &candidate : candidates) {
            _default = {candidate};
            const Status status = attempt(_default, [&] {
                _default.prepared = _load(candidate);
                _stand_ins.check([&] { _default.run(1); });
            });
            if (status) break;
            failures.push_back(status);
        }
        if (failures.size() == candidates.size()) failures.front().throw_if_error();
        _champion = _default;
        tell({_champion.describe(), warm_up()});
        return failures.size();
    }

    bool is_stopped() const { return _stopped; }

    /// Brings the device's clock up after the wait for a build, and returns the champion's time.
    double warm_up() {
        if (std::isinf(_champion.us)) _champion.time(0);
        if (_champion.us < warm_up_us) _champion.time(warm_up_us);
        return _champion.us;
    }

    /// Times a challenger briefly and returns the time, or zero if it failed.
    double screen(Contestant challenger) {
        const bool shares_kernels = challenger.prepared != nullptr;
        const Status ran = attempt(challenger, [&] {
            if (!shares_kernels) challenger.prepared = _load(challenger.candidate);
            challenger.run(1);
            // One run also pays for the wait, so it can only rule out the far slower.
            if (challenger.time(0) < 2 * _champion.us + 100) {
                const double first = challenger.time(screening_us);
                challenger.us = std::min(first, challenger.time(screening_us));
            }
        });
        if (!ran) return 0;
        tell({challenger.describe(), challenger.us});
        if (!shares_kernels) challenger.prepared = nullptr;
        return _screened.emplace_back(std::move(challenger)).us;
    }

    /// Races the best of the challengers that were screened since the last final.
    void hold_final() {
        std::ranges::sort(_screened, {}, &Contestant::us);
        std::vector<Contestant> field{_champion};
        double best_us = _champion.us;
        for (Contestant &challenger : std::exchange(_screened, {})) {
            if (field.size() > most_finalists || challenger.us > finalist_gap * best_us) break;
            const Status right = attempt(challenger, [&] {
                if (!challenger.prepared) challenger.prepared = _load(challenger.candidate);
                challenger.run(1);  // What a run leaves in the workspace must not spoil the next.
                _stand_ins.check([&] { challenger.run(1); });
            });
            if (!right) continue;
            best_us = std::min(best_us, challenger.us);
            field.push_back(challenger);
        }
        if (field.size() > 1) crown_winner(field);
    }

    void challenge_with_hints() {
        const DeviceFacts &facts = CLScheduler::get().facts();
        const CLTunerMode mode = _options.info.tuner_mode;
        std::set<std::string> visited;
        for (const ICLKernel *kernel : _champion.prepared->kernels) {
            if (!visited.insert(kernel->config_id()).second) continue;
            for (const cl::NDRange &lws : local_sizes_for(kernel->free_range(), facts.max_work_group, mode))
                screen_hint(*kernel, [&](CLTuningParams &params) { params.set_lws(lws); });
            hold_final();
            if (!facts.batch_size_modifier || !_options.info.tune_wbsm) continue;
            for (const int wbsm : batch_size_modifiers(mode))
                screen_hint(*kernel, [&](CLTuningParams &params) { params.set_wbsm(wbsm); });
            hold_final();
        }
    }

    /// A champion may owe its title to luck among many rivals, so it must beat the default once more.
    TuningResult finish() {
        const bool changed = _champion.candidate != _default.candidate || !_champion.hints.empty();
        std::vector field = changed ? std::vector{_default, _champion} : std::vector{_champion};
        const RaceResult result = crown_winner(field);
        return {.candidate = _champion.candidate,
                .hints = _champion.hints,
                .us = result.us[result.winner],
                .default_us = result.us[0],
                .mode = _stopped ? std::nullopt : std::optional(_options.info.tuner_mode)};
    }

private:
    /// Does `work`, and tells the observer if it fails. Throws if it took the context along.
    Status attempt(const Contestant &contestant, const std::function<void()> &work) {
        Status status = Status::of(work);
        if (status) return status;
        check_cl(CLScheduler::get().queue().finish(),
                 fmt::format("the device was lost while trying \"{}\"", contestant.describe()));
        tell({.configuration = contestant.describe(), .failure = status.error_description()});
        return status;
    }

    void screen_hint(const ICLKernel &kernel, const std::function<void(CLTuningParams &)> &edit) {
        if (_stopped) return;
        Contestant challenger = _champion;
        edit(challenger.hints.try_emplace(kernel.config_id(), kernel.lws_hint(), kernel.wbsm_hint()).first->second);
        screen(challenger);
    }

    RaceResult crown_winner(std::vector<Contestant> &field) {
        warm_up();
        RaceResult result = race(field.size(), [&](size_t i) { return field[i].time(racing_us); });
        _champion = field[result.winner];
        _champion.us = result.us[result.winner];
        return result;
    }

    void tell(const TuningProgress &progress) {
        if (_options.observer && !_options.observer(progress)) _stopped = true;
    }

    StandIns &_stand_ins;
    const SearchOptions &_options;
    Load _load;
    Contestant _default, _champion;
    std::vector<Contestant> _screened;
    bool _stopped = false;
};

/// Builds programs in parallel and waits for all, so that no compiler runs beside a timing. Failures show later.
void build_wave(const Selection &selection, const std::vector<size_t> &wave, const CLCompileContext &context,
                std::vector<CLProgram> &kept) {
    for (const size_t i : wave) Status::of([&] { selection.candidates[i].make(context)->list_programs(kept); });
    context.wait_for_builds();
}

}  // namespace

TuningResult search_candidates(const Selection &selection, const ITensorPack &tensors, const CLCompileContext &context,
                               const std::optional<TuningResult> &earlier, const SearchOptions &options) {
    const Waves waves = waves_for(options.info.tuner_mode);
    cl::CommandQueue &queue = CLScheduler::get().queue();
    StandIns stand_ins(tensors, selection.fast_math);
    const auto workspace = std::make_shared<IMemoryManager>();
    Search search(stand_ins, options, [&](const std::string &name) {
        auto bound =
            std::make_shared<BoundOperator>(selection.find(name)->make(context), stand_ins.pack(), workspace, queue);
        bound->wait_for_builds();
        bound->prepare(queue);
        auto prepared = std::make_shared<PreparedKernels>(PreparedKernels{[bound, &queue] { bound->run(queue); }});
        for (const ClOperator::Step &step : bound->op().steps())
            if (step.stage != ClOperator::Stage::PREPARE) prepared->kernels.push_back(step.kernel.get());
        return prepared;
    });

    std::vector<std::string> defaults;
    for (size_t i = 0; i < std::min(most_defaults, selection.candidates.size()); ++i)
        defaults.push_back(selection.candidates[i].name);
    const size_t standard = search.start(defaults);
    if (earlier) search.screen({earlier->candidate, earlier->hints});

    std::vector<CLProgram> programs;
    Shortlist shortlist(selection.candidates);
    for (size_t i = 0; i <= standard; ++i) shortlist.add_pick(i);
    shortlist.report(standard, search.warm_up());
    for (size_t count = 0; count < waves.count && !search.is_stopped(); ++count) {
        const std::vector<size_t> wave = shortlist.pick(waves.size);
        if (wave.empty()) break;
        build_wave(selection, wave, context, programs);
        search.warm_up();
        for (const size_t i : wave)
            if (!search.is_stopped()) shortlist.report(i, search.screen({selection.candidates[i].name}));
    }
    search.hold_final();
    search.challenge_with_hints();

    TuningResult result = search.finish();
    result.default_candidate = selection.candidates.front().name;
    return result;
}

TuningResult search_hints(ICLKernel &kernel, const ITensorPack &tensors, const SearchOptions &options) {
    StandIns stand_ins(tensors, false);
    const auto enqueue = [&] { kernel.run_op(stand_ins.pack(), kernel.window(), CLScheduler::get().queue()); };
    Search search(stand_ins, options, [&](const std::string &) {
        return std::make_shared<PreparedKernels>(PreparedKernels{enqueue, {&kernel}});
    });
    search.start({kernel.config_id()});
    search.challenge_with_hints();
    return search.finish();
}

}  // namespace arm_like
