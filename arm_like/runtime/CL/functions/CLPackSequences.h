#pragma once

#include "arm_like/runtime/CL/functions/CLSequenceFunction.h"

namespace arm_like {

/// Copies padded sequences of floats into SequenceLayout::PACKED, on the device.
class CLPackSequences : public CLLayer<CLPackSequences, CLSequenceFunction> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `layout` is that of `padded`. If `packed` is still empty, it gets as many rows as `lengths` add up to.
    void configure(const ICLTensor *padded, ICLTensor *packed, SequenceLayout layout, const std::vector<int> &lengths);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const ITensorInfo *padded, const ITensorInfo *packed, SequenceLayout layout,
                           const std::vector<int> &lengths);
};

/// The reverse, with zeros past the end of each sequence.
class CLUnpackSequences : public CLLayer<CLUnpackSequences, CLSequenceFunction> {
public:
    using CLLayer::CLLayer;
    using CLLayer::configure;

    /// `layout` is that of `padded`. If that is still empty, it gets as many steps as the longest sequence has.
    void configure(const ICLTensor *packed, ICLTensor *padded, SequenceLayout layout, const std::vector<int> &lengths);
    /// Says why `configure` would refuse these arguments, if it would.
    static Status validate(const ITensorInfo *packed, const ITensorInfo *padded, SequenceLayout layout,
                           const std::vector<int> &lengths);
};

}  // namespace arm_like
