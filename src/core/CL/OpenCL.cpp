#include "arm_like/core/CL/OpenCL.h"

#include <algorithm>
#include <mutex>

#include "arm_like/core/CL/CLDevice.h"
#include "src/core/Require.h"

namespace arm_like {
namespace {

const char *meaning_of(cl_int code) {
    switch (code) {
        case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "out of device memory";
        case CL_OUT_OF_RESOURCES: return "the device is out of resources, or a kernel faulted";
        case CL_OUT_OF_HOST_MEMORY: return "out of host memory";
        case CL_INVALID_BUFFER_SIZE: return "the device cannot allocate a buffer of this size";
        case CL_INVALID_CONTEXT: return "the objects belong to different contexts";
        case CL_INVALID_COMMAND_QUEUE: return "the command queue is not valid";
        case CL_INVALID_MEM_OBJECT: return "the buffer is not valid";
        case CL_INVALID_WORK_GROUP_SIZE: return "the device cannot run a work-group of this size";
        case CL_COMPILER_NOT_AVAILABLE: return "the driver has no compiler";
        default: return "the driver refused";
    }
}

}  // namespace

std::vector<cl::Device> list_devices() {
    // Some drivers start up during the first listing, and are not safe against a second thread then.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> all;
    for (const cl::Platform &platform : platforms) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        for (const cl::Device &device : devices)
            if (std::ranges::find(all, device) == all.end()) all.push_back(device);
    }
    return all;
}

bool opencl_is_available() { return !list_devices().empty(); }

void check_cl(cl_int code, std::string_view action) {
    require(code == CL_SUCCESS, "{}: {} (OpenCL error {})", action, meaning_of(code), code);
}

}  // namespace arm_like
