#pragma once

#include "arm_like/runtime/CL/functions/CLSequenceFunction.h"

namespace arm_like {

struct RecoveryLog;

/// An LSTM over whole sequences, in F32 or F16: PyTorch's nn.LSTM, with the options of CLLSTMLayer.
class CLLSTMSequenceLayer : public CLLayer<CLLSTMSequenceLayer, CLSequenceFunction> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `weights` lists the layers from the lowest up, each forward and then, if bidirectional, backward.
    /// `dst` is laid out like `src`, with a width of directions * outputs. Padded steps of `src` are never read, and
    /// those of `dst` become zero. A packed tensor may have more rows than the lengths need; they are left alone.
    void configure(const ICLTensor *src, const std::vector<LSTMWeights<ICLTensor>> &weights, ICLTensor *dst,
                   const LSTMSequenceInfo &info = {}, const LSTMStates<ICLTensor> &states = {});

    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const ITensorInfo *src, const std::vector<LSTMWeights<ITensorInfo>> &weights,
                           const ITensorInfo *dst, const LSTMSequenceInfo &info = {},
                           const LSTMStates<ITensorInfo> &states = {});

    /// How often a launch was done again, slowly, because its work-groups did not get onto the device together.
    /// Waits for the queue.
    size_t recoveries() const;

private:
    std::shared_ptr<RecoveryLog> _log;
};

}  // namespace arm_like
