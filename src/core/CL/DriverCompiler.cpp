#include "src/core/CL/DriverCompiler.h"

#include <algorithm>
#include <regex>

#include "arm_like/core/CL/DeviceFacts.h"
#include "src/core/Require.h"
#include "src/core/Text.h"

namespace arm_like {
namespace {

constexpr const char *hopper_mark = "//sm_90a ";
constexpr std::string_view register_limit = "#define MAX_REGISTERS ";

void finish_program(cl::Program &program, const cl::Device &device) {
    const cl_int code = program.build({device});
    if (code == CL_BUILD_PROGRAM_FAILURE)
        throw Error("the OpenCL compiler failed:\n" + program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
    check_cl(code, "building a program");
    // Mali's driver compiles only now. That should happen on this thread, and before the binary is saved.
    std::vector<cl::Kernel> kernels;
    check_cl(program.createKernels(&kernels), "creating a program's kernels");
}

std::string replace_all(const std::string &text, std::string_view from, std::string_view to) {
    std::string result;
    size_t start = 0;
    for (size_t at = 0; (at = text.find(from, start)) != std::string::npos; start = at + from.size())
        result.append(text, start, at - start).append(to);
    return result.append(text, start);
}

}  // namespace

bool is_nvidia(const cl::Device &device) { return contains(device.getInfo<CL_DEVICE_VENDOR>(), "NVIDIA"); }

cl::Program compile_source(const cl::Context &context, const cl::Device &device, const std::string &source) {
    if (source.starts_with(".version ")) return load_binary(context, device, source);
    cl_int code = CL_SUCCESS;
    cl::Program program(context, source, false, &code);
    check_cl(code, "creating a program");
    finish_program(program, device);
    if (!is_nvidia(device)) return program;
    const size_t cap = source.find(register_limit);
    if (cap == std::string::npos && !contains(source, hopper_mark)) return program;

    std::string ptx = binary_of(program, device);
    require(!ptx.empty(), "the driver gave no PTX to reload");
    if (cap != std::string::npos) {
        const int limit = std::stoi(source.substr(cap + register_limit.size(), 8));
        ptx = std::regex_replace(ptx, std::regex(R"(\.entry [^)]*\))"), fmt::format("$&\n.maxnreg {}", limit));
    } else if (!contains(ptx, hopper_mark)) {
        return program;
    }
    if (contains(ptx, hopper_mark))
        ptx = replace_all(replace_all(ptx, hopper_mark, ""), "target sm_90", "target sm_90a");
    return load_binary(context, device, ptx);
}

cl::Program load_binary(const cl::Context &context, const cl::Device &device, const std::string &binary) {
    cl_int code = CL_SUCCESS;
    cl::Program program(context, {device}, cl::Program::Binaries{{binary.begin(), binary.end()}}, nullptr, &code);
    check_cl(code, "loading a program binary");
    finish_program(program, device);
    return program;
}

std::string binary_of(const cl::Program &program, const cl::Device &device) {
    const auto devices = program.getInfo<CL_PROGRAM_DEVICES>();
    const size_t index = std::ranges::find(devices, device) - devices.begin();
    cl::Program::Binaries binaries;
    if (program.getInfo(CL_PROGRAM_BINARIES, &binaries) != CL_SUCCESS || index >= binaries.size()) return {};
    return {binaries[index].begin(), binaries[index].end()};
}

}  // namespace arm_like
