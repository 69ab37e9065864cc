#pragma once

#include <algorithm>

#include "src/operators/ClOperator.h"

namespace arm_like {

/// An operator that keeps its workspace small by going through `total` rows a chunk at a time.
class ChunkedOperator : public ClOperator {
public:
    ChunkedOperator(int64_t total, int64_t chunk) : _total(total), _chunk(chunk) {}

    void run(ITensorPack &tensors, cl::CommandQueue &queue) override {
        for (const Step &step : steps())
            if (step.stage == Stage::RUN && std::ranges::find(_repeated, step.kernel.get()) == _repeated.end())
                step.kernel->run_op(tensors, step.kernel->window(), queue);
        for (int64_t first = 0; first < _total; first += _chunk) {
            aim_at(first, std::min(_chunk, _total - first));
            for (ICLKernel *kernel : _repeated) {
                kernel->run_op(tensors, kernel->window(), queue);
                after(*kernel, tensors, queue);
            }
        }
    }

protected:
    /// The other kernels of a run, such as those that pack changing weights, come once before the first chunk.
    void repeat_for_each_chunk(std::vector<ICLKernel *> kernels) { _repeated = std::move(kernels); }
    int64_t chunk() const { return _chunk; }

private:
    /// Points the repeated kernels at these rows.
    virtual void aim_at(int64_t first, int64_t count) = 0;
    /// Lets an operator enqueue work that is no kernel of its own.
    virtual void after(const ICLKernel & /*kernel*/, const ITensorPack & /*tensors*/, cl::CommandQueue & /*queue*/) {}

    int64_t _total, _chunk;
    std::vector<ICLKernel *> _repeated;
};

}  // namespace arm_like
