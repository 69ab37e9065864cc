#pragma once

#include <deque>
#include <functional>

#include "arm_like/core/ITensorPack.h"
#include "arm_like/runtime/CL/CLTensor.h"

namespace arm_like {

/// Tensors that the tuner runs on in place of the caller's, on the current scheduler.
///
/// Each role has a buffer to itself, so a layer that works in place gives the same output however often it runs.
/// Float and quantised sources are random, since the caller's may still be zeros, which every kernel gets right. Other
/// sources, such as offset tables, are copies.
class StandIns {
public:
    /// With `fast_math`, F32 outputs may differ as much as F16 ones.
    StandIns(const ITensorPack &originals, bool fast_math);

    ITensorPack &pack() { return _pack; }
    /// Poisons the outputs and calls `run`. The first call records what it wrote; later ones throw if that differs by
    /// more than rounding, between the elements too.
    void check(const std::function<void()> &run);

private:
    struct Output {
        const CLTensor *tensor;
        std::vector<uint8_t> expected;
        double tolerance = 0;
    };

    std::deque<CLTensor> _tensors;
    ITensorPack _pack;
    std::vector<Output> _outputs;
    bool _fast_math;
};

}  // namespace arm_like
