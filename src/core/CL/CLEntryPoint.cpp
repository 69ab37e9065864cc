#include "arm_like/core/CL/CLEntryPoint.h"

#include <utility>

#include "src/core/CL/DriverCompiler.h"
#include "src/core/Require.h"

namespace arm_like {

cl::Kernel &CLEntryPoint::kernel() {
    if (_launch.kernel) return _launch.kernel->handle;
    require(_program.valid(), "the kernel is not configured: call configure() first");
    std::shared_ptr<CLLaunch::Kernel> &known = _program._kernels ? (*_program._kernels)[_name] : _launch.kernel;
    if (known) return (_launch.kernel = known)->handle;
    const auto created = std::make_shared<CLLaunch::Kernel>(_program.get(), _name);
    const cl::Device &device = _program.device();
    check_cl(created->handle.getWorkGroupInfo(device, CL_KERNEL_WORK_GROUP_SIZE, &created->max_work_group),
             "asking for a kernel's largest work-group");
    const size_t required = created->handle.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device)[0];
    // NVIDIA's compiler rations registers so that the required size runs, whatever limit its driver reports.
    if (required > created->max_work_group && !is_nvidia(device))
        throw WorkGroupTooLarge(fmt::format("kernel {} needs work-groups of {}, but the device can run only {} of it",
                                            _name, required, created->max_work_group),
                                created->max_work_group);
    _launch.kernel = known = created;
    return created->handle;
}

cl_int CLEntryPoint::narrowed(cl_long value) const {
    require(std::in_range<cl_int>(value), "kernel {} needs the number {}, but the device has no 64-bit integers", _name,
            value);
    return cl_int(value);
}

size_t CLEntryPoint::max_work_group() {
    kernel();
    return _launch.kernel->max_work_group;
}

}  // namespace arm_like
