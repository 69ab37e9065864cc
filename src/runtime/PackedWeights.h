#pragma once

#include <deque>

#include "src/core/CL/WriteWatch.h"
#include "src/operators/ClOperator.h"

namespace arm_like {

/// Watches the tensors that an operator reads only when it is prepared, to tell when it must be prepared again.
class PackedWeights {
public:
    PackedWeights(const ClOperator &op, const ITensorPack &tensors) {
        for (const ITensorPack::PackElement &element : tensors)
            if (op.packs(element.id))
                _tensors.emplace_back(static_cast<const ICLTensor &>(*element.ctensor)).tensor->mark_as_unused();
    }

    /// Whether one has been written or has new memory. One that was freed keeps the values that were packed.
    bool have_changed() const {
        return std::ranges::any_of(_tensors, [](const Watched &watched) {
            return !watched.is_freed() && (watched.writes.was_written() || watched.has_moved());
        });
    }
    bool any_is_freed() const { return std::ranges::any_of(_tensors, &Watched::is_freed); }
    bool contains(const ITensor *tensor) const {
        return std::ranges::any_of(_tensors, [&](const Watched &watched) { return watched.tensor == tensor; });
    }

private:
    struct Watched {
        explicit Watched(const ICLTensor &weights)
            : tensor(&weights),
              handle(weights.cl_buffer()()),
              stamp(weights.memory_stamp()),
              has_stamps(stamp == weights.memory_stamp()),
              writes({weights.cl_buffer(), *weights.info()}) {}

        bool is_freed() const { return !tensor->cl_buffer()(); }
        bool has_moved() const {
            return has_stamps ? tensor->memory_stamp() != stamp : tensor->cl_buffer()() != handle;
        }

        const ICLTensor *tensor;
        cl_mem handle;
        uint64_t stamp;
        bool has_stamps;  ///< A user's own class of tensor may give a new one each time
        WriteWatch writes;
    };

    std::deque<Watched> _tensors;
};

}  // namespace arm_like
