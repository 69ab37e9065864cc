#pragma once

#include <memory>
#include <vector>

#include "arm_like/runtime/MemoryManagerOnDemand.h"
#include "src/core/CL/Replay.h"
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

    void wait_for_builds();
    /// Waits for the programs, allocates the workspace once, and packs the weights.
    void prepare(cl::CommandQueue &queue);
    /// As CLFunction::share_packed. The next prepare() then packs nothing.
    bool share_packed(const BoundOperator &other);
    /// `stamp` identifies the state of the caller's tensors, as MemoryCheck returns it. While it stays the same, the
    /// launches of the last run are repeated without being worked out again.
    void run(cl::CommandQueue &queue, uint64_t stamp = new_memory_stamp());
    const ClOperator &op() const { return *_op; }

private:
    class WorkspaceTensor;

    /// Points the temporary tensors at the blobs that the manager has for this queue, and says how large they must be.
    void join_pool(const cl::CommandQueue &queue);
    /// Allocates those blobs if need be. No other thread can use them while the caller holds the lock that it returns.
    std::unique_lock<std::mutex> borrow(const cl::CommandQueue &queue);

    std::unique_ptr<ClOperator> _op;
    ITensorPack _pack;
    std::shared_ptr<IMemoryManager> _manager;
    std::shared_ptr<WorkspacePool> _pool;
    std::vector<std::unique_ptr<WorkspaceTensor>> _kept, _borrowed;
    Replay _replay;
    uint64_t _ran_with = 0;    ///< The newest stamp of the last run, with those of the workspace
    bool _unfinished = false;  ///< Whether the last run failed half way
    bool _is_packed = false;   ///< Whether share_packed() has done the work of the next prepare()
};

}  // namespace arm_like
