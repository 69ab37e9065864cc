#pragma once

#include "arm_like/core/CL/DeviceFacts.h"
#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// The facts with which a few small layers give their known answers: the usual ones, or else those for a plainer build
/// of the kernels. Throws an Error that names the device if neither does. The program cache remembers the verdict.
DeviceFacts checked_facts(const cl::Context &context, const cl::Device &device, const DeviceFacts &usual);

}  // namespace arm_like
