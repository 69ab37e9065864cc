#pragma once

#include "arm_like/core/CL/DeviceFacts.h"
#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// Runs a few small layers with known answers, and returns `usual` if they are right. Otherwise it gives up abilities
/// until they are: first the matrix unit, then dot products and sub-groups, then everything but the plainest kernels.
/// Throws an Error that names the device if even those are wrong. The program cache remembers each verdict.
DeviceFacts checked_facts(const cl::Context &context, const cl::Device &device, const DeviceFacts &usual);

}  // namespace arm_like
