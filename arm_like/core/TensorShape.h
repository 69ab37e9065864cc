#pragma once

#include "arm_like/core/Dimensions.h"

namespace arm_like {

/// A tensor's sizes, fastest dimension first, which is the reverse of NumPy's and PyTorch's *reading order*: their [N,
/// H, W, C] is TensorShape(C, W, H, N). Trailing ones do not count as dimensions.
class TensorShape : public Dimensions<size_t, 1> {
public:
    template <std::convertible_to<size_t>... Sizes>
    TensorShape(Sizes... sizes) : Dimensions(sizes...) {
        drop_trailing_ones();
    }

    /// Sets one size, which may add dimensions. Trailing ones then stop counting, unless the caller keeps them.
    TensorShape &set(size_t dimension, size_t size, bool drops_trailing_ones = true);

    /// The number of elements; zero for a shape with no dimensions. Throws rather than wrap around.
    size_t total_size() const { return _count == 0 ? 0 : total_size_upper(0); }
    /// The product of the sizes from `dimension` on.
    size_t total_size_upper(size_t dimension) const { return product(dimension, MAX_DIMS); }
    /// The product of the sizes before `dimension`.
    size_t total_size_lower(size_t dimension) const { return product(0, dimension); }

private:
    size_t product(size_t first, size_t last) const;
    void drop_trailing_ones();
};

}  // namespace arm_like
