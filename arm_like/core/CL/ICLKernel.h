#pragma once

#include <string>
#include <utility>
#include <vector>

#include "arm_like/core/CL/CLCompileContext.h"
#include "arm_like/core/CL/CLEntryPoint.h"
#include "arm_like/core/CL/ICLTensor.h"
#include "arm_like/core/CL/MemoryRange.h"
#include "arm_like/core/ITensorPack.h"
#include "arm_like/core/Window.h"

namespace arm_like {

/// One configured step on the device. It holds no tensor memory: each run is handed a pack.
class ICLKernel {
public:
    ICLKernel() = default;
    ICLKernel(const ICLKernel &) = delete;
    ICLKernel &operator=(const ICLKernel &) = delete;
    virtual ~ICLKernel() = default;

    /// Enqueues the work for `window`, which is window() or a box inside it, and writes nothing outside that box.
    /// The pack's tensors must be described as they were to `configure`.
    void run_op(ITensorPack &tensors, const Window &window, cl::CommandQueue &queue);
    /// Whether the last run covered window(), and another on the same tensors would launch exactly the same.
    bool can_repeat() const { return _can_repeat; }
    /// Makes those launches again, with none of run_op's work. Neither the tensors nor the kernel may have changed.
    void repeat(const cl::CommandQueue &queue) const;
    /// Waits until the program is built, so that running the whole window compiles nothing.
    virtual void wait_for_build();
    const CLProgram &program() const { return _main.program(); }
    /// Whether every pack must hold a tensor in this role.
    bool uses(int role) const;
    /// Whether this kernel would compute from equal tensors just what `other` already has. Layers that differ only in
    /// the size of their input can then share the weights that one of them has packed.
    bool would_repeat(const ICLKernel &other) const;
    /// Takes over the results that such a kernel keeps outside its tensors, such as an image of the weights.
    virtual void share_results(const ICLKernel & /*other*/) {}

    /// All of the kernel's output, in the destination's coordinates.
    const Window &window() const { return _window; }
    /// Names the function, its constants and so the problem: equal ids mean equal work.
    const std::string &config_id() const { return _config_id; }

    /// Suggests a local work size and a work-group batch size modifier. A size that the kernel cannot take is ignored.
    void set_lws_hint(const cl::NDRange &lws_hint, cl_int wbsm_hint = 0);
    /// @name The hints one at a time
    /// @{
    const cl::NDRange &lws_hint() const { return _lws_hint; }
    void set_wbsm_hint(cl_int wbsm_hint) { _wbsm_hint = wbsm_hint; }
    cl_int wbsm_hint() const { return _wbsm_hint; }
    /// @}
    /// The work-items that the last launch asked for, if it left the local size to the hint; else a null range.
    const cl::NDRange &free_range() const { return _free_range; }

    /// The family of the device that the kernel was configured for, unless set_target named another.
    GPUTarget get_target() const { return _target; }
    void set_target(GPUTarget target) { _target = target; }

    /// The tensor in this role of a pack, or an absent one.
    static TensorArgument argument(const ITensorPack &tensors, int role);

protected:
    /// Starts to build the main entry point, and sets the window and the id.
    void build(const CLCompileContext &context, const std::string &file, const std::string &function,
               const CLBuildOptions &options, const Window &window);
    /// The same with a program that another kernel has.
    void build(const CLCompileContext &context, const CLProgram &program, const std::string &function,
               const Window &window);
    /// Declares a tensor that every pack must hold. A null `info` declares nothing.
    void expect(int role, const TensorInfo *info);

    /// Launches whole work-groups of the size that the function requires.
    void launch_groups(cl::CommandQueue &queue, CLEntryPoint &function, const cl::NDRange &groups, size_t group_size);
    /// Launches at least `items` work-items, in groups of the hinted size. The function must ignore the excess.
    void launch_items(cl::CommandQueue &queue, CLEntryPoint &function, const cl::NDRange &items);

    CLCompileContext _context;
    CLEntryPoint _main;
    /// Set by a kernel whose launches follow from its tensors alone, and that launches no function twice in a run.
    bool _is_repeatable = false;
    /// Set by a kernel whose work-groups wait for each other, and so must all run at once.
    bool _groups_wait = false;

private:
    /// Called by run_op, with a checked pack and a window that is not empty.
    virtual void enqueue(const ITensorPack &tensors, const Window &window, cl::CommandQueue &queue) = 0;
    void launch(cl::CommandQueue &queue, CLEntryPoint &function, const std::array<size_t, 3> &global,
                const std::array<size_t, 3> &local);

    Window _window;
    std::string _config_id;
    std::vector<std::pair<int, TensorInfo>> _expected;
    cl::NDRange _lws_hint, _free_range;
    cl_int _wbsm_hint = 0;
    std::vector<const CLLaunch *> _launched;
    std::vector<MemoryRange> _written;  ///< The destinations of the last run
    bool _can_repeat = false;
    bool _has_read_sizes = false;  ///< Whether a launch took CLProgram::sizes()
    uint64_t _memory_stamp = 0;    ///< The newest of the pack that is running
    GPUTarget _target = GPUTarget::UNKNOWN;
};

}  // namespace arm_like
