#include "arm_like/core/Window.h"

#include <climits>

#include "src/core/Arithmetic.h"

namespace arm_like {

void Window::set_dimension_step(size_t dimension, int step) {
    set(dimension, {(*this)[dimension].start(), (*this)[dimension].end(), step});
}

void Window::use_tensor_dimensions(const TensorShape &shape, size_t first_dimension) {
    for (size_t d = first_dimension; d < MAX_DIMS; ++d) {
        require(shape[d] <= INT_MAX, "dimension {} has {} elements; the limit is {}", d, shape[d], INT_MAX);
        set(d, {0, static_cast<int>(shape[d])});
    }
}

size_t Window::num_iterations(size_t dimension) const {
    const Dimension &range = (*this)[dimension];
    return range.step() > 0 && range.end() > range.start() ? ceil_div(range.end() - range.start(), range.step()) : 0;
}

size_t Window::num_iterations_total() const {
    size_t total = 1;
    for (size_t d = 0; d < MAX_DIMS; ++d) total *= num_iterations(d);
    return total;
}

Window Window::split_window(size_t dimension, size_t id, size_t total) const {
    require(id < total, "there is no part {} of {}", id, total);
    const Dimension &range = (*this)[dimension];
    const auto boundary = [&](size_t part) {
        const int64_t steps = num_iterations(dimension) * part / total;
        return static_cast<int>(std::min<int64_t>(range.start() + steps * range.step(), range.end()));
    };
    Window part = *this;
    part.set(dimension, {boundary(id), boundary(id + 1), range.step()});
    return part;
}

void Window::validate() const {
    for (size_t d = 0; d < MAX_DIMS; ++d) {
        const Dimension &range = _dimensions[d];
        require(range.start() <= range.end() && range.step() > 0, "window dimension {} runs from {} to {} by {}", d,
                range.start(), range.end(), range.step());
    }
}

void Window::validate_within(const Window &whole) const {
    validate();
    for (size_t d = 0; d < MAX_DIMS; ++d) {
        const Dimension &part = _dimensions[d], &all = whole[d];
        require(part.start() >= all.start() && part.end() <= all.end() && part.step() == all.step(),
                "window dimension {} ({} to {} by {}) is not part of the kernel's ({} to {} by {})", d, part.start(),
                part.end(), part.step(), all.start(), all.end(), all.step());
    }
}

}  // namespace arm_like
