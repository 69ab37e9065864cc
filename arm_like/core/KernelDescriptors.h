#pragma once

#include <cstdint>

namespace arm_like {

/// The register tile of one work-item of a convolution kernel.
struct DirectConvComputeKernelInfo {
    int32_t m0 = 1;  ///< Output pixels: 1 to 8
    int32_t n0 = 1;  ///< Filters: 1 to 16
    int32_t k0 = 1;  ///< Channels read at a time: 1 to 16
    bool export_weights_to_cl_image = false;
};

}  // namespace arm_like
