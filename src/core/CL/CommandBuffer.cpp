// The extension is declared here, since OpenCL's headers lack it or hide it, depending on their age.
#include "src/core/CL/CommandBuffer.h"

#include <algorithm>

#include "src/core/Require.h"

namespace arm_like {
namespace {

constexpr cl_device_info extensions_with_version = 0x1060, command_buffer_capabilities = 0x12A9;
constexpr cl_ulong can_be_pending_twice = 1 << 2, command_buffer_flags = 0x1293, simultaneous_use = 1 << 0;

constexpr cl_uint revision(cl_uint major, cl_uint minor, cl_uint patch) { return major << 22 | minor << 12 | patch; }

/// The extension is provisional, so any later revision may change the calls that are declared below.
constexpr cl_uint oldest_revision = revision(0, 9, 0), newest_revision = revision(0, 9, 8);

template <typename Function>
void look_up(Function &function, const cl::Device &device, const char *name) {
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    function = reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform(), name));
    require(function != nullptr, "the driver lacks {}", name);
}

}  // namespace

bool CommandBuffer::is_supported(const cl::Device &device) {
    struct Extension {
        cl_uint version;
        char name[64];
    };
    size_t bytes = 0;
    if (clGetDeviceInfo(device(), extensions_with_version, 0, nullptr, &bytes) != CL_SUCCESS) return false;
    std::vector<Extension> extensions(bytes / sizeof(Extension));
    clGetDeviceInfo(device(), extensions_with_version, extensions.size() * sizeof(Extension), extensions.data(),
                    nullptr);
    return std::ranges::any_of(extensions, [](const Extension &extension) {
        return std::string_view(extension.name) == "cl_khr_command_buffer" && extension.version >= oldest_revision &&
               extension.version <= newest_revision;
    });
}

CommandBuffer::CommandBuffer(const cl::CommandQueue &queue, std::span<const CLLaunch> launches) {
    void *(CL_API_CALL * create)(cl_uint, const cl_command_queue *, const cl_ulong *, cl_int *) = nullptr;
    cl_int(CL_API_CALL * record)(void *, cl_command_queue, const cl_ulong *, cl_kernel, cl_uint, const size_t *,
                                 const size_t *, const size_t *, cl_uint, const cl_uint *, cl_uint *, void **) =
        nullptr;
    cl_int(CL_API_CALL * finalize)(void *) = nullptr;
    const cl::Device device = queue.getInfo<CL_QUEUE_DEVICE>();
    look_up(create, device, "clCreateCommandBufferKHR");
    look_up(record, device, "clCommandNDRangeKernelKHR");
    look_up(finalize, device, "clFinalizeCommandBufferKHR");
    look_up(_enqueue, device, "clEnqueueCommandBufferKHR");
    look_up(_handle.get_deleter(), device, "clReleaseCommandBufferKHR");

    // Early revisions refuse a buffer that is still pending, unless it was made with this flag.
    cl_ulong capabilities = 0;
    device.getInfo(command_buffer_capabilities, &capabilities);
    const std::array<cl_ulong, 3> properties{command_buffer_flags, simultaneous_use, 0};
    cl_command_queue only_queue = queue();
    cl_int code = CL_SUCCESS;
    _handle.reset(create(1, &only_queue, capabilities & can_be_pending_twice ? properties.data() : nullptr, &code));
    check_cl(code, "creating a command buffer");

    cl_uint point = 0;
    for (CLLaunch launch : launches) {
        const cl_uint before = point, waits = _kernels.empty() ? 0 : 1;
        // PoCL 3.1 reads a kernel's arguments when the buffer is enqueued, so each launch has a kernel to itself.
        launch.kernel = _kernels.emplace_back(std::make_shared<CLLaunch::Kernel>(
            launch.kernel->handle.getInfo<CL_KERNEL_PROGRAM>(), launch.kernel->name));
        launch.apply_settings();
        check_cl(record(_handle.get(), nullptr, nullptr, launch.kernel->handle(), 3, nullptr, launch.global.data(),
                        launch.local.data(), waits, waits > 0 ? &before : nullptr, &point, nullptr),
                 "recording a launch");
    }
    check_cl(finalize(_handle.get()), "finishing a command buffer");
}

}  // namespace arm_like
