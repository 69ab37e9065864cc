#pragma once

#include "arm_like/core/CL/CLCompileContext.h"
#include "arm_like/core/CL/ICLKernel.h"

namespace arm_like {

/// A device, its programs and one in-order queue. Tensors and functions belong to the scheduler that get() returned
/// when they were allocated or configured.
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

    /// Uses the device that find_device() picks. Does nothing if the scheduler is initialised.
    void default_init();
    /// Uses this device, in a new context.
    void init(const cl::Device &device, const DeviceOptions &options = {});
    /// Uses the caller's context, with a new queue.
    void default_init_with_context(const cl::Device &device, const cl::Context &context);
    /// Uses the caller's context and queue.
    void init(const cl::Context &context, const cl::CommandQueue &queue, const cl::Device &device);
    /// Shares the device and programs of a compile context, with a new queue.
    void init(const CLCompileContext &compile_context);
    bool is_initialised() const { return _compile_context.is_initialised(); }

    const CLCompileContext &compile_context() const;
    const cl::Context &context() const { return compile_context().context(); }
    const DeviceFacts &facts() const { return compile_context().facts(); }
    GPUTarget target() const { return facts().target; }
    cl::CommandQueue &queue();
    /// Replaces the queue with another in-order one of the same context. Functions configured earlier follow.
    void set_queue(const cl::CommandQueue &queue);

    /// Runs a kernel's whole window.
    void enqueue_op(ICLKernel &kernel, ITensorPack &tensors, bool flush = true);
    /// An event that completes after everything enqueued so far.
    cl::Event enqueue_sync_event();
    /// Waits for everything enqueued so far.
    void sync();

private:
    CLCompileContext _compile_context;
    cl::CommandQueue _queue;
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
