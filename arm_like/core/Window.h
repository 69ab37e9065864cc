#pragma once

#include <array>

#include "arm_like/core/TensorShape.h"

namespace arm_like {

/// A box of coordinates to visit: a half-open range and a step for each dimension.
class Window {
public:
    static constexpr size_t DimX = 0, DimY = 1, DimZ = 2, DimW = 3, DimV = 4;

    /// From `start` to before `end`, by `step`.
    class Dimension {
    public:
        constexpr Dimension(int start = 0, int end = 1, int step = 1) : _start(start), _end(end), _step(step) {}
        constexpr int start() const { return _start; }
        constexpr int end() const { return _end; }
        constexpr int step() const { return _step; }
        bool operator==(const Dimension &) const = default;

    private:
        int _start, _end, _step;
    };

    Window() = default;
    /// Every element of a tensor of this shape.
    explicit Window(const TensorShape &shape) { use_tensor_dimensions(shape); }

    const Dimension &operator[](size_t dimension) const { return _dimensions.at(dimension); }
    const Dimension &x() const { return _dimensions[DimX]; }
    const Dimension &y() const { return _dimensions[DimY]; }
    const Dimension &z() const { return _dimensions[DimZ]; }

    void set(size_t dimension, const Dimension &range) { _dimensions.at(dimension) = range; }
    void set_dimension_step(size_t dimension, int step);
    /// Covers `shape` in the dimensions from `first_dimension` on.
    void use_tensor_dimensions(const TensorShape &shape, size_t first_dimension = DimX);

    /// The coordinates along one dimension.
    size_t num_iterations(size_t dimension) const;
    /// The points of the whole box.
    size_t num_iterations_total() const;
    /// Part `id` of `total` nearly equal parts along one dimension.
    Window split_window(size_t dimension, size_t id, size_t total) const;
    /// Throws if a range runs backwards or a step is not positive.
    void validate() const;
    /// Throws unless every coordinate lies in `whole` and the steps agree.
    void validate_within(const Window &whole) const;
    bool operator==(const Window &) const = default;

private:
    std::array<Dimension, MAX_DIMS> _dimensions;
};

}  // namespace arm_like
