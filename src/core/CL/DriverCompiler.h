#pragma once

#include <string>

#include "arm_like/core/CL/OpenCL.h"

/// The driver's compiler, in this process. A failure is thrown with the compiler's log.
namespace arm_like {

bool is_nvidia(const cl::Device &device);

/// NVIDIA's driver compiles for sm_90, which lacks wgmma, but its program binary is PTX text that it will load again.
/// So inline PTX may hide a line behind `//sm_90a `: where the binary holds any, they are uncovered and the program
/// is reloaded for sm_90a. A source that defines MAX_REGISTERS is reloaded too, with that limit on each kernel.
///
/// A source that is PTX already, as a megakernel is, goes straight to its assembler.
cl::Program compile_source(const cl::Context &context, const cl::Device &device, const std::string &source);
cl::Program load_binary(const cl::Context &context, const cl::Device &device, const std::string &binary);

/// What load_binary takes; empty if the driver has none to give.
std::string binary_of(const cl::Program &program, const cl::Device &device);

}  // namespace arm_like
