#include "arm_like/core/Half.h"

#include "arm_like/core/CL/OpenCL.h"

#include <CL/cl_half.h>

namespace arm_like {

half::half(float value) : _bits(cl_half_from_float(value, CL_HALF_RTE)) {}

half half::nearest(double value) {
    half result;
    result._bits = cl_half_from_double(value, CL_HALF_RTE);
    return result;
}

half::operator float() const { return cl_half_to_float(_bits); }

}  // namespace arm_like
