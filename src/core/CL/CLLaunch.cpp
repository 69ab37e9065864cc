#include "arm_like/core/CL/CLLaunch.h"

#include "src/core/CL/LaunchLog.h"
#include "src/core/CL/Loader.h"
#include "src/core/Require.h"

// It is OpenCL 2.0, so the headers leave it out.
extern "C" cl_int CL_API_CALL clSetKernelExecInfo(cl_kernel, cl_uint, size_t, const void *);

namespace arm_like {
namespace {

void set_batch_size_modifier(const cl::Kernel &kernel, cl_int wbsm) {
    static const bool is_present = find_opencl_function("clSetKernelExecInfo") != nullptr;
    if (!is_present) return;
    check_cl(clSetKernelExecInfo(kernel(), CL_KERNEL_EXEC_INFO_WORKGROUP_BATCH_SIZE_MODIFIER_ARM, sizeof wbsm, &wbsm),
             "setting the work-group batch size modifier");
}

}  // namespace

CLLaunch::Kernel::Kernel(const cl::Program &program, std::string function_name) : name(std::move(function_name)) {
    cl_int code = CL_SUCCESS;
    handle = cl::Kernel(program, name.c_str(), &code);
    check_cl(code, "creating kernel " + name);
    parameters = handle.getInfo<CL_KERNEL_NUM_ARGS>();
}

void CLLaunch::apply_settings() const {
    Settings &present = kernel->present;
    if (present == settings) return;
    if (present.wbsm != settings.wbsm) set_batch_size_modifier(kernel->handle, settings.wbsm);
    present.wbsm = settings.wbsm;

    const bool comparable = present.parameters == settings.parameters;
    const bool same_memory = present.memory_stamp == settings.memory_stamp;
    present.parameters.clear();  // Nothing is known after a failure.
    size_t at = 0;
    for (cl_uint index = 0; index < settings.parameters.size(); at += settings.parameters[index++].size) {
        const auto [size, is_memory] = settings.parameters[index];
        const bool unchanged = comparable && (same_memory || !is_memory) &&
                               present.values.compare(at, size, settings.values, at, size) == 0;
        if (unchanged) continue;
        if (const cl_int code = kernel->handle.setArg(index, size, &settings.values[at]))
            check_cl(code, fmt::format("setting argument {} of kernel {}", index, kernel->name));
    }
    present = settings;
}

void CLLaunch::enqueue(const cl::CommandQueue &queue) const {
    apply_settings();
    if (const cl_int code = clEnqueueNDRangeKernel(queue(), kernel->handle(), 3, nullptr, global.data(), local.data(),
                                                   0, nullptr, LaunchLog::event_for(kernel->name)))
        check_cl(code, "launching kernel " + kernel->name);

    thread_local int unflushed = 0;
    if (!needs_flush || ++unflushed < flush_interval) return;
    unflushed = 0;
    check_cl(queue.flush(), "flushing the queue");
}

}  // namespace arm_like
