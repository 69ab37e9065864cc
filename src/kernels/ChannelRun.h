#pragma once

#include "arm_like/core/CL/DeviceFacts.h"
#include "src/core/Geometry.h"

namespace arm_like {

/// The neighbouring channels that a work-item moves in one access.
struct ChannelRun {
    /// Channels that every access finds aligned.
    explicit ChannelRun(int64_t aligned = 1) : length(aligned) {}

    /// For `channels` in each of two tensors, which are aligned only for runs of `aligned`. A mobile GPU moves an
    /// unaligned vector at once, so it takes a whole one if there are channels enough; see run_start in element.h.
    ChannelRun(const Volume &a, const Volume &b, int64_t channels, int64_t aligned, const DeviceFacts &facts)
        : length(aligned) {
        const int64_t vector = 16 / a.element_bytes();
        if (!facts.is_mobile() || a.type != b.type || a.stride.channel != 1 || b.stride.channel != 1 ||
            channels < vector)
            return;
        length = vector;
        vector_alignment = aligned * a.element_bytes();
    }

    bool is_aligned() const { return vector_alignment == 16; }

    int64_t length;
    int64_t vector_alignment = 16;  ///< In bytes; see element.h
};

}  // namespace arm_like
