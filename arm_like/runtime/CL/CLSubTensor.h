#pragma once

#include "arm_like/core/CL/ICLTensor.h"
#include "arm_like/runtime/CL/CLScheduler.h"

namespace arm_like {

/// A view of another tensor's memory. The parent must outlive it, and may be allocated later.
class CLSubTensor : public ICLTensor {
public:
    /// The box of this shape that starts at `origin`, which may be any element.
    CLSubTensor(ICLTensor *parent, const TensorShape &shape, const Coordinates &origin)
        : CLSubTensor(parent, described(parent).sub_tensor(shape, origin)) {}
    /// The parent's buffer under another description, such as a reshaped or transposed one.
    CLSubTensor(ICLTensor *parent, const TensorInfo &view) : _parent(parent), _info(view) {
        if (view.total_size() > described(parent).total_size()) throw Error("the view is larger than its parent");
    }

    ICLTensor *parent() { return _parent; }
    TensorInfo *info() const override { return &_info; }
    const cl::Buffer &cl_buffer() const override { return _parent->cl_buffer(); }
    uint8_t *buffer() const override { return _parent->buffer(); }
    uint64_t memory_stamp() const override { return _parent->memory_stamp(); }

    void map(cl::CommandQueue &queue, bool blocking = true) override { _parent->map(queue, blocking); }
    void unmap(cl::CommandQueue &queue) override { _parent->unmap(queue); }
    /// @name In the current scheduler's queue. They map and unmap the whole parent.
    /// @{
    void map(bool blocking = true) { map(CLScheduler::get().queue(), blocking); }
    void unmap() { unmap(CLScheduler::get().queue()); }
    /// @}

private:
    static const TensorInfo &described(const ICLTensor *parent) {
        if (!parent || parent->info()->total_size() == 0) throw Error("a sub-tensor needs a parent with a description");
        return *parent->info();
    }

    ICLTensor *_parent;
    mutable TensorInfo _info;
};

}  // namespace arm_like
