#include "src/kernels/conv/ConvProblem.h"

#include <climits>
#include <numeric>

#include "src/core/Arithmetic.h"
#include "src/core/Checks.h"
#include "src/core/DataTypes.h"
#include "src/kernels/Defines.h"

namespace arm_like {
namespace {

/// NCHW is what a TensorInfo has when nobody set its layout, so only another layout overrides that of src.
DataLayout layout_beside(const TensorInfo &info, DataLayout src_layout) {
    const DataLayout own = info.data_layout();
    return own == DataLayout::NCHW || own == DataLayout::UNKNOWN || info.total_size() == 0 ? src_layout : own;
}

Volume filters_of(const TensorInfo &info, DataLayout src_layout, ConvProblem::Weights order) {
    const DataLayout layout = layout_beside(info, src_layout);
    Volume filters(info, layout, "weights");
    Axes &size = filters.size, &stride = filters.stride;
    if (order == ConvProblem::Weights::DEPTHWISE) {
        require(size.batch == 1, "depthwise weights are one image with a channel for each filter, but these are {}",
                info.describe());
        std::swap(size.channel, size.batch);
        std::swap(stride.channel, stride.batch);
    } else if (layout == DataLayout::NDHWC) {
        for (Axes *axes : {&size, &stride})
            *axes = {{axes->space[1], axes->space[2], axes->batch}, axes->space[0], axes->channel};
    } else {
        require(layout == info.data_layout() || layout != DataLayout::NHWC || size.channel != size.space[1] ||
                    size.channel == 1,
                "src is NHWC but weights are NCHW, and their shape fits both: give them the layout NHWC");
    }
    return filters;
}

/// The elements from one pixel to the next, if that is the same throughout the batch; else zero.
int64_t pixel_step(const Volume &volume) {
    const auto &[size, stride] = std::tie(volume.size, volume.stride);
    const std::array sizes{size.space[0], size.space[1], size.space[2], size.batch};
    const std::array strides{stride.space[0], stride.space[1], stride.space[2], stride.batch};
    int64_t step = 0, pixels = 1;
    for (size_t axis = 0; axis < sizes.size(); pixels *= sizes[axis++]) {
        if (sizes[axis] == 1) continue;
        if (pixels == 1) step = strides[axis];
        if (strides[axis] != step * pixels) return 0;
    }
    return step;
}

std::string describe_strides(const Volume &volume) {
    const Axes &stride = volume.stride;
    return fmt::format("{}:{}:{}+{}", stride.batch, fmt::join(stride.space.rbegin(), stride.space.rend(), ":"),
                       stride.channel, volume.offset * volume.element_bytes() % 16);
}

/// The blend or the combination, if there is one.
std::optional<Expression> combination_of(const ConvProblem &p) {
    if (p.combination || !p.blend) return p.combination;
    const auto source = [](EpilogueSource which) { return Expression::source(which, DataType::F32); };
    const Expression sum = source(EPILOGUE_ALPHA) * source(EPILOGUE_SUM);
    return p.residual ? sum + source(EPILOGUE_BETA) * source(EPILOGUE_RESIDUAL) : sum;
}

Requantization requantization_of(const ConvProblem &p) {
    return {p.dst.info, p.residual ? &p.residual->info : nullptr, combination_of(p), p.activation};
}

/// Only what the choice of a kernel depends on, so that tuning carries over to other scales.
std::string describe_types(const ConvProblem &p) {
    std::string text = string_from_data_type(p.src.type);
    if (p.dst.type != p.src.type) text += " to " + string_from_data_type(p.dst.type);
    if (p.src_zero() != 0) text += " zero-point";
    return p.weight_parts() > 1 ? text + fmt::format(" weight-parts={}", p.weight_parts()) : text;
}

std::string describe_prologue(const ConvProblem &p) {
    if (!p.factors) return "";
    return (p.depthwise ? p.depthwise->describe() : "gates " + describe_strides(*p.factors)) + " then ";
}

}  // namespace

ConvProblem ConvProblem::of(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *bias,
                            const TensorInfo *dst, const Conv3dInfo &info, Weights order,
                            std::optional<DataType> dst_type) {
    const DataType type = require_real_tensor(src, "src").data_type();
    const bool quantized = is_data_type_quantized(type);
    require(require_tensor(weights, "weights").data_type() == type || quantized, "weights are {}, but src is {}",
            string_from_data_type(weights->data_type()), string_from_data_type(type));
    require(dst != nullptr, "dst is null");

    ConvProblem p{.src = {Volume(*src, src->data_layout(), "src"), *src, ACL_SRC_0},
                  .weights = {filters_of(*weights, src->data_layout(), order), *weights, ACL_SRC_1},
                  .layout = layout_beside(*dst, src->data_layout()),
                  .groups = info.num_groups,
                  .activation = info.act_info,
                  .fast_math = info.enable_fast_math,
                  .weights_in_image = info.export_weights_to_cl_image};
    const int64_t channels = p.src.size.channel, filters = p.weights.size.batch;
    if (quantized) require_quantized_tensor(weights, "weights", filters);
    if (order == Weights::DEPTHWISE) p.groups = channels;
    require(p.groups > 0, "the number of groups is zero");
    require(channels % p.groups == 0, "src's {} channels do not divide into {} groups", channels, p.groups);
    require(filters % p.groups == 0, "the {} filters do not divide into {} groups", filters, p.groups);
    if (p.weights.size.channel != p.channels())
        throw Error(fmt::format("each filter has {} channels, but src has {}{}: src is {}", p.weights.size.channel,
                                p.channels(), p.groups > 1 ? " in each group" : "", src->describe()));

    p.geometry = {.kernel = p.weights.size.space, .stride = xyz(info.stride), .dilation = xyz(info.dilation)};
    p.geometry.set_padding(info.padding);
    require(p.depth() <= 1 << 30, "a filter has {} weights; the limit is 2^30", p.depth());
    const Axes size{p.geometry.output_size(p.src.size.space, info.round_type, described_size(dst, p.layout)), filters,
                    p.src.size.batch};
    require(size.space[2] == 1 || p.layout == DataLayout::NDHWC || p.layout == DataLayout::NCDHW,
            "the output has a depth of {}, but layout {} has no such axis", size.space[2],
            string_from_data_layout(p.layout));
    const TensorInfo expected = make_volume(size, dst_type.value_or(type), p.layout);
    const TensorInfo result =
        quantized ? resolve_quantized_destination(dst, expected, *src) : resolve_destination(dst, expected);
    p.dst = {Volume(result, p.layout, "dst"), result, ACL_DST};

    if (bias) {
        require_like(bias, TensorInfo::vector(filters, quantized ? DataType::S32 : p.dst.type), "biases");
        p.bias = {Volume(*bias, DataLayout::NHWC, "biases"), *bias, ACL_SRC_2};
        // The two are packed together.
        if (!bias->are_values_constant()) p.weights.info.set_are_values_constant(false);
    }
    if (quantized) p.scales();  // For its checks.
    return p;
}

ConvProblem ConvProblem::with_gates(const TensorInfo &gates) const {
    ConvProblem problem = *this;
    problem.factors = {Volume(gates, DataLayout::NDHWC, "gates"), gates, ACL_SRC_4};
    return problem;
}

ConvProblem ConvProblem::after_depthwise(const ConvProblem &first) const {
    const TensorInfo rows = TensorInfo::vector((first.taps() + 1) * first.groups, DataType::F32);
    ConvProblem problem = *this;
    problem.factors = {Volume(rows, DataLayout::NHWC, "depthwise weights"), rows, ACL_SRC_4};
    problem.depthwise = std::make_shared<const ConvProblem>(first);
    return problem;
}

ConvProblem ConvProblem::with_merged_groups(int64_t count) const {
    ConvProblem problem = *this;
    problem.groups /= count;
    problem.merged *= count;
    return problem;
}

int64_t ConvProblem::padded_span() const {
    Volume padded = src;
    for (int axis = 0; axis < 3; ++axis)
        padded.size.space[axis] += geometry.pad_begin[axis] + geometry.pad_end[axis] + geometry.stride[axis];
    return padded.span();
}

int64_t ConvProblem::matrix_depth() const { return round_up(depth(), 16 / src.element_bytes()); }

TensorInfo ConvProblem::matrix_info(int64_t rows) const {
    return TensorInfo::matrix(rows, groups * matrix_depth(), src.type);
}

TensorInfo ConvProblem::table_info() const {
    Volume image = src;
    image.size.channel = image.size.batch = 1;
    require(image.span() <= INT_MAX, "an image spans {} elements, but an S32 offset reaches 2^31", image.span());
    require(checked_product(taps(), image_pixels()) <= INT_MAX, "the offset table would have over 2^31 entries");
    return TensorInfo::matrix(taps(), image_pixels(), DataType::S32);
}

Window ConvProblem::window() const { return Window(make_volume(dst.size, dst.type, layout).tensor_shape()); }

int64_t ConvProblem::dst_run(int64_t start) const {
    return std::min(dst.channel_run(start), residual.value_or(dst).channel_run(start));
}

bool ConvProblem::is_pointwise() const {
    return taps() == 1 && src.size.space == dst.size.space && geometry.stride == Xyz{1, 1, 1} &&
           geometry.pad_begin == Xyz{};
}

int64_t ConvProblem::src_pixel_step() const { return is_pointwise() ? pixel_step(src) : 0; }

std::vector<float> ConvProblem::scales() const {
    const Requantization requantization = requantization_of(*this);
    std::vector<float> all(dst.size.channel);
    for (size_t f = 0; f < all.size(); ++f)
        all[f] = requantization.scale(src.info.quantization_info().uniform().scale,
                                      weights.info.quantization_info().at(f).scale);
    return all;
}

Expression ConvProblem::epilogue() const {
    if (is_quantized()) return requantization_of(*this).epilogue;
    const Expression sum = Expression::source(EPILOGUE_SUM, DataType::F32);
    return combination_of(*this)
        .value_or(residual ? sum + Expression::source(EPILOGUE_RESIDUAL, DataType::F32) : sum)
        .activated(activation);
}

CLBuildOptions ConvProblem::options() const {
    require(!residual || (residual->size == dst.size && residual->stride == dst.stride) ||
                (residual->size == Axes{{1, 1, 1}, dst.size.channel, 1} && residual->stride.channel == 1),
            "the residual must have the shape and strides of dst, or be a packed vector with a value for each filter");
    const ConvProblem &reader = depthwise ? *depthwise : *this;
    const int64_t last_block = product(shuffle) > 1 ? std::reduce(dst.stride.space.begin(), dst.stride.space.end()) : 0;
    CLBuildOptions options;
    // Tiles overhang the output, so a launch can count more work-items than there are elements.
    define_elements(options, src.type,
                    {reader.padded_span(), factors ? factors->span() : 0, weights.span(), dst.span() + last_block,
                     4 * dst.elements()});
    define_output(options, dst.type);
    define_volume(options, "SRC", reader.src);
    define_volume(options, "DST", dst);
    define_xyz(options, "SHUFFLE", shuffle);
    define_axes(options, "WEIGHT_STEP", weights.stride);
    define_geometry(options, reader.geometry);
    define_epilogue(options, epilogue(), residual.has_value(), blend != nullptr);
    if (is_quantized()) define_weight_zeros(options, weights.info);
    options.define("GROUPS", groups)
        .define("MERGED", merged)
        .define("SRC_PIXEL_STEP", src_pixel_step())
        .define("DST_PIXEL_STEP", pixel_step(dst))
        .define("RESIDUAL_PER_FILTER", residual_is_per_filter())
        .define_token("RESIDUAL", traits_of(residual.value_or(dst).type).header)
        .define("HAS_BIAS", bias.has_value())
        .define("BIAS_STEP", bias ? bias->stride.channel : 0);
    return options;
}

std::string ConvProblem::describe() const {
    return describe_prologue(*this) +
           fmt::format("conv {}{} batch={} channels={} size={} filters={} groups={} {} output={} {}{}{} src={} dst={}",
                       describe_types(*this), fast_math ? " fast-math" : "", src.size.batch, src.size.channel,
                       arm_like::describe(src.size.space), dst.size.channel, groups, geometry.describe(),
                       arm_like::describe(dst.size.space),
                       std::string(bias ? "bias " : "") +
                           (!residual                    ? ""
                            : residual->type == dst.type ? "residual "
                                                         : string_from_data_type(residual->type) + "-residual ") +
                           (residual_is_per_filter() ? "per-filter " : "") + (blend ? "blend " : "") +
                           (combination ? combination->name() + " " : ""),
                       string_from_activation_func(activation.activation()), weights_in_image ? " weights-image" : "",
                       describe_strides(src), describe_strides(dst));
}

}  // namespace arm_like
