#pragma once

#include "arm_like/core/CL/CLCompileContext.h"
#include "arm_like/core/CL/ICLKernel.h"

namespace arm_like {

class CLTuner;

/// A device, its programs and one in-order queue. A function runs in the queue of the scheduler that get() returned
/// when it was configured, which must outlive it. A tensor serves any scheduler of the context that allocated it.
class CLScheduler {
public:
    /// Makes a scheduler the one that get() returns on this thread, until the end of the scope.
    class Scope {
    public:
        explicit Scope(CLScheduler &scheduler);
        Scope(const Scope &) = delete;
        Scope &operator=(const Scope &) = delete;
        ~Scope();

    private:
        CLScheduler *_outer;
    };

    /// The scheduler of this thread's innermost Scope, else the process's default one.
    static CLScheduler &get();

    /// Uses the device that find_device() picks, unless the scheduler is initialised. Here and below, a `tuner` that
    /// is not null is attached.
    void default_init(CLTuner *tuner = nullptr);
    /// Starts again on that device, with a new context and this tuner or none.
    void default_reinit(CLTuner *tuner = nullptr);
    /// Uses this device, in a new context.
    void init(const cl::Device &device, const DeviceOptions &options = {});
    /// Uses the caller's context, with a new queue.
    void default_init_with_context(const cl::Device &device, const cl::Context &context, CLTuner *tuner = nullptr);
    /// Uses the caller's context and queue.
    void init(const cl::Context &context, const cl::CommandQueue &queue, const cl::Device &device,
              CLTuner *tuner = nullptr);
    /// Shares the device and programs of a compile context, with a new queue.
    void init(const CLCompileContext &compile_context);
    bool is_initialised() const { return _compile_context.is_initialised(); }

    /// This and the next four throw until the scheduler is initialised.
    const CLCompileContext &compile_context() const;
    const cl::Context &context() const { return compile_context().context(); }
    const DeviceFacts &facts() const { return compile_context().facts(); }
    GPUTarget target() const { return facts().target; }
    cl::CommandQueue &queue();
    /// Replaces the queue with another in-order one of the same context. Functions configured earlier follow.
    void set_queue(const cl::CommandQueue &queue);

    /// Attaches a tuner, which the caller keeps alive, or detaches it. Functions that are prepared already stay as they
    /// are.
    void set_tuner(CLTuner *tuner) { _tuner = tuner; }
    CLTuner *tuner() const { return _tuner; }
    /// Gives a kernel the hints that the tuner has for it.
    void tune_kernel_static(ICLKernel &kernel);

    /// Runs a kernel's whole window, with the tuner's hints.
    void enqueue_op(ICLKernel &kernel, ITensorPack &tensors, bool flush = true);
    /// An event that completes after everything enqueued so far.
    cl::Event enqueue_sync_event();
    /// Waits for everything enqueued so far.
    void sync();

private:
    CLCompileContext _compile_context;
    cl::CommandQueue _queue;
    CLTuner *_tuner = nullptr;
};

/// Arm Compute Library's way to the current compile context.
class CLKernelLibrary {
public:
    static CLKernelLibrary get() { return {}; }
    const CLCompileContext &get_compile_context() const { return CLScheduler::get().compile_context(); }
    const cl::Context &context() const { return get_compile_context().context(); }
    const cl::Device &get_device() const { return get_compile_context().get_device(); }
};

}  // namespace arm_like
