#pragma once

#include "arm_like/core/ITensor.h"
#include "arm_like/core/Window.h"

namespace arm_like {

/// A pointer into a mapped tensor that follows execute_window_loop. This clears a tensor of floats:
///
///     const Window window(tensor.info()->tensor_shape());
///     Iterator it(&tensor, window);
///     execute_window_loop(window, [&](const Coordinates &) { *reinterpret_cast<float *>(it.ptr()) = 0; }, it);
class Iterator {
public:
    Iterator() = default;
    /// Starts at the first point of the window. Throws unless the tensor is mapped.
    Iterator(const ITensor *tensor, const Window &window) : _buffer(tensor->buffer()) {
        Coordinates start;
        for (size_t d = 0; d < MAX_DIMS; ++d) {
            start.set(d, window[d].start());
            _steps[d] = tensor->info()->strides_in_bytes()[d] * window[d].step();
        }
        _starts.fill(tensor->ptr_to_element(start) - _buffer);
    }

    /// The present element.
    uint8_t *ptr() const { return _buffer + offset(); }
    /// The bytes from the start of the buffer.
    size_t offset() const { return _starts[0]; }
    /// Takes one step along `dimension` and returns to the start of the faster ones.
    void increment(size_t dimension) {
        const size_t next = _starts.at(dimension) + _steps[dimension];
        std::fill_n(_starts.begin(), dimension + 1, next);
    }

private:
    uint8_t *_buffer = nullptr;
    std::array<size_t, MAX_DIMS> _steps{}, _starts{};
};

/// Calls `visit(coordinates)` for every point of the window, fastest dimension first, with the iterators at that point.
template <typename Visit, typename... Iterators>
void execute_window_loop(const Window &window, Visit &&visit, Iterators &&...iterators) {
    window.validate();
    if (window.num_iterations_total() == 0) return;
    Coordinates place;
    for (size_t d = 0; d < MAX_DIMS; ++d) place.set(d, window[d].start());
    for (;;) {
        visit(std::as_const(place));
        size_t d = 0;
        while ((place[d] += window[d].step()) >= window[d].end()) {
            place[d] = window[d].start();
            if (++d == MAX_DIMS) return;
        }
        (iterators.increment(d), ...);
    }
}

}  // namespace arm_like
