#include "src/core/CL/ProgramBuilder.h"

#include <algorithm>

#include "src/core/Require.h"
#include "src/core/Text.h"

namespace arm_like {
namespace {

constexpr const char *hopper_mark = "//sm_90a ";

void compile(cl::Program &program, const cl::Device &device) {
    // Without -w, some drivers print a count of warnings on the user's terminal.
    const cl_int code = program.build({device}, "-w");
    if (code == CL_BUILD_PROGRAM_FAILURE)
        throw Error("the OpenCL compiler failed:\n" + program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
    check_cl(code, "building a program");
}

std::string binary_of(const cl::Program &program, const cl::Device &device) {
    const auto devices = program.getInfo<CL_PROGRAM_DEVICES>();
    const auto binary = program.getInfo<CL_PROGRAM_BINARIES>().at(std::ranges::find(devices, device) - devices.begin());
    return {binary.begin(), binary.end()};
}

cl::Program from_binary(const cl::Context &context, const cl::Device &device, const std::string &binary) {
    cl_int code = CL_SUCCESS;
    cl::Program program(context, {device}, cl::Program::Binaries{{binary.begin(), binary.end()}}, nullptr, &code);
    check_cl(code, "loading a program binary");
    compile(program, device);
    return program;
}

std::string replace_all(const std::string &text, std::string_view from, std::string_view to) {
    std::string result;
    size_t start = 0;
    for (size_t at = 0; (at = text.find(from, start)) != std::string::npos; start = at + from.size())
        result.append(text, start, at - start).append(to);
    return result.append(text, start);
}

}  // namespace

cl::Program build_program(const cl::Context &context, const cl::Device &device, const std::string &source) {
    cl_int code = CL_SUCCESS;
    cl::Program program(context, source, false, &code);
    check_cl(code, "creating a program");
    compile(program, device);
    if (!contains(source, hopper_mark) || !contains(device.getInfo<CL_DEVICE_VENDOR>(), "NVIDIA")) return program;

    const std::string ptx = binary_of(program, device);
    if (!contains(ptx, hopper_mark)) return program;
    return from_binary(context, device,
                       replace_all(replace_all(ptx, hopper_mark, ""), "target sm_90", "target sm_90a"));
}

}  // namespace arm_like
