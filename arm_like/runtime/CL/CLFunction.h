#pragma once

#include <memory>
#include <string>
#include <vector>

#include "arm_like/runtime/CL/CLScheduler.h"
#include "arm_like/runtime/CL/CLTunerTypes.h"
#include "arm_like/runtime/IFunction.h"
#include "arm_like/runtime/MemoryManagerOnDemand.h"

namespace arm_like {

struct Selection;

/// One way to compute a configured layer.
struct CandidateInfo {
    std::string name;  ///< The method, then its configuration
    double predicted_us;
};

/// The base of every function object, or layer. It holds the tensors that it was configured with, the chosen kernels
/// and their workspace. The tensors must outlive it, and need memory only from prepare() on.
///
///     CLConvolutionLayer conv;
///     conv.configure(&src, &weights, &biases, &dst, PadStrideInfo(1, 1, 1, 1));  // Checks, and starts to compile
///     dst.allocator()->allocate();                                               // `configure` has described it
///     conv.run();                                                                // Enqueues, and does not wait
///     const std::vector<float> result = read_tensor(dst);                        // Waits
///
/// prepare(), or the first run(), *packs* the weights and biases: it copies them in the order that the kernels read
/// them. They may then be freed. A run packs them again if the library has seen them written since: mapped, given other
/// memory, or as the destination of write_tensor or of another function.
///
/// Each layer has a `configure`, which fills in an empty destination, and a static `validate`, which takes the same
/// arguments as descriptions and returns what `configure` would throw about them. An `axis` counts from the fastest
/// dimension, as in TensorShape. After any Error, a function may be run or configured again.
class CLFunction : public IFunction {
public:
    /// Functions that are given one manager share their temporary workspace.
    explicit CLFunction(std::shared_ptr<IMemoryManager> memory_manager = nullptr);
    CLFunction(CLFunction &&) noexcept;
    CLFunction &operator=(CLFunction &&) noexcept;
    ~CLFunction() override;

    void prepare() override;
    void run() override;
    /// Packs the weights and biases now. It is needed after a write that the library cannot see, as by your own kernel.
    void reload_weights();

    /// The candidate in use, such as "direct wgmma f16 ...".
    const std::string &method() const;
    /// The problem, the choice with its kernels and workspace, the runners-up, and why other methods declined.
    std::string describe() const;
    /// The legal ways to compute the layer, with the one predicted to be fastest first.
    std::vector<CandidateInfo> candidates() const;
    /// Switches to the candidate with this name, and starts to build its programs. The tuner will not undo it.
    /// This and tune() need the weights, and throw if those were freed.
    void use_candidate(const std::string &name);
    /// What the scheduler's tuner knows of this problem, if it still applies.
    std::optional<TuningResult> tuning() const;
    /// Tunes now, even if there is a result already, and switches to the winner. The scheduler must have a tuner.
    TuningResult tune();
    /// The device memory that the function needs besides its tensors.
    size_t workspace_bytes() const;
    /// Whether prepare() has packed this tensor, so that runs do not need its memory.
    bool has_packed(const ITensor *tensor) const;
    /// Uses the packed weights of a prepared function instead of packing the same ones again, if both would pack them
    /// alike, and says whether it does. The caller vouches that the weights are equal, and that the two never run at
    /// once.
    bool share_packed(const CLFunction &other);

protected:
    /// Ends a `configure`: takes the tuned or the best-predicted candidate, and remembers the tensors.
    void adopt(Selection selection, const ITensorPack &tensors);
    /// The compile context that `configure` was given, else the current scheduler's.
    const CLCompileContext &compile_context() const;
    /// The scheduler that was current at `configure`, whose queue runs the function.
    CLScheduler &scheduler() const;

    CLCompileContext _given_context;

private:
    struct State;
    State &state() const;
    /// Configures a candidate's kernels, with the tuner's hints.
    void bind(const std::string &name);
    /// Before the first run: takes a result that has arrived since `configure`, or tunes.
    void consult_tuner();
    /// Waits for the programs. While the device cannot run their work-groups, chooses again among smaller ones.
    void fit_work_groups();

    std::shared_ptr<IMemoryManager> _memory_manager;
    std::unique_ptr<State> _state;
};

/// Gives each `configure` of a layer an overload that takes a compile context first.
template <typename Layer, typename Base = CLFunction>
class CLLayer : public Base {
public:
    using Base::Base;

    template <typename... Arguments>
    void configure(const CLCompileContext &compile_context, Arguments &&...arguments) {
        struct Lend {
            CLCompileContext &given;
            ~Lend() { given = {}; }
        } const for_this_call{this->_given_context = compile_context};
        static_cast<Layer *>(this)->configure(std::forward<Arguments>(arguments)...);
    }
};

}  // namespace arm_like
