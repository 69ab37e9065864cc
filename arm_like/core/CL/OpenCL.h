#pragma once

#ifndef CL_HPP_TARGET_OPENCL_VERSION
#define CL_HPP_TARGET_OPENCL_VERSION 120
#endif
#ifndef CL_HPP_MINIMUM_OPENCL_VERSION
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#endif
#include <CL/opencl.hpp>

#include <string_view>

namespace arm_like {

/// Whether any OpenCL device is installed.
bool opencl_is_available();

/// Throws an Error that names `action` and the code, unless the code is CL_SUCCESS.
void check_cl(cl_int code, std::string_view action);

}  // namespace arm_like
