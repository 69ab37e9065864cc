#pragma once

#include "arm_like/core/CL/DeviceFacts.h"
#include "arm_like/core/CL/OpenCL.h"

namespace arm_like {

/// Adds what NVIDIA's driver can do but does not document: inline PTX, tensor cores, tensor maps, and all of an SM's
/// shared memory. Each is tried with a small kernel, and one that fails is left out.
void add_nvidia_facts(const cl::Device &device, DeviceFacts &facts);

}  // namespace arm_like
