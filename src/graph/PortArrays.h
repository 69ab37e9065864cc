#pragma once

#include <deque>

#include "arm_like/graph/DeviceArray.h"
#include "arm_like/graph/TensorDescriptor.h"

namespace arm_like::graph {

/// The buffers that have lately served as one input or output of a Runner, whatever its shape was.
class PortArrays {
public:
    /// Makes new buffers at least as large as this port.
    void reserve(const TensorDescriptor &port) { _capacity = std::max(_capacity, port.info().total_size()); }
    /// An array that nobody else holds. Work that still uses it is ahead in the scheduler's queue.
    DeviceArray unused(const TensorDescriptor &port, CLScheduler &scheduler);
    /// Such an array with these elements. With a `courier`, which has another queue, a large one does not wait for the
    /// runs before it. Every upload must then go that way, and be followed by mark_read().
    DeviceArray upload(const TensorDescriptor &port, const Array &elements, CLScheduler &scheduler,
                       CLScheduler *courier);
    /// Says that all the work that reads the last upload is in the queue.
    void mark_read(CLScheduler &scheduler);

private:
    struct Slot {
        std::shared_ptr<const cl::Buffer> buffer;
        size_t bytes;
        cl::Event read;  ///< Null if nothing has been enqueued on it, or the courier never fills it
    };

    Slot &free_slot(const TensorDescriptor &port, CLScheduler &scheduler);

    std::deque<Slot> _slots;  ///< The one that was uploaded to longest ago comes first
    size_t _capacity = 0;
    bool _awaits_mark = false;
};

}  // namespace arm_like::graph
