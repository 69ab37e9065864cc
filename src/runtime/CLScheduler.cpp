#include "arm_like/runtime/CL/CLScheduler.h"

#include <mutex>

#include "arm_like/core/CL/CLDevice.h"
#include "arm_like/runtime/CL/CLTuner.h"
#include "src/core/Require.h"

namespace arm_like {
namespace {

thread_local CLScheduler *scoped_scheduler = nullptr;

CLScheduler &process_scheduler() {
    // Never destroyed: by then the driver may be unloaded, and the user's own statics may still need it.
    static CLScheduler &scheduler = *new CLScheduler;
    return scheduler;
}

/// PoCL compiles a kernel when its launch comes up, and crashes if exit() destroys its compiler meanwhile. A thread's
/// objects are destroyed before that.
struct WaitAtExit {
    ~WaitAtExit() { queue.finish(); }

    cl::CommandQueue queue;
};

void wait_at_exit(CLScheduler &scheduler) {
    if (&scheduler != &process_scheduler() || !scheduler.facts().is_cpu()) return;
    thread_local WaitAtExit last;
    last.queue = scheduler.queue();
}

}  // namespace

CLScheduler::Scope::Scope(CLScheduler &scheduler) : _outer(std::exchange(scoped_scheduler, &scheduler)) {}

CLScheduler::Scope::~Scope() { scoped_scheduler = _outer; }

CLScheduler &CLScheduler::get() { return scoped_scheduler ? *scoped_scheduler : process_scheduler(); }

void CLScheduler::default_init(CLTuner *tuner) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    if (!is_initialised()) init(find_device());
    // Threads that came first may be reading it.
    if (tuner && tuner != _tuner) _tuner = tuner;
}

void CLScheduler::default_reinit(CLTuner *tuner) {
    init(find_device());
    _tuner = tuner;
}

void CLScheduler::init(const cl::Device &device, const DeviceOptions &options) {
    validate_device(device).throw_if_error();
    cl_int code = CL_SUCCESS;
    const cl::Context context(device, nullptr, nullptr, nullptr, &code);
    check_cl(code, "creating a context");
    init(CLCompileContext(context, device, options));
}

void CLScheduler::default_init_with_context(const cl::Device &device, const cl::Context &context, CLTuner *tuner) {
    init(CLCompileContext(context, device));
    if (tuner) _tuner = tuner;
}

void CLScheduler::init(const cl::Context &context, const cl::CommandQueue &queue, const cl::Device &device,
                       CLTuner *tuner) {
    CLScheduler fresh;
    fresh._tuner = tuner ? tuner : _tuner;
    fresh._compile_context = CLCompileContext(context, device);
    fresh.set_queue(queue);
    *this = fresh;
    wait_at_exit(*this);
}

void CLScheduler::init(const CLCompileContext &compile_context) {
    cl_int code = CL_SUCCESS;
    const cl::CommandQueue queue(compile_context.context(), compile_context.get_device(), 0, &code);
    check_cl(code, "creating a queue");
    _compile_context = compile_context;
    _queue = queue;
    wait_at_exit(*this);
}

const CLCompileContext &CLScheduler::compile_context() const {
    require(is_initialised(), "the scheduler has no device: call CLScheduler::get().default_init() first");
    return _compile_context;
}

cl::CommandQueue &CLScheduler::queue() {
    compile_context();
    return _queue;
}

void CLScheduler::set_queue(const cl::CommandQueue &queue) {
    require(queue() != nullptr, "the queue is null");
    require(queue.getInfo<CL_QUEUE_CONTEXT>() == context(), "the queue belongs to another context");
    require(queue.getInfo<CL_QUEUE_DEVICE>() == _compile_context.get_device(), "the queue belongs to another device");
    require(!(queue.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
            "the queue runs out of order, but a layer's kernels must run in order");
    if (_queue()) sync();
    _queue = queue;
}

void CLScheduler::tune_kernel_static(ICLKernel &kernel) {
    const Scope scope(*this);
    if (_tuner) _tuner->tune_kernel_static(kernel);
}

void CLScheduler::enqueue_op(ICLKernel &kernel, ITensorPack &tensors, bool flush) {
    const Scope scope(*this);
    if (_tuner) _tuner->tune_kernel_dynamic(kernel, tensors);
    kernel.run_op(tensors, kernel.window(), queue());
    if (flush) check_cl(_queue.flush(), "flushing the queue");
}

cl::Event CLScheduler::enqueue_sync_event() {
    cl::Event event;
    check_cl(queue().enqueueMarkerWithWaitList(nullptr, &event), "enqueuing a marker");
    return event;
}

void CLScheduler::sync() { check_cl(queue().finish(), "waiting for the queue"); }

}  // namespace arm_like
