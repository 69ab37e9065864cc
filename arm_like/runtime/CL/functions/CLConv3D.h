#pragma once

#include "arm_like/runtime/CL/functions/CLConvolutionFunction.h"

namespace arm_like {

/// 3D convolution with dilation, groups and activation, by the method predicted to be fastest.
class CLConv3D : public CLConvolutionOf<CLConv3D> {
public:
    using CLConvolutionOf::CLConvolutionOf;
};

}  // namespace arm_like
