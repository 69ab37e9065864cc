#pragma once

#include "arm_like/runtime/CL/CLTensor.h"
#include "src/runtime/WorkspacePool.h"

namespace arm_like::graph {

/// The buffers of a network's virtual tensors. They are a pool's, which makes each as large as any network needs.
class Arenas {
public:
    Arenas(std::shared_ptr<WorkspacePool> pool, const std::vector<size_t> &sizes) : _pool(std::move(pool)) {
        const std::scoped_lock turn(_pool->network_mutex);
        _pool->arenas.resize(std::max(_pool->arenas.size(), sizes.size()));
        for (size_t i = 0; i < sizes.size(); ++i) _arenas.emplace_back(_pool->arenas[i], sizes[i]).provide();
    }

    CLTensor &operator[](size_t i) { return _arenas[i]; }
    /// Keeps the buffers for the caller, so that no other thread's network comes between the layers of this one.
    std::unique_lock<std::mutex> borrow(CLScheduler &scheduler) {
        std::unique_lock turn(_pool->network_mutex);
        const CLScheduler::Scope scope(scheduler);
        for (Arena &arena : _arenas) arena.provide();
        return turn;
    }

private:
    class Arena final : public CLTensor {
    public:
        Arena(WorkspaceBlob &blob, size_t bytes) : _blob(blob), _bytes(bytes) {
            allocator()->init(TensorInfo::vector(bytes, DataType::U8));
        }

        const cl::Buffer &cl_buffer() const override { return _blob.buffer; }
        uint64_t memory_stamp() const override { return _blob.stamp; }
        void provide() {
            if (_blob.allocated >= _bytes) return;
            _blob.release();
            _blob = {_bytes, _bytes, CLTensor(*info()).cl_buffer(), new_memory_stamp()};
        }

    private:
        WorkspaceBlob &_blob;
        size_t _bytes;
    };

    std::shared_ptr<WorkspacePool> _pool;
    std::deque<Arena> _arenas;
};

}  // namespace arm_like::graph
