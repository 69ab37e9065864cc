#pragma once

#include <span>

#include "arm_like/core/CL/CLLaunch.h"
#include "arm_like/core/CL/DeviceFacts.h"
#include "src/core/CL/PtxKernel.h"

namespace arm_like {

/// Several launches as one kernel, on NVIDIA's GPUs, where a launch takes the host longer than a small layer takes the
/// device. It is linked from the PTX of the launches' own kernels.
///
/// Each launch is cut into *jobs*, at most one for each core, of a few work-groups that run side by side. The chain's
/// own work-groups draw the jobs from a counter, in order, and start one when those of all earlier launches have ended.
/// So each waits only for jobs that have begun, however little of the device it gets.
///
///     launch     0 0 0 0 1 1 2 2 2 2      Four cores take jobs 0 to 3, and then 4 to 7.
///     job        0 1 2 3 4 5 6 7 8 9      Job 6 starts when the count of ended jobs is 6.
class Chain {
public:
    /// The work-items of a chain's work-groups, which leave each 168 or 128 registers.
    static constexpr size_t usual_group = 384, largest_group = 512;
    /// The first argument holds the counters: so many zeros, which each run leaves as it found them.
    static constexpr size_t counter_bytes = 256;

    /// A launch with its kernel, and how its work-groups share the chain's.
    struct Link {
        /// Throws an Error that says why, if the launch is better on its own.
        Link(const CLLaunch &given_launch, const PtxKernel &given_kernel, const DeviceFacts &facts);

        const CLLaunch *launch;
        const PtxKernel *kernel;
        size_t groups, jobs, side_by_side;
        size_t warps, local_bytes;  ///< Of one of its work-groups
        size_t chain_group;         ///< The least that a work-group of its chain can be
    };

    /// Appends a link, unless that would leave it or another too few registers.
    bool add(const Link &link);
    std::span<const Link> links() const { return _links; }

    /// The kernel is called "chain". Its later arguments are the launches' distinct buffers, as note_buffers lists
    /// them. Their other arguments become constants.
    std::string program() const;
    /// What to launch it with.
    size_t group_size() const;
    size_t groups(const DeviceFacts &facts) const;

private:
    std::string job_loop(const Link &link, size_t first_job, std::vector<cl_mem> &buffers) const;

    std::vector<Link> _links;
};

/// Adds a launch's buffers to a list of distinct ones, and gives the place there of each argument; -1 for the others.
std::vector<int> note_buffers(const CLLaunch &launch, std::vector<cl_mem> &buffers);

}  // namespace arm_like
