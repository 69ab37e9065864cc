#pragma once

#include <string>

#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// Compiles OpenCL C, unless the program cache has the result. A failure is thrown with the compiler's log.
///
/// NVIDIA's driver compiles for sm_90, which lacks wgmma, but its program binary is PTX text that it will load again.
/// So inline PTX may hide a line behind `//sm_90a `: where the binary holds any, they are uncovered and the program
/// is reloaded for sm_90a.
cl::Program build_program(const cl::Context &context, const cl::Device &device, const std::string &source);

}  // namespace arm_like
