#include "arm_like/core/CL/CLEntryPoint.h"

#include "src/core/Require.h"

namespace arm_like {

cl::Kernel &CLEntryPoint::kernel() {
    if (!_launch.kernel) {
        require(_program.valid(), "the kernel is not configured: call configure() first");
        _launch.kernel = std::make_shared<CLLaunch::Kernel>(_program.get(), _name);
    }
    return _launch.kernel->handle;
}

size_t CLEntryPoint::max_work_group(const cl::Device &device) {
    if (_max_work_group == 0)
        check_cl(kernel().getWorkGroupInfo(device, CL_KERNEL_WORK_GROUP_SIZE, &_max_work_group),
                 "asking for a kernel's largest work-group");
    return _max_work_group;
}

}  // namespace arm_like
