#pragma once

#include <initializer_list>

#include "arm_like/core/CL/CLBuildOptions.h"
#include "arm_like/function_info/ActivationLayerInfo.h"
#include "src/core/Geometry.h"
#include "src/kernels/layers/Expression.h"

/// The constants that the shared OpenCL C headers expect.
namespace arm_like {

/// For element.h: ELEMENT, ELEMENT_BYTES, `offset_t` and the unsigned `index_t`. Those two have 64 bits only if
/// one of the spans, in elements, needs them.
void define_elements(CLBuildOptions &options, DataType type, std::initializer_list<int64_t> spans);

/// For output.h: OUTPUT, DST_BYTES and STORES_SUMS.
void define_output(CLBuildOptions &options, DataType type);

/// For activation.h.
void define_activation(CLBuildOptions &options, const ActivationLayerInfo &activation,
                       const std::string &name = "ACTIVATION");

/// The sources of an epilogue.
enum EpilogueSource { EPILOGUE_SUM, EPILOGUE_RESIDUAL, EPILOGUE_ALPHA, EPILOGUE_BETA };

/// For tile/epilogue.h.
void define_epilogue(CLBuildOptions &options, const Expression &epilogue, bool has_residual = false,
                     bool blended = false);

/// NAME_X, NAME_Y and NAME_Z.
void define_xyz(CLBuildOptions &options, const std::string &name, const Xyz &values);

/// NAME_X, _Y, _Z, _C and _N.
void define_axes(CLBuildOptions &options, const std::string &name, const Axes &values);

/// The sizes NAME_X to NAME_N, and the strides NAME_STEP_X to NAME_STEP_N.
void define_volume(CLBuildOptions &options, const std::string &name, const Volume &volume);

/// KERNEL_, STRIDE_, DILATION_ and PAD_ (at the start) for X, Y and Z.
void define_geometry(CLBuildOptions &options, const Geometry &geometry);

}  // namespace arm_like
