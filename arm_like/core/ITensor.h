#pragma once

#include <cstdint>

#include "arm_like/core/TensorInfo.h"

namespace arm_like {

/// A description with memory behind it.
class ITensor {
public:
    virtual ~ITensor() = default;

    virtual TensorInfo *info() const = 0;
    /// The start of the buffer on the host, or null while it is not mapped.
    virtual uint8_t *buffer() const = 0;

    /// The address of an element. Throws unless the tensor is mapped.
    uint8_t *ptr_to_element(const Coordinates &place) const {
        if (!buffer()) throw Error("the tensor is not mapped: call map() before touching its elements");
        return buffer() + info()->offset_element_in_bytes(place);
    }
};

/// The description of a tensor that may be absent.
inline TensorInfo *info_of(const ITensor *tensor) { return tensor ? tensor->info() : nullptr; }

}  // namespace arm_like
