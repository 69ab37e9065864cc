#pragma once

#include "arm_like/core/CL/DeviceFacts.h"
#include "src/core/Geometry.h"

namespace arm_like {

/// The neighbouring channels that a work-item moves in one access.
struct ChannelRun {
    /// For `channels` of them in each of two tensors, where all accesses of `aligned` channels would be aligned. A
    /// mobile GPU takes a whole cell even so, if there is one; see run_start in element.h.
    ChannelRun(const Volume &a, const Volume &b, int64_t channels, int64_t aligned, const DeviceFacts &facts) {
        const int64_t cell = 16 / a.element_bytes();
        unaligned =
            facts.is_mobile() && a.stride.channel == 1 && b.stride.channel == 1 && aligned < cell && channels >= cell;
        length = unaligned ? cell : aligned;
    }

    int64_t length;
    bool unaligned;  ///< For UNALIGNED_RUNS
};

}  // namespace arm_like
