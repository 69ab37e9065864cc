#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <unordered_map>
#include <vector>

#include "arm_like/runtime/CL/CLScheduler.h"
#include "arm_like/runtime/CL/CLTunerTypes.h"

namespace arm_like {

struct Selection;

/// Finds the fastest candidate and launch hints for each problem by timing them, and remembers the results.
///
/// Attach it to a scheduler, which it must outlive. A function then takes the result for its problem or, if there is
/// none, is tuned when it is prepared. Tuning runs on tensors of its own, never on the caller's. Once it is set up,
/// several schedulers and threads may share a tuner.
class CLTuner {
public:
    /// Hears of every configuration tried. Returning false ends the search, with the best result so far.
    using Observer = std::function<bool(const TuningProgress &)>;

    explicit CLTuner(bool tune_new_kernels = true, const CLTuningInfo &tuning_info = {})
        : _tune_new_kernels(tune_new_kernels), _info(tuning_info) {}

    /// Whether a problem without a result is tuned, or left to the cost model.
    void set_tune_new_kernels(bool tune_new_kernels) { _tune_new_kernels = tune_new_kernels; }
    bool tune_new_kernels() const { return _tune_new_kernels; }
    void set_tuner_mode(CLTunerMode mode) { _info.tuner_mode = mode; }
    CLTunerMode get_tuner_mode() const { return _info.tuner_mode; }
    void set_observer(Observer observer) { _observer = std::move(observer); }

    /// Adds the results in a file. If it is missing or damaged, throws an Error that names the place, and adds none.
    void load_from_file(const std::string &filename);
    /// Merges the results into a file, atomically, and returns true. Throws rather than replace a damaged file.
    bool save_to_file(const std::string &filename) const;
    std::vector<TuningResult> results() const;

    /// Sets the hints of the kernel with this config_id() on every device, overriding tuned ones.
    void add_tuning_params(const std::string &kernel_id, const CLTuningParams &params);
    void import_tuning_params(const std::unordered_map<std::string, CLTuningParams> &table);
    /// The hints of all results, by config_id().
    std::unordered_map<std::string, CLTuningParams> tuning_params_table() const;

    /// Gives a kernel the hints that are known for it on the current scheduler's device.
    void tune_kernel_static(ICLKernel &kernel) const;
    /// As tune_kernel_static(), after tuning the kernel if it is new. CLScheduler::enqueue_op calls this.
    void tune_kernel_dynamic(ICLKernel &kernel, ITensorPack &tensors);

private:
    friend class CLFunction;

    /// The result for a ranked selection, unless its candidate is gone or the cost model has changed its mind.
    std::optional<TuningResult> find(const Selection &selection, const DeviceFacts &facts) const;
    /// Searches on the current scheduler's queue, and keeps the result.
    TuningResult tune(const Selection &selection, const ITensorPack &tensors, const CLCompileContext &context);
    /// Sets the hints that were added for the kernel, else those in `tuned`. Says whether there were any.
    bool apply_hints(ICLKernel &kernel, const TuningHints &tuned) const;

    std::optional<TuningResult> find(const TuningKey &key) const;
    void keep(const TuningResult &result);

    bool _tune_new_kernels;
    CLTuningInfo _info;
    Observer _observer;

    mutable std::mutex _mutex;
    std::map<TuningKey, TuningResult> _results;
    /// Results that no file has given or taken yet. Only these replace what a file holds, which may be newer.
    mutable std::set<TuningKey> _unsaved;
    /// Two searches at once would spoil each other's times.
    std::mutex _searching;
};

using ICLTuner = CLTuner;

}  // namespace arm_like
