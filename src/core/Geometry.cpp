#include "src/core/Geometry.h"

#include <numeric>

#include "src/core/Arithmetic.h"

namespace arm_like {
namespace {

/// Kernels add a few coordinates in 32 bits.
constexpr int64_t max_axis = int64_t{1} << 30;

size_t rank_of(DataLayout layout) { return layout == DataLayout::NCDHW || layout == DataLayout::NDHWC ? 5 : 4; }

/// Calls `visit(value, dimension)` for each axis that the layout has.
template <typename SomeAxes, typename Visit>
void for_each_axis(SomeAxes &axes, DataLayout layout, const Visit &visit) {
    using enum DataLayoutDimension;
    visit(axes.space[0], get_data_layout_dimension_index(layout, WIDTH));
    visit(axes.space[1], get_data_layout_dimension_index(layout, HEIGHT));
    if (rank_of(layout) == 5) visit(axes.space[2], get_data_layout_dimension_index(layout, DEPTH));
    visit(axes.channel, get_data_layout_dimension_index(layout, CHANNEL));
    visit(axes.batch, get_data_layout_dimension_index(layout, BATCHES));
}

}  // namespace

Xyz xyz(const Size3D &size) {
    for (const size_t value : {size.width, size.height, size.depth})
        require(value <= max_axis, "{} is too large for a size, stride, dilation or padding; the limit is 2^30", value);
    return {int64_t(size.width), int64_t(size.height), int64_t(size.depth)};
}

std::string describe(const Xyz &size) {
    const int rank = size[2] != 1 ? 3 : size[1] != 1 ? 2 : 1;
    return fmt::format("{}", fmt::join(size.rend() - rank, size.rend(), "x"));
}

Volume::Volume(const TensorInfo &info, DataLayout layout, std::string_view role)
    : stride{{0, 0, 0}, 0, 0},
      offset(info.offset_first_element_in_bytes() / info.element_size()),
      type(info.data_type()) {
    require(layout != DataLayout::UNKNOWN, "{} has no data layout", role);
    require(info.num_dimensions() <= rank_of(layout), "{} has {} dimensions, but layout {} has {}", role,
            info.num_dimensions(), string_from_data_layout(layout), rank_of(layout));
    for_each_axis(size, layout, [&](int64_t &value, size_t d) {
        value = info.dimension(d);
        if (value > max_axis)
            throw Error(fmt::format("{} is {}, but an axis holds at most 2^30 elements", role, info.describe()));
    });
    // A unit axis is never stepped along. Its stride is zero here, so that it cannot spoil an alignment.
    for_each_axis(stride, layout, [&](int64_t &value, size_t d) {
        value = info.dimension(d) > 1 ? info.strides_in_bytes()[d] / info.element_size() : 0;
    });
}

int64_t Volume::span() const {
    int64_t last = (size.channel - 1) * stride.channel + (size.batch - 1) * stride.batch;
    for (int axis = 0; axis < 3; ++axis) last += (size.space[axis] - 1) * stride.space[axis];
    return last + 1;
}

int64_t Volume::channel_run(int64_t start) const {
    if (stride.channel != 1) return 1;
    int64_t run = 16 / element_bytes();
    for (const int64_t step : {start, size.channel, offset, stride.batch}) run = std::gcd(run, step);
    for (const int64_t step : stride.space) run = std::gcd(run, step);
    return run;
}

int64_t Volume::row_run(int64_t start) const {
    Volume turned = *this;
    for (Axes *axes : {&turned.size, &turned.stride}) std::swap(axes->channel, axes->space[0]);
    return turned.channel_run(start);
}

int64_t Volume::image_run() const {
    Volume joined = *this;
    for (int axis = 1; axis < 3 && (size.space[axis] == 1 || stride.space[axis] == joined.size.space[0]); ++axis) {
        joined.size.space[0] *= size.space[axis];
        joined.stride.space[axis] = 0;
    }
    return joined.row_run();
}

TensorInfo make_volume(const Axes &size, DataType type, DataLayout layout) {
    TensorShape shape;
    for_each_axis(size, layout, [&](int64_t value, size_t d) { shape.set(d, value); });
    return {shape, 1, type, layout};
}

std::array<Axes, 2> window_bounds(const Window &window, DataLayout layout) {
    Axes begin{{0, 0, 0}, 0, 0}, end;
    for_each_axis(begin, layout, [&](int64_t &value, size_t d) { value = window[d].start(); });
    for_each_axis(end, layout, [&](int64_t &value, size_t d) { value = window[d].end(); });
    return {begin, end};
}

Xyz described_size(const TensorInfo *dst, DataLayout layout) {
    return dst && dst->total_size() > 0 ? Volume(*dst, layout, "dst").size.space : Xyz{};
}

Geometry &Geometry::set_padding(const Padding3D &padding) {
    pad_begin = xyz({padding.left, padding.top, padding.front});
    pad_end = xyz({padding.right, padding.bottom, padding.back});
    return *this;
}

Xyz Geometry::output_size(const Xyz &input, DimensionRoundingType rounding, const Xyz &wanted) const {
    Xyz output{};
    for (int axis = 0; axis < 3; ++axis) {
        const char *name = std::array{"width", "height", "depth"}[axis];
        require(kernel[axis] > 0, "the kernel's {} is zero", name);
        require(stride[axis] > 0, "the stride along the {} is zero", name);
        require(dilation[axis] > 0, "the dilation along the {} is zero", name);
        const int64_t padded = pad_begin[axis] + input[axis] + pad_end[axis], slack = padded - extent(axis);
        require(padded <= max_axis, "the padded {} is {}; the limit is 2^30", name, padded);

        const bool up = rounding == DimensionRoundingType::CEIL;
        require(slack > (up ? -stride[axis] : -1), "the kernel spans {} along the {}, but the padded input only {}",
                extent(axis), name, padded);
        output[axis] = (up ? ceil_div(slack, stride[axis]) : slack / stride[axis]) + 1;
        const bool added = up && slack > 0 && slack % stride[axis] != 0;
        const bool in_padding = (output[axis] - 1) * stride[axis] >= pad_begin[axis] + input[axis];
        if (added && in_padding && output[axis] != wanted[axis]) --output[axis];
    }
    return output;
}

std::string Geometry::describe() const {
    using arm_like::describe;
    return fmt::format("kernel={} stride={} dilation={} pad={} pad-end={}", describe(kernel), describe(stride),
                       describe(dilation), fmt::join(pad_begin.rbegin(), pad_begin.rend(), "x"),
                       fmt::join(pad_end.rbegin(), pad_end.rend(), "x"));
}

}  // namespace arm_like
