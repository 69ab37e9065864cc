#pragma once

#include "arm_like/core/CL/CLLaunch.h"
#include "arm_like/core/CL/DeviceFacts.h"
#include "src/core/CL/PtxKernel.h"

namespace arm_like {

/// The work-items of a megakernel's work-groups: either many, or fewer with more registers each.
inline constexpr size_t wide_group = 512, narrow_group = 384;

/// One launch as a part of a Megakernel. Its work-groups are dealt out to *jobs*, at most one for each core.
struct Link {
    /// A work-group of the megakernel runs those of a job `seats` at a time, in so many turns.
    struct Seating {
        size_t seats, turns;
    };

    /// Throws an Error that says why, if the launch is better on its own.
    Link(const CLLaunch &given_launch, const PtxKernel &given_kernel, const DeviceFacts &facts);

    /// In a megakernel whose work-groups have this size. There are no seats if it does not belong in one.
    Seating seating(size_t outer_group) const;
    /// Whether the two differ only in their arguments.
    bool has_code_of(const Link &other) const;
    /// Some of the bytes of an argument, at most eight.
    uint64_t argument_bits(size_t argument, size_t offset, size_t bytes) const;

    const CLLaunch *launch;
    const PtxKernel *kernel;
    size_t cores, groups, jobs;
    size_t warps, local_bytes;  ///< Of one of its work-groups

private:
    size_t _most_seats;  ///< What a core's local memory and barriers allow
};

/// Adds a launch's buffers to a list of distinct ones, and gives the place there of each argument; -1 for the others.
std::vector<int> note_buffers(const CLLaunch &launch, std::vector<cl_mem> &buffers);

}  // namespace arm_like
