#include "src/kernels/layers/View.h"

#include <numeric>

#include "src/core/CL/RunTimeSizes.h"
#include "src/core/Require.h"

namespace arm_like {
namespace {

/// Drops unit axes, and merges each axis into the one before it where every view steps evenly across the seam.
void merge_axes(std::span<View> views) {
    size_t rank = 0;
    for (size_t d = 0; d < MAX_DIMS; ++d) {
        if (views[0].axes[d].size == 1) {
            for (View &view : views) view.axes[d] = {};
            continue;
        }
        const bool even = rank > 0 && std::ranges::all_of(views, [&](const View &view) {
                              return view.axes[d].step == view.axes[rank - 1].size * view.axes[rank - 1].step;
                          });
        for (View &view : views) {
            const View::Axis axis = std::exchange(view.axes[d], {});
            if (even)
                view.axes[rank - 1].size *= axis.size;
            else
                view.axes[rank] = axis;
        }
        rank += !even;
    }
}

}  // namespace

View::View(int pack_role, const TensorInfo &tensor) : role(pack_role), info(tensor) {
    const Window all(info.tensor_shape());  // Refuses an axis that no kernel could cover
    for (size_t d = 0; d < MAX_DIMS; ++d)
        if (all[d].end() > 1) axes[d] = {all[d].end(), int64_t(info.strides_in_bytes()[d] / info.element_size())};
}

int64_t View::elements() const { return shape().total_size(); }

int64_t View::span() const {
    int64_t distance = 0;
    for (const Axis &axis : axes) distance += (axis.size - 1) * std::abs(axis.step);
    return distance + 1;
}

TensorShape View::shape() const {
    TensorShape sizes;
    for (size_t d = 0; d < MAX_DIMS; ++d) sizes.set(d, axes[d].size);
    return sizes;
}

View View::broadcast(const TensorShape &to) const {
    View view = *this;
    for (size_t d = 0; d < MAX_DIMS; ++d)
        if (axes[d].size == 1) view.axes[d] = {int64_t(to[d]), 0};
    return view;
}

View View::along(size_t axis, const TensorShape &to) const {
    View view = *this;
    std::swap(view.axes[0], view.axes[axis]);
    return view.broadcast(to);
}

View View::permuted(std::span<const size_t> order) const {
    View view = *this;
    for (size_t d = 0; d < order.size(); ++d) view.axes[d] = axes[order[d]];
    return view;
}

View View::sliced(size_t axis, int64_t first, int64_t size, int64_t every) const {
    View view = *this;
    view.origin += first * axes[axis].step;
    view.axes[axis] = {size, size > 1 ? every * axes[axis].step : 0};
    return view;
}

View View::within(const Window &box) const {
    View view = *this;
    for (size_t d = 0; d < MAX_DIMS; ++d) view = view.sliced(d, box[d].start(), box[d].end() - box[d].start());
    return view;
}

View View::collapsed() const {
    View view = *this;
    merge_axes({&view, 1});
    return view;
}

int64_t View::width_along(size_t axis, int64_t limit) const {
    if (axes[axis].step != 1) return 1;
    limit = std::gcd(limit, int64_t(info.offset_first_element_in_bytes() / info.element_size()) + origin);
    for (size_t d = 0; d < MAX_DIMS; ++d) limit = std::gcd(limit, d == axis ? axes[d].size : axes[d].step);
    return limit;
}

int64_t View::width(int64_t limit) const {
    View flat = collapsed();
    Axis &inner = flat.axes[0];
    if (inner.size > 1 && flat.axes[1].size == 1) inner.size = limit;  // All that does not divide is tail.
    return inner.step == 0 ? std::gcd(limit, inner.size) : flat.width_along(0, limit);
}

std::string View::initialiser(int64_t access_width) const {
    const View flat = collapsed();
    const size_t rank = flat.shape().num_dimensions();
    std::array<std::string, MAX_DIMS> sizes, steps;
    for (size_t d = 0; d < MAX_DIMS; ++d) {
        sizes[d] = RunTimeSizes::in_token(d + 1 < rank ? flat.axes[d].size : 0);
        steps[d] = RunTimeSizes::in_token(d < rank ? flat.axes[d].step : 0);
    }
    return fmt::format("((View){{{}, {}, {}, {{{}}}, {{{}}}}})", info.element_size(), access_width, rank,
                       fmt::join(sizes, ", "), fmt::join(steps, ", "));
}

TensorArgument View::argument(const ITensorPack &tensors, const Window &box) const {
    TensorArgument tensor = ICLKernel::argument(tensors, role);
    tensor.offset += origin;
    for (size_t d = 0; d < MAX_DIMS; ++d) tensor.offset += box[d].start() * axes[d].step;
    return tensor;
}

bool requantizes(const TensorInfo &src, const TensorInfo &dst) {
    const QuantizationInfo &from = src.quantization_info(), &to = dst.quantization_info();
    return is_data_type_quantized_asymmetric(src.data_type()) && is_data_type_quantized_asymmetric(dst.data_type()) &&
           from.scale().size() == 1 && to.scale().size() == 1 &&
           (from.uniform() != to.uniform() || src.data_type() != dst.data_type());
}

void simplify_together(std::span<View> views) {
    std::array<size_t, MAX_DIMS> order{};
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t d) { return std::pair(std::abs(views[0].axes[d].step), d); });
    for (View &view : views) view = view.permuted(order);
    merge_axes(views);
}

}  // namespace arm_like
