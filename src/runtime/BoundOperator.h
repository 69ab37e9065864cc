#pragma once

#include <memory>
#include <vector>

#include "arm_like/runtime/MemoryManagerOnDemand.h"
#include "src/operators/ClOperator.h"

namespace arm_like {

/// An operator with a pack that holds the caller's tensors and the operator's workspace.
class BoundOperator {
public:
    /// Allocates nothing yet, so that a shared manager hears of every function's needs first.
    BoundOperator(std::unique_ptr<ClOperator> op, const ITensorPack &tensors, std::shared_ptr<IMemoryManager> manager,
                  const cl::CommandQueue &queue);
    BoundOperator(const BoundOperator &) = delete;
    BoundOperator &operator=(const BoundOperator &) = delete;
    ~BoundOperator();

    /// Waits for the programs, allocates the workspace once, and packs the weights.
    void prepare(cl::CommandQueue &queue);
    void run(cl::CommandQueue &queue);
    const ClOperator &op() const { return *_op; }

private:
    class WorkspaceTensor;

    /// Points the temporary tensors at the manager's buffers, which may have grown, and keeps them for the caller.
    std::unique_lock<std::recursive_mutex> borrow(const cl::CommandQueue &queue);

    std::unique_ptr<ClOperator> _op;
    ITensorPack _pack;
    std::shared_ptr<IMemoryManager> _manager;
    std::vector<std::unique_ptr<WorkspaceTensor>> _kept, _borrowed;
};

}  // namespace arm_like
