#include "src/kernels/pool/PoolProblem.h"

#include <cmath>
#include <numeric>

#include "src/core/Arithmetic.h"
#include "src/core/Checks.h"
#include "src/kernels/Requantization.h"

namespace arm_like {
namespace {

/// Kernels count a window's taps in 32 bits.
constexpr uint64_t max_pool_taps = uint64_t{1} << 30;

}  // namespace

PoolProblem::PoolProblem(const TensorInfo *src_given, const TensorInfo *dst_given, const Pooling3dLayerInfo &given,
                         const TensorInfo *indices_given, DataLayout layout_given, std::optional<DataType> dst_type)
    : options(given), layout(layout_given), src_info(require_real_tensor(src_given, "src")) {
    if (layout == DataLayout::UNKNOWN) layout = src_info.data_layout();
    src = Volume(src_info, layout, "src");

    const Axes size{place_windows(described_size(dst_given, layout)), src.size.channel, src.size.batch};
    const Xyz &kernel = geometry.kernel;
    require(checked_product(kernel[0] * kernel[1], kernel[2]) <= max_pool_taps,
            "a window of {} is too large; the limit is 2^30 elements", arm_like::describe(kernel));
    require(size.space[2] == 1 || layout == DataLayout::NDHWC || layout == DataLayout::NCDHW,
            "the output has depth {}, but layout {} has no depth", size.space[2], string_from_data_layout(layout));
    const TensorInfo expected = make_volume(size, dst_type.value_or(src.type), layout);
    if (is_data_type_quantized(src.type)) {
        dst_info = resolve_quantized_destination(dst_given, expected, src_info);
        require(dst_info.data_type() != DataType::S32, "dst is S32, but must be quantised or a float");
        const float from = quantization_or_unit(src_info).scale, to = quantization_or_unit(dst_info).scale;
        require(std::isfinite(from / to * 256), "src's scale {} over dst's {} is too large", from, to);
    } else {
        dst_info = resolve_destination(dst_given, expected);
    }
    dst = Volume(dst_info, layout, "dst");

    if (indices_given) {
        require(options.pool_type == PoolingType::MAX, "only max pooling gives indices");
        require(src.elements() / src.size.batch < UINT32_MAX, "src is {}, too large for U32 indices",
                src_info.describe());
        indices_info = resolve_destination(indices_given, make_volume(size, DataType::U32, layout), "indices");
        indices = Volume(*indices_info, layout, "indices");
    }
    flatten_global_window();
}

Xyz PoolProblem::place_windows(const Xyz &wanted) {
    geometry = {.kernel = xyz(options.pool_size), .stride = xyz(options.stride), .dilation = xyz(options.dilation)};
    geometry.set_padding(options.padding);
    if (!options.is_global_pooling && !options.adaptive_size)
        return geometry.output_size(src.size.space, options.round_type, wanted);

    require(geometry.pad_begin == Xyz{} && geometry.pad_end == Xyz{} && geometry.dilation == Xyz{1, 1, 1},
            "global and adaptive pooling take no padding or dilation");
    return place_adaptive_windows(xyz(options.adaptive_size.value_or(Size3D(1, 1, 1))));
}

Xyz PoolProblem::place_adaptive_windows(const Xyz &output) {
    for (int axis = 0; axis < 3; ++axis) {
        const int64_t in = src.size.space[axis], out = output[axis];
        require(out > 0, "the adaptive output size {} has a zero", arm_like::describe(output));
        // Windows start at multiples of gcd / out of an input, and the longest is the one that starts furthest in.
        geometry.kernel[axis] = ceil_div(in + out - std::gcd(in, out), out);
        geometry.stride[axis] = ceil_div(in, out);
        adaptive |= in % out != 0;
    }
    return output;
}

void PoolProblem::flatten_global_window() {
    const Xyz size = src.size.space, stride = src.stride.space;
    if (geometry.kernel != size || dst.size.space != Xyz{1, 1, 1} || geometry.pad_begin != Xyz{} ||
        geometry.dilation != Xyz{1, 1, 1})
        return;
    int64_t step = 0, pixels = 1;
    for (int axis = 0; axis < 3; pixels *= size[axis++]) {
        if (pixels == 1) step = stride[axis];
        if (size[axis] > 1 && stride[axis] != step * pixels) return;
    }
    src.size.space = {pixels, 1, 1};
    src.stride.space = {step, 0, 0};
    geometry = {.kernel = src.size.space, .stride = src.size.space};
}

bool PoolProblem::channels_are_inner() const {
    const auto is_outer = [&](int64_t step) { return step == 0 || step > src.stride.channel; };
    return src.size.channel > 1 && std::ranges::all_of(src.stride.space, is_outer);
}

std::string PoolProblem::describe() const {
    const auto strides = [](const TensorInfo &info) {
        if (info.is_dense() && info.offset_first_element_in_bytes() % 16 == 0) return std::string();
        return fmt::format(" strides={}+{}", fmt::join(info.strides_in_bytes(), "/"),
                           info.offset_first_element_in_bytes() % 16);
    };
    return fmt::format(
        "pool {} {}{} to {}{} {}{}{}", std::array{"max", "avg", "rms", "l2"}.at(static_cast<size_t>(options.pool_type)),
        TensorInfo(src_info).set_data_layout(layout).describe(), strides(src_info), arm_like::describe(dst.size.space),
        strides(dst_info), adaptive ? "adaptive" : geometry.describe(),
        options.exclude_padding ? " exclude-padding" : "",
        std::string(indices_info ? " indices" : "") + (converts() ? " to " + string_from_data_type(dst.type) : ""));
}

}  // namespace arm_like
