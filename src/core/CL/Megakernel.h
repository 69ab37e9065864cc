#pragma once

#include <span>

#include "src/core/CL/Link.h"

namespace arm_like {

/// Several launches as one kernel, on NVIDIA's GPUs, where a launch takes the host longer than a small layer takes the
/// device. It is linked from the PTX of the launches' own kernels.
///
/// The megakernel's work-groups draw the links' jobs from a counter, in order, and start one when those of all earlier
/// links have ended. So each waits only for jobs that a running work-group holds, however little of the device it gets.
///
///     link       0 0 0 0 1 1 2 2 2 2      Four cores take jobs 0 to 3, and then 4 to 7.
///     job        0 1 2 3 4 5 6 7 8 9      Job 6 starts when the count of ended jobs is 6.
///
/// Fetching code that runs once can take longer than running it, so links that differ only in their arguments share one
/// *body*.
class Megakernel {
public:
    /// The first argument holds the counters: so many zeros, which each run leaves as it found them.
    static constexpr size_t counter_bytes = 256;

    /// Appends a link, unless the megakernel is full, or no size of work-group suits them all.
    bool add(const Link &link);
    std::span<const Link> links() const { return _links; }

    /// The kernel is called "megakernel". Its later arguments are the launches' distinct buffers, as note_buffers lists
    /// them. Their other arguments become constants.
    std::string program() const;
    /// What to launch it with.
    size_t group_size() const;
    size_t groups() const;

private:
    std::vector<Link> _links;
    size_t _bodies = 0;
};

}  // namespace arm_like
