#pragma once

#include <string>

#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// The program for some OpenCL C, by the quickest way: from the program cache, from a compiler process, or from the
/// driver in this one. A failure is thrown with the compiler's log.
cl::Program build_program(const cl::Context &context, const cl::Device &device, const std::string &source);

}  // namespace arm_like
