#pragma once

#include <span>
#include <string>
#include <vector>

#include "arm_like/core/CL/ICLKernel.h"

namespace arm_like {

/// The elements of a tensor in the order in which a kernel visits them, fastest axis first. Unlike a TensorInfo it can
/// repeat elements (a step of zero) and run backwards. It is the host's side of layers/view.h.
struct View {
    struct Axis {
        int64_t size = 1, step = 0;
    };

    View() = default;
    /// All of the tensor in this role of a pack.
    View(int pack_role, const TensorInfo &tensor);

    int64_t elements() const;
    /// The distance between the two elements that lie furthest apart, plus one.
    int64_t span() const;
    TensorShape shape() const;

    /// Repeats the unit axes up to this shape.
    View broadcast(const TensorShape &to) const;
    /// A vector laid along one axis of a shape, and repeated along the others.
    View along(size_t axis, const TensorShape &to) const;
    /// Axis i of the result is axis `order[i]` of this view. The axes after those stay.
    View permuted(std::span<const size_t> order) const;
    /// `size` elements of one axis: `first`, and every `every`th after it.
    View sliced(size_t axis, int64_t first, int64_t size, int64_t every = 1) const;
    View within(const Window &box) const;
    /// The same sequence with the fewest axes.
    View collapsed() const;

    /// The widest aligned access, dividing `limit`, into which every line along this axis can be cut.
    int64_t width_along(size_t axis, int64_t limit) const;
    /// The same for the whole sequence, but for a tail. An access may also be one element repeated.
    int64_t width(int64_t limit) const;
    /// A constant of type View for OpenCL C.
    std::string initialiser(int64_t access_width = 1) const;
    /// The tensor in the pack, from the first element of `box` on.
    TensorArgument argument(const ITensorPack &tensors, const Window &box = {}) const;

    int role = 0;
    TensorInfo info;
    std::array<Axis, MAX_DIMS> axes;
    /// From the tensor's first element to the view's, in elements.
    int64_t origin = 0;
};

/// Whether both tensors are quantised, but so that equal elements stand for different numbers.
bool requantizes(const TensorInfo &src, const TensorInfo &dst);

/// Orders the axes of views of one shape as they lie in the memory of the first, and merges those that all allow.
void simplify_together(std::span<View> views);

}  // namespace arm_like
