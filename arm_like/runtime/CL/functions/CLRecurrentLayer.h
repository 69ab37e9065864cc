#pragma once

#include "arm_like/runtime/CL/functions/CLSequenceFunction.h"

namespace arm_like {

struct RecoveryLog;

/// An LSTM, a GRU or a plain RNN over whole sequences, in F32, F16 or BF16, with PyTorch's weights.
class CLRecurrentLayer : public CLLayer<CLRecurrentLayer, CLSequenceFunction> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `weights` lists the layers from the lowest up, each forward and then, if bidirectional, backward.
    /// `dst` is laid out like `src`, with a width of directions * outputs. Padded steps of `src` are never read, and
    /// those of `dst` become zero. A packed tensor may have more rows than the lengths need; they are left alone.
    void configure(const ICLTensor *src, const std::vector<RecurrentWeights<ICLTensor>> &weights, ICLTensor *dst,
                   const RecurrentInfo &info = {}, const RecurrentStates<ICLTensor> &states = {});

    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const ITensorInfo *src, const std::vector<RecurrentWeights<ITensorInfo>> &weights,
                           const ITensorInfo *dst, const RecurrentInfo &info = {},
                           const RecurrentStates<ITensorInfo> &states = {});

    void run() override;

    /// The fastest kernels need all their work-groups on the device at once, which another program's work can prevent.
    /// Such a launch is then done again in a slower way, with the same results up to rounding. This counts those
    /// launches, and waits for the queue.
    size_t recoveries() const;

private:
    std::shared_ptr<RecoveryLog> _log;
    const ICLTensor *_lengths = nullptr;
};

}  // namespace arm_like
