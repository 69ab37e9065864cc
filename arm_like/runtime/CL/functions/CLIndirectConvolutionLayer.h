#pragma once

#include "arm_like/runtime/CL/functions/CLConvolutionFunction.h"

namespace arm_like {

/// Convolution that finds its input through a table of offsets, which prepare() fills.
class CLIndirectConvolutionLayer
    : public CLPlainConvolutionOf<CLIndirectConvolutionLayer, ConvolutionMethod::INDIRECT> {
public:
    using CLPlainConvolutionOf::CLPlainConvolutionOf;
};

}  // namespace arm_like
