#pragma once

#include "arm_like/runtime/CL/functions/CLConvolutionFunction.h"

namespace arm_like {

/// Convolution that reads its input where it lies: into a halo tile, or straight into registers.
class CLDirectConvolutionLayer : public CLPlainConvolutionOf<CLDirectConvolutionLayer, ConvolutionMethod::DIRECT> {
public:
    using CLPlainConvolutionOf::CLPlainConvolutionOf;
};

}  // namespace arm_like
