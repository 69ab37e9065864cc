#pragma once

#include <atomic>
#include <cstdint>

#include "arm_like/core/TensorInfo.h"

namespace arm_like {

/// A number greater than any that this function has returned before.
uint64_t new_memory_stamp();

/// A description with memory behind it.
class ITensor {
public:
    virtual ~ITensor() = default;

    /// The description, which `configure` fills in if it is empty.
    virtual TensorInfo *info() const = 0;
    /// The start of the buffer on the host, or null while it is not mapped.
    virtual uint8_t *buffer() const = 0;
    /// Identifies the tensor's present memory: it is what new_memory_stamp() returned when the tensor got it. While it
    /// stays the same, a function need not check the tensor or pass it to the driver again. A buffer's handle would not
    /// do, since a new buffer may get that of a released one. By default the memory counts as new on every run.
    virtual uint64_t memory_stamp() const { return new_memory_stamp(); }

    /// The address of an element. Throws unless the tensor is mapped.
    uint8_t *ptr_to_element(const Coordinates &place) const {
        if (!buffer()) throw Error("the tensor is not mapped: call map() before touching its elements");
        return buffer() + info()->offset_element_in_bytes(place);
    }

    /// False once a function has packed the tensor, which its owner may then free unless another function reads it.
    bool is_used() const { return _used.value; }
    void mark_as_unused() const { _used.value = false; }
    void mark_as_used() const { _used.value = true; }

private:
    /// Threads may pack the same weights, and tensors may be copied or moved.
    struct Flag {
        Flag() = default;
        Flag(const Flag &other) noexcept : value(other.value.load()) {}
        Flag &operator=(const Flag &other) noexcept {
            if (this != &other) value = other.value.load();
            return *this;
        }

        std::atomic<bool> value = true;
    };

    mutable Flag _used;
};

/// The description of a tensor that may be absent.
inline TensorInfo *info_of(const ITensor *tensor) { return tensor ? tensor->info() : nullptr; }

}  // namespace arm_like
