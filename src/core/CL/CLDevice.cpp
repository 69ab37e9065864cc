#include "arm_like/core/CL/CLDevice.h"

#include <cstdlib>

#include "src/core/CL/NvidiaProbe.h"
#include "src/core/Require.h"
#include "src/core/Text.h"

namespace arm_like {
namespace {

std::string given_or_variable(const std::string &given, const char *name) {
    const char *variable = std::getenv(name);
    return given.empty() && variable ? variable : given;
}

/// Among the devices that can build the kernels, discrete GPUs come first, then integrated ones. Ties go to the faster.
auto merit(const cl::Device &device) {
    const bool gpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0;
    const bool discrete = gpu && !device.getInfo<CL_DEVICE_HOST_UNIFIED_MEMORY>();
    const uint64_t units = device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>();
    return std::tuple(bool(validate_device(device)), gpu, discrete,
                      units * device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>());
}

size_t image_pitch_of(const cl::Device &device) {
    cl_uint pixels = 0;
    check_cl(device.getInfo(CL_DEVICE_IMAGE_PITCH_ALIGNMENT_KHR, &pixels), "asking for the pitch of images");
    return pixels;
}

bool has_batch_size_modifier(const cl::Device &device, const std::string &extensions) {
    cl_ulong controls = 0;
    if (contains(extensions, "cl_arm_scheduling_controls"))
        device.getInfo(CL_DEVICE_SCHEDULING_CONTROLS_CAPABILITIES_ARM, &controls);
    return (controls & CL_DEVICE_SCHEDULING_WORKGROUP_BATCH_SIZE_MODIFIER_ARM) != 0;
}

/// AMD's own driver names a device for its instruction set.
MatrixUnit matrix_unit_of(const cl::Device &device) {
    const std::string name = device.getInfo<CL_DEVICE_NAME>();
    if (name.starts_with("gfx11")) return MatrixUnit::WMMA_GFX11;
    if (name.starts_with("gfx120")) return MatrixUnit::WMMA_GFX12;
    if (name.starts_with("gfx90a") || name.starts_with("gfx94") || name.starts_with("gfx95")) return MatrixUnit::MFMA;
    std::vector<size_t> lanes;
    if (contains(device.getInfo<CL_DEVICE_EXTENSIONS>(), "cl_intel_subgroup_matrix_multiply_accumulate"))
        device.getInfo(CL_DEVICE_SUB_GROUP_SIZES_INTEL, &lanes);
    return lanes.empty() ? MatrixUnit::NONE : std::ranges::min(lanes) == 8 ? MatrixUnit::XMX_8 : MatrixUnit::XMX_16;
}

DeviceFacts reported_facts(const cl::Device &device) {
    const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    DeviceFacts facts{
        .name = device.getInfo<CL_DEVICE_NAME>(),
        .vendor = device.getInfo<CL_DEVICE_VENDOR>(),
        .driver = device.getInfo<CL_DRIVER_VERSION>(),
        .compute_units = std::max<int>(1, device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>()),
        .max_work_group = device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
        .local_bytes = size_t(device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
        .max_allocation = size_t(device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
        .native_half = contains(extensions, "cl_khr_fp16"),
        .int64 = device.getInfo<CL_DEVICE_PROFILE>() == "FULL_PROFILE" || contains(extensions, "cles_khr_int64"),
        .batch_size_modifier = has_batch_size_modifier(device, extensions),
        .forced_inlining = platform.getInfo<CL_PLATFORM_NAME>() != "rusticl"};
    facts.target = device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU
                       ? GPUTarget::CPU
                       : get_target_from_name(
                             fmt::format("{} {} {}", facts.name, facts.vendor, device.getInfo<CL_DEVICE_VERSION>()));
    // Adreno's drivers report 1 MHz, and the Raspberry Pi's none.
    if (const int mhz = int(device.getInfo<CL_DEVICE_MAX_CLOCK_FREQUENCY>()); mhz >= 100) facts.clock_mhz = mhz;
    facts.lanes_per_unit = lanes_per_unit_of(facts.target);
    if (contains(extensions, "cl_nv_device_attribute_query"))
        facts.compute_capability = device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>() * 10 +
                                   device.getInfo<CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV>();
    if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>()) {
        facts.image_width = device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>();
        facts.image_height = device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>();
        if (contains(extensions, "cl_khr_image2d_from_buffer")) facts.image_pitch = image_pitch_of(device);
    }
    return facts;
}

}  // namespace

Status validate_device(const cl::Device &device) {
    return Status::of([&] {
        require(device() != nullptr, "the OpenCL device is null");
        const auto need = [&](bool has, const std::string &otherwise) {
            require(has, "{} cannot build the kernels: {}", device.getInfo<CL_DEVICE_NAME>(), otherwise);
        };
        need(device.getInfo<CL_DEVICE_COMPILER_AVAILABLE>(), "its driver has no compiler");
        // OpenCL 1.0 lacks the query, which leaves this empty.
        const std::string language = device.getInfo<CL_DEVICE_OPENCL_C_VERSION>();
        need(language >= "OpenCL C 1.2", "they need OpenCL C 1.2, and it has " + device.getInfo<CL_DEVICE_VERSION>());
    });
}

cl::Device find_device(const std::string &index_or_name) {
    const std::vector<cl::Device> devices = list_devices();
    require(!devices.empty(), "no OpenCL device is installed: add your GPU's driver, or PoCL to run on the CPU");
    const std::string wanted = given_or_variable(index_or_name, "ARM_LIKE_DEVICE");
    if (wanted.empty()) return *std::ranges::max_element(devices, {}, merit);

    std::vector<std::string> names;
    for (size_t i = 0; i < devices.size(); ++i) {
        if (wanted == std::to_string(i)) return devices[i];
        names.push_back(fmt::format("{} ({})", i, devices[i].getInfo<CL_DEVICE_NAME>()));
    }
    // One digit is an index that is out of range, although many names hold it.
    if (wanted.size() > 1 || !std::isdigit(static_cast<unsigned char>(wanted[0])))
        for (const cl::Device &device : devices)
            if (contains(lower_case(device.getInfo<CL_DEVICE_NAME>()), lower_case(wanted))) return device;
    throw Error(fmt::format("no device matches \"{}\"; the devices are {}", wanted, fmt::join(names, ", ")));
}

DeviceFacts query_facts(const cl::Device &device, const DeviceOptions &options) {
    validate_device(device).throw_if_error();
    DeviceFacts facts = reported_facts(device);
    const std::string profile = given_or_variable(options.profile, "ARM_LIKE_PROFILE");
    if (!options.portable) {
        const std::string extensions = device.getInfo<CL_DEVICE_EXTENSIONS>();
        facts.matrix_unit = matrix_unit_of(device);
        facts.dot_products =
            contains(extensions, "_integer_dot_product") || contains(extensions, "cl_qcom_dot_product8");
        // Older drivers of phones have sub-groups that cannot shuffle, which is all that kernels want of them.
        facts.sub_groups = contains(extensions, facts.is_mobile() ? "cl_khr_subgroup_shuffle" : "_subgroup");
    } else if (facts.target != GPUTarget::NVIDIA) {
        facts.restriction = "portable";
    }
    if (!options.portable && (profile.empty() || profile_facts(profile).ptx > 0)) add_nvidia_facts(device, facts);
    return with_tensor_cores(profile.empty() ? facts : with_profile(facts, profile), options.tensor_cores);
}

}  // namespace arm_like
