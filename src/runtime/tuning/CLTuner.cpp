#include "arm_like/runtime/CL/CLTuner.h"

#include "src/core/Require.h"
#include "src/core/Text.h"
#include "src/runtime/tuning/Search.h"
#include "src/runtime/tuning/TuningFile.h"

namespace arm_like {
namespace {

TuningKey tuning_key(const DeviceFacts &facts, const std::string &problem) {
    return {facts.name, facts.driver,
            fmt::format("{}, ptx {}, tensor cores {}, local bytes {}, work-group {}{}{}",
                        string_from_target(facts.target), facts.ptx, int(facts.tensor_cores), facts.local_bytes,
                        facts.max_work_group, facts.restriction.empty() ? "" : ", ", facts.restriction),
            problem};
}

std::string kernel_problem(const std::string &config_id) { return "kernel " + config_id; }

}  // namespace

const char *to_string(CLTunerMode mode) { return std::array{"exhaustive", "normal", "rapid"}.at(size_t(mode)); }

CLTunerMode tuner_mode_from_name(const std::string &name) {
    for (const CLTunerMode mode : {CLTunerMode::EXHAUSTIVE, CLTunerMode::NORMAL, CLTunerMode::RAPID})
        if (lower_case(name) == to_string(mode)) return mode;
    throw Error(fmt::format("\"{}\" is not a tuner mode: choose exhaustive, normal or rapid", name));
}

void CLTuner::load_from_file(const std::string &filename) {
    const TuningTable loaded = read_tuning_file(filename);
    const std::scoped_lock lock(_mutex);
    for (const auto &[key, result] : loaded)
        if (!_unsaved.contains(key)) _results.insert_or_assign(key, result);
}

bool CLTuner::save_to_file(const std::string &filename) const {
    const std::scoped_lock lock(_mutex);
    update_tuning_file(filename, [&](TuningTable &table) {
        for (const auto &[key, result] : _results)
            if (_unsaved.contains(key) || !table.contains(key)) table.insert_or_assign(key, result);
    });
    _unsaved.clear();
    return true;
}

std::vector<TuningResult> CLTuner::results() const {
    const std::scoped_lock lock(_mutex);
    std::vector<TuningResult> list;
    list.reserve(_results.size());
    for (const auto &[key, result] : _results) list.push_back(result);
    return list;
}

void CLTuner::add_tuning_params(const std::string &kernel_id, const CLTuningParams &params) {
    require_valid_hints(params);
    keep({.key = {.problem = kernel_problem(kernel_id)}, .hints = {{kernel_id, params}}});
}

void CLTuner::import_tuning_params(const std::unordered_map<std::string, CLTuningParams> &table) {
    for (const auto &[id, params] : table) add_tuning_params(id, params);
}

std::unordered_map<std::string, CLTuningParams> CLTuner::tuning_params_table() const {
    std::unordered_map<std::string, CLTuningParams> table;
    for (const TuningResult &result : results()) table.insert(result.hints.begin(), result.hints.end());
    return table;
}

void CLTuner::tune_kernel_static(ICLKernel &kernel) const {
    const auto tuned = find(tuning_key(CLScheduler::get().facts(), kernel_problem(kernel.config_id())));
    apply_hints(kernel, tuned ? tuned->hints : TuningHints{});
}

void CLTuner::tune_kernel_dynamic(ICLKernel &kernel, ITensorPack &tensors) {
    const TuningKey key = tuning_key(CLScheduler::get().facts(), kernel_problem(kernel.config_id()));
    if (_tune_new_kernels && !find(key) && !apply_hints(kernel, {})) {
        const std::scoped_lock lock(_searching);
        TuningResult result = search_hints(kernel, tensors, {_info, _observer});
        result.key = key;
        keep(result);
    }
    tune_kernel_static(kernel);
}

std::optional<TuningResult> CLTuner::find(const Selection &selection, const DeviceFacts &facts) const {
    std::optional<TuningResult> result = find(tuning_key(facts, selection.problem));
    if (!result || result->default_candidate != selection.candidates.front().name || !selection.find(result->candidate))
        return {};
    return result;
}

TuningResult CLTuner::tune(const Selection &selection, const ITensorPack &tensors, const CLCompileContext &context) {
    const std::scoped_lock lock(_searching);
    const std::optional<TuningResult> earlier = find(selection, context.facts());
    TuningResult result = search_candidates(selection, tensors, context, earlier, {_info, _observer});
    result.key = tuning_key(context.facts(), selection.problem);
    // The earlier winner took part, so the result is as thorough as the more thorough search.
    if (earlier && earlier->mode) result.mode = std::min(*earlier->mode, result.mode.value_or(*earlier->mode));
    keep(result);
    return result;
}

bool CLTuner::apply_hints(ICLKernel &kernel, const TuningHints &tuned) const {
    const auto added = find({.problem = kernel_problem(kernel.config_id())});
    return set_hints(kernel, added ? added->hints : tuned);
}

std::optional<TuningResult> CLTuner::find(const TuningKey &key) const {
    const std::scoped_lock lock(_mutex);
    const auto found = _results.find(key);
    return found == _results.end() ? std::nullopt : std::optional(found->second);
}

void CLTuner::keep(const TuningResult &result) {
    const std::scoped_lock lock(_mutex);
    _results.insert_or_assign(result.key, result);
    _unsaved.insert(result.key);
}

}  // namespace arm_like
