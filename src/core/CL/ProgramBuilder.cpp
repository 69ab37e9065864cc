#include "src/core/CL/ProgramBuilder.h"

#include <algorithm>
#include <atomic>

#include "src/core/CL/CacheEntry.h"
#include "src/core/Require.h"
#include "src/core/Text.h"

namespace arm_like {
namespace {

constexpr const char *hopper_mark = "//sm_90a ";
/// Without -w, some drivers print a count of warnings on the user's terminal.
constexpr const char *compiler_flags = "-w";

std::atomic<size_t> programs_compiled = 0;

void compile(cl::Program &program, const cl::Device &device) {
    const cl_int code = program.build({device}, compiler_flags);
    if (code == CL_BUILD_PROGRAM_FAILURE)
        throw Error("the OpenCL compiler failed:\n" + program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device));
    check_cl(code, "building a program");
    // Mali's driver compiles only now. That should happen on this thread, and before the binary is saved.
    std::vector<cl::Kernel> kernels;
    check_cl(program.createKernels(&kernels), "creating a program's kernels");
}

/// Empty if the driver has none to give.
std::string binary_of(const cl::Program &program, const cl::Device &device) {
    const auto devices = program.getInfo<CL_PROGRAM_DEVICES>();
    const size_t index = std::ranges::find(devices, device) - devices.begin();
    cl::Program::Binaries binaries;
    if (program.getInfo(CL_PROGRAM_BINARIES, &binaries) != CL_SUCCESS || index >= binaries.size()) return {};
    return {binaries[index].begin(), binaries[index].end()};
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

cl::Program from_source(const cl::Context &context, const cl::Device &device, const std::string &source) {
    ++programs_compiled;
    cl_int code = CL_SUCCESS;
    cl::Program program(context, source, false, &code);
    check_cl(code, "creating a program");
    compile(program, device);
    return program;
}

}  // namespace

size_t num_programs_compiled() { return programs_compiled; }

cl::Program build_program(const cl::Context &context, const cl::Device &device, const std::string &source) {
    const CacheEntry entry(device, fmt::format("build {}\n{}", compiler_flags, source));
    cl::Program program;
    if (const auto saved = entry.load(); saved && Status::of([&] { program = from_binary(context, device, *saved); }))
        return program;

    program = from_source(context, device, source);
    const bool nvidia = contains(device.getInfo<CL_DEVICE_VENDOR>(), "NVIDIA");
    if (!nvidia && !entry.is_writable()) return program;  // Asking PoCL for a binary makes it compile again.

    std::string binary = binary_of(program, device);
    if (nvidia && contains(source, hopper_mark)) require(!binary.empty(), "the driver gave no PTX to reload");
    if (nvidia && contains(binary, hopper_mark)) {
        binary = replace_all(replace_all(binary, hopper_mark, ""), "target sm_90", "target sm_90a");
        program = from_binary(context, device, binary);
    }
    if (!binary.empty()) entry.store(binary);
    return program;
}

}  // namespace arm_like
