#pragma once

#include <memory>
#include <vector>

#include "arm_like/core/CL/ICLKernel.h"

namespace arm_like {

/// A tensor that an operator needs in its pack besides the user's.
struct Workspace {
    enum class Lifetime {
        RUN,       ///< Holds junk when a run starts, and may be shared with other functions
        FUNCTION,  ///< Starts as zeros and keeps its contents between runs
        ZEROS      ///< Is zeros when a run starts. The run's kernels must leave it so, unless a launch fails
    };

    int role;
    TensorInfo info;
    Lifetime lifetime;
};

/// Configured kernels in order, and the workspace that they need. Most operators are only that; one that loops over
/// its kernels overrides run() and repeat(). In run() it must call Replay::interrupt() before it enqueues anything but
/// a kernel of its own.
class ClOperator {
public:
    /// When a kernel runs.
    enum class Stage {
        PREPARE,  ///< Once for each set of weights
        REPACK,   ///< At the start of every run, for weights that are not constant
        RUN
    };

    struct Step {
        std::unique_ptr<ICLKernel> kernel;
        Stage stage;
    };

    virtual ~ClOperator() = default;

    /// Appends a kernel, configured with these arguments.
    template <typename Kernel, typename... Arguments>
    Kernel &add(Stage stage, Arguments &&...arguments) {
        auto kernel = std::make_unique<Kernel>();
        kernel->configure(std::forward<Arguments>(arguments)...);
        return static_cast<Kernel &>(*_steps.emplace_back(Step{std::move(kernel), stage}).kernel);
    }
    /// Declares a tensor that the runtime must add to the pack.
    void reserve(int role, const TensorInfo &info, Workspace::Lifetime lifetime) {
        _workspace.push_back({role, info, lifetime});
    }
    /// When to pack these weights.
    static Stage stage_for(const TensorInfo &weights) {
        return weights.are_values_constant() ? Stage::PREPARE : Stage::REPACK;
    }

    /// Does the work that depends on the weights alone. It may be called again, for new weights.
    virtual void prepare(ITensorPack &tensors, cl::CommandQueue &queue) { enqueue(Stage::PREPARE, tensors, queue); }
    virtual void run(ITensorPack &tensors, cl::CommandQueue &queue) {
        enqueue(Stage::REPACK, tensors, queue);
        enqueue(Stage::RUN, tensors, queue);
    }

    /// After a run, makes its launches again if another on the same tensors would do nothing else. Says whether it did.
    virtual bool repeat(const cl::CommandQueue &queue) const {
        const auto allows = [](const Step &step) {
            return step.stage == Stage::PREPARE || (step.stage == Stage::RUN && step.kernel->can_repeat());
        };
        if (_steps.empty() || !std::ranges::all_of(_steps, allows)) return false;
        for (const Step &step : _steps)
            if (step.stage == Stage::RUN) step.kernel->repeat(queue);
        return true;
    }

    /// Appends the kernels' programs, which then outlive the operator.
    void list_programs(std::vector<CLProgram> &programs) const {
        for (const Step &step : _steps) programs.push_back(step.kernel->program());
    }
    /// The kernels that prepare() runs.
    std::vector<ICLKernel *> packers() const {
        std::vector<ICLKernel *> kernels;
        for (const Step &step : _steps)
            if (step.stage == Stage::PREPARE) kernels.push_back(step.kernel.get());
        return kernels;
    }
    /// Whether only prepare() reads the caller's tensor in this role, which may then be freed.
    bool packs(int role) const {
        const auto used_when = [&](bool preparing) {
            return std::ranges::any_of(_steps, [&](const Step &step) {
                return (step.stage == Stage::PREPARE) == preparing && step.kernel->uses(role);
            });
        };
        return used_when(true) && !used_when(false);
    }

    const std::vector<Step> &steps() const { return _steps; }
    const std::vector<Workspace> &workspace() const { return _workspace; }

protected:
    /// Runs the kernels of one stage, in the order in which they were added.
    void enqueue(Stage stage, ITensorPack &tensors, cl::CommandQueue &queue) {
        for (const Step &step : _steps)
            if (step.stage == stage) step.kernel->run_op(tensors, step.kernel->window(), queue);
    }

private:
    std::vector<Step> _steps;
    std::vector<Workspace> _workspace;
};

}  // namespace arm_like
