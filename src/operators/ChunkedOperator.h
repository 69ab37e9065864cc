#pragma once

#include <algorithm>

#include "src/operators/ClOperator.h"

namespace arm_like {

/// An operator that keeps its workspace small by going through `total` rows a chunk at a time.
class ChunkedOperator : public ClOperator {
public:
    ChunkedOperator(int64_t total, int64_t chunk) : _total(total), _chunk(chunk) {}

    void run(ITensorPack &tensors, cl::CommandQueue &queue) override {
        enqueue(Stage::REPACK, tensors, queue);
        for (int64_t first = 0; first < _total; first += _chunk) {
            aim_at(first, std::min(_chunk, _total - first));
            for (const auto &[kernel, stage] : steps()) {
                if (stage != Stage::RUN) continue;
                kernel->run_op(tensors, kernel->window(), queue);
                after(*kernel, tensors, queue);
            }
        }
    }
    bool repeat(const cl::CommandQueue & /*queue*/) const override { return false; }

protected:
    int64_t chunk() const { return _chunk; }

private:
    /// Points the kernels at these rows.
    virtual void aim_at(int64_t first, int64_t count) = 0;
    /// Lets an operator enqueue work that is no kernel of its own.
    virtual void after(const ICLKernel & /*kernel*/, const ITensorPack & /*tensors*/, cl::CommandQueue & /*queue*/) {}

    int64_t _total, _chunk;
};

}  // namespace arm_like
