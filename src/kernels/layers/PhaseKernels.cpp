#include "src/kernels/layers/PhaseKernels.h"

#include <numeric>

#include "src/core/Checks.h"
#include "src/kernels/Defines.h"

namespace arm_like {
namespace {

constexpr size_t longest_axis = size_t{1} << 30;

/// Checks the operands as a convolution's. With the longest stride, any kernel has a window.
ConvProblem deconv_operands(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *bias,
                            const DeconvolutionInfo &info) {
    const TensorInfo unknown;
    return ConvProblem::of(src, weights, bias, &unknown,
                           {.stride = {longest_axis, longest_axis, longest_axis},
                            .act_info = info.act_info,
                            .dilation = info.dilation,
                            .round_type = DimensionRoundingType::CEIL,
                            .enable_fast_math = info.enable_fast_math,
                            .num_groups = info.num_groups});
}

bool has_zero_taps(const DeconvProblem &problem) {
    return !problem.user.is_quantized() && problem.phases.weights.elements() > problem.user.weights.elements();
}

/// What the user's filters have, for those of all the phases.
QuantizationInfo phase_quantization(const ConvProblem &user, int64_t phase_filters) {
    std::vector<float> scales(phase_filters);
    std::vector<int32_t> zeros(phase_filters);
    for (int64_t i = 0; i < phase_filters; ++i) {
        const int64_t filter = i / (phase_filters / user.groups) * user.filters() + i % user.filters();
        const UniformQuantizationInfo own = user.weights.info.quantization_info().at(filter);
        scales[i] = own.scale, zeros[i] = own.offset;
    }
    return {scales, zeros};
}

Size3D as_size(const Xyz &v) { return {size_t(v[0]), size_t(v[1]), size_t(v[2])}; }

}  // namespace

DeconvProblem::DeconvProblem(const TensorInfo *src, const TensorInfo *weights, const TensorInfo *bias,
                             const TensorInfo *dst, const DeconvolutionInfo &info)
    : user(deconv_operands(src, weights, bias, info)) {
    Geometry &window = user.geometry;
    window.stride = xyz(info.stride);
    window.set_padding(info.padding);
    require(std::ranges::count(window.stride, 0) == 0, "the stride {} has a zero", describe(window.stride));
    const int64_t filters =
        checked_product(checked_product(window.stride[0] * window.stride[1], window.stride[2]), user.dst.size.channel);

    Axes size = user.dst.size;
    Xyz taps{}, dilation{}, before{}, after{};
    for (int axis = 0; axis < 3; ++axis) {
        const int64_t in = user.src.size.space[axis], stride = window.stride[axis];
        const int64_t full = (in - 1) * stride + window.extent(axis) + xyz(info.output_padding)[axis];
        require(full <= int64_t{longest_axis}, "an axis of the output has {} elements; the limit is 2^30", full);
        size.space[axis] = full - window.pad_begin[axis] - window.pad_end[axis];
        require(size.space[axis] > 0, "a padding of {} and {} leaves none of the {} outputs along the {}",
                window.pad_begin[axis], window.pad_end[axis], full, std::array{"width", "height", "depth"}[axis]);

        dilation[axis] = stride == 1 ? window.dilation[axis] : 1;
        taps[axis] = ceil_div(window.extent(axis), dilation[axis] * stride);
        before[axis] = (taps[axis] - 1) * dilation[axis];
        after[axis] = std::max<int64_t>(0, ceil_div(full - window.pad_end[axis], stride) - in);
    }
    const TensorInfo expected = make_volume(size, user.src.type, user.layout);
    const TensorInfo result =
        user.is_quantized() ? resolve_quantized_destination(dst, expected, *src) : resolve_destination(dst, expected);
    user.dst = {Volume(result, user.layout, "dst"), result, ACL_DST};
    require(user.dst.size == size, "the output has a depth of {}, but layout {} has no such axis", size.space[2],
            string_from_data_layout(user.layout));

    TensorInfo phased = make_volume({taps, user.channels(), filters}, user.weights.type, DataLayout::NCDHW);
    phased.set_are_values_constant(user.weights.info.are_values_constant());
    is_direct = user.groups == 1 && user.dst.channel_run(user.filters()) * user.dst.element_bytes() == 16 &&
                int64_t(phased.tensor_shape().total_size()) == user.weights.elements();
    for (int axis = 0; axis < 3; ++axis)
        is_direct &= window.pad_begin[axis] == 0 &&
                     size.space[axis] == (user.src.size.space[axis] + after[axis]) * window.stride[axis];

    // Whichever kernel comes last adds the bias and activates, but bytes are requantised by the convolution.
    const bool finishes = is_direct || user.is_quantized();
    TensorInfo coarse;
    const TensorInfo biases = TensorInfo::vector(filters, user.is_quantized() ? DataType::S32 : user.src.type);
    const ActivationLayerInfo activation = finishes ? user.activation : ActivationLayerInfo();
    if (user.is_quantized()) {
        phased.set_quantization_info(phase_quantization(user, filters));
        coarse.set_quantization_info(result.quantization_info());
        user.activation = {};
    }
    phases = ConvProblem::of(src, &phased, finishes && bias ? &biases : nullptr, &coarse,
                             {.padding = Padding3D(before[0], after[0], before[1], after[1], before[2], after[2]),
                              .act_info = activation,
                              .dilation = as_size(dilation),
                              .enable_fast_math = info.enable_fast_math,
                              .num_groups = info.num_groups},
                             ConvProblem::Weights::FILTERS, result.data_type());
    if (phases.bias) phases.bias->role = ACL_INT_2;
    phases.weights.role = ACL_INT_0;
    phases.dst.role = ACL_INT_1;
    if (!is_direct) return;
    const Axes blocks = phases.dst.size;
    phases.dst = user.dst;
    phases.dst.size = blocks;
    phases.shuffle = window.stride;
    for (int axis = 0; axis < 3; ++axis) phases.dst.stride.space[axis] *= window.stride[axis];
}

void PhaseKernel::configure(const CLCompileContext &context, const DeconvProblem &problem, Job job) {
    _problem = problem;
    _job = job;
    const auto uses = [&](const ConvTensor &tensor) { expect(tensor.role, &tensor.info); };
    const bool splits = job == Job::SPLIT_FILTERS;
    // The filters are one indivisible piece of work.
    specialise(context, splits ? TensorShape(1) : problem.user.dst.info.tensor_shape());
    for (const ConvProblem *conv : {&problem.user, &problem.phases}) uses(splits ? conv->weights : conv->dst);
    if (!splits) uses(problem.user.src);
    if (!splits && problem.user.bias) uses(*problem.user.bias);
}

BoxKernel::Launch PhaseKernel::plan(const Window &box) const {
    const ConvProblem &user = _problem->user, &phases = _problem->phases;
    const auto [begin, end] = window_bounds(_job == Job::INTERLEAVE ? box : user.window(), user.layout);
    const int64_t edges = std::gcd(user.filters(), std::gcd(begin.channel, end.channel));
    const int64_t run = std::min(user.dst.channel_run(edges), phases.dst.channel_run(edges));
    Axes count{{}, (end.channel - begin.channel) / run, end.batch - begin.batch};
    Xyz spacing{};
    for (int axis = 0; axis < 3; ++axis) {
        count.space[axis] = end.space[axis] - begin.space[axis];
        spacing[axis] = phases.geometry.dilation[axis] * user.geometry.stride[axis];
    }

    CLBuildOptions options;
    const DataType moved = _job == Job::SPLIT_FILTERS ? user.weights.type : user.dst.type;
    if (user.is_quantized()) define_weight_zeros(options, user.weights.info);
    define_elements(options, moved == DataType::S32 ? DataType::F32 : moved,
                    {user.src.span(), user.weights.span(), user.dst.span(), phases.weights.span(), phases.dst.span()});
    define_activation(options, user.activation);
    define_geometry(options, user.geometry);
    define_volume(options, "SRC", user.src);
    define_volume(options, "WEIGHT", user.weights);
    define_volume(options, "PHASED", phases.weights);
    define_volume(options, "COARSE", phases.dst);
    define_volume(options, "DST", user.dst);
    define_xyz(options, "SPACING", spacing);
    define_axes(options, "BEGIN", begin);
    define_axes(options, "COUNT", count);
    options.define("GROUPS", user.groups)
        .define("RUN", run)
        .define("CHANNELS_LAST", user.dst.stride.channel == 1)
        .define("HAS_ZERO_TAPS", has_zero_taps(*_problem))
        .define("HAS_BIAS", user.bias.has_value())
        .define("BIAS_STEP", user.bias ? user.bias->stride.channel : 0);
    if (_job == Job::SPLIT_FILTERS) return {"layers/phases.cl", "split_filters", options, phases.weights.elements()};
    return {"layers/phases.cl", "interleave", options, product(count.space) * count.channel * count.batch};
}

void PhaseKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    const ConvProblem &user = _problem->user, &phases = _problem->phases;
    const auto all_of = [&](const ConvTensor &tensor) { return argument(tensors, tensor.role); };
    const auto for_redoing = [&](const ConvTensor &tensor) {
        return has_zero_taps(*_problem) ? all_of(tensor) : TensorArgument{};
    };
    if (_job == Job::SPLIT_FILTERS)
        function(all_of(phases.weights), all_of(user.weights));
    else
        function(all_of(user.dst), all_of(phases.dst), user.bias ? all_of(*user.bias) : TensorArgument{},
                 for_redoing(user.src), for_redoing(phases.weights));
}

}  // namespace arm_like
