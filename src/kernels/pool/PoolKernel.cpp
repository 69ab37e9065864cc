#include "src/kernels/pool/PoolKernel.h"

#include <cfloat>
#include <numeric>

#include "src/kernels/ChannelRun.h"
#include "src/kernels/Defines.h"
#include "src/kernels/Requantization.h"

namespace arm_like {

std::string PoolPlan::name() const {
    if (team > 0) return fmt::format("team {} splits={} group={}", team, splits, group_size);
    if (band > 0)
        return fmt::format("staged {} band={} group={}", fmt::join(tile.rbegin(), tile.rend(), "x"), band, group_size);
    return fmt::format("{} {} {}={} group={}", method(), fmt::join(tile.rbegin(), tile.rend(), "x"),
                       staged > 0 ? "channels" : "lanes", staged > 0 ? staged : lanes, group_size);
}

Traits PoolPlan::traits() const {
    return {method(),
            {{"group", group_size},
             {"x", tile[0]},
             {"y", tile[1]},
             {"z", tile[2]},
             {"lanes", lanes},
             {"staged", staged},
             {"band", band},
             {"team", team},
             {"splits", splits}}};
}

PoolLayout::PoolLayout(const PoolProblem &problem, const PoolPlan &plan, const DeviceFacts &facts, const Axes &first,
                       const Axes &last)
    : begin(first), end(last) {
    const Volume &src = problem.src, &dst = problem.dst;
    const Geometry &window = problem.geometry;
    // A team's work-item holds two sums and a batch of taps for each element of a run, so 16 would be too many.
    const int64_t vector = 16 / src.element_bytes(), edges = std::gcd(begin.channel, end.channel);
    const int64_t widest = plan.staged > 0 ? 1 : plan.team > 0 ? std::min<int64_t>(vector, 8) : vector;
    const int64_t aligned = std::min({widest, src.channel_run(edges), dst.channel_run(edges)});
    const ChannelRun channels =
        widest < vector ? ChannelRun(aligned) : ChannelRun(src, dst, end.channel - begin.channel, aligned, facts);
    run = channels.length, vector_alignment = channels.vector_alignment;

    if (run == 1 && !problem.adaptive && window.dilation[0] == 1) {
        const int64_t step = plan.team > 0 ? std::gcd(window.kernel[0], std::gcd(window.stride[0], window.pad_begin[0]))
                                           : plan.tile[0] * window.stride[0];
        load_x = std::min(widest, src.row_run(step));
        skew = ((begin.space[0] * window.stride[0] - window.pad_begin[0]) % load_x + load_x) % load_x;
    }
    if (run == 1)
        store_x = std::min(widest, dst.row_run(std::gcd(plan.tile[0], std::gcd(begin.space[0], end.space[0]))));
    const bool plain_max =
        problem.options.pool_type == PoolingType::MAX && problem.options.use_inf_as_limit && !problem.indices_info;
    const bool has_half_pairs = facts.tensor_cores != TensorCores::NONE || (facts.native_half && !facts.is_cpu());
    if (plain_max && src.element_bytes() == 2 && has_half_pairs && plan.team == 0 && run * store_x > 1) pack = 2;

    if (plan.team > 0) {
        loads = ceil_div(product(window.kernel) / load_x, plan.team * plan.splits);
    } else {
        for (int axis = 0; axis < 3; ++axis)
            inputs[axis] = std::min(window.extent(axis, plan.tile[axis]), plan.tile[axis] * window.kernel[axis]);
        loads = inputs[2] * inputs[1] * std::min(inputs[0], ceil_div(skew + window.extent(0, plan.tile[0]), load_x));
    }

    for (int axis = 0; axis < 3; ++axis)
        count.space[axis] = ceil_div(end.space[axis] - begin.space[axis], plan.tile[axis]);
    count.channel = ceil_div(end.channel - begin.channel, run);
    count.batch = end.batch - begin.batch;

    if (!problem.channels_are_inner()) {
        patch = product(count.space);
    } else {
        lanes = std::gcd(plan.lanes, count.channel);
        patch = plan.lanes > 0 ? plan.group_size / lanes : 1;
    }
    jobs = round_up(product(count.space) * count.batch, patch) * count.channel;
    items = plan.team > 0 ? round_up(jobs * plan.team, plan.group_size) * plan.splits : jobs;
    if (plan.staged == 0) return;

    while (outer_axis > 0 && src.size.space[outer_axis] * dst.size.space[outer_axis] == 1) --outer_axis;
    band = plan.band > 0 ? plan.band : count.space[outer_axis];
    const auto elements = [&](const Xyz &size, int64_t length) {
        return plan.band > 0 ? product(size) / size[outer_axis] * length : product(size) * plan.staged;
    };
    src_staged = elements(src.size.space, window.extent(outer_axis, band * plan.tile[outer_axis]));
    dst_staged = elements(dst.size.space, band * plan.tile[outer_axis]);
    items =
        ceil_div(count.channel * count.batch, plan.staged) * ceil_div(count.space[outer_axis], band) * plan.group_size;
}

TensorInfo PoolKernel::mailboxes(const PoolProblem &problem, const PoolPlan &plan) {
    // The last run of channels may overlap its neighbour.
    const Axes &size = problem.dst.size;
    const int64_t channels = round_up(size.channel, 16 / problem.src.element_bytes());
    return TensorInfo::vector(product(size.space) * size.batch * channels * 2 * plan.splits, DataType::U32);
}

void PoolKernel::configure(const CLCompileContext &context, const PoolProblem &problem, const PoolPlan &plan) {
    _problem = problem;
    _plan = plan;
    specialise(context, problem.dst_info.tensor_shape());
    expect(ACL_SRC, &problem.src_info);
    expect(ACL_DST_0, &problem.dst_info);
    if (problem.indices_info) expect(ACL_DST_1, &*problem.indices_info);
    if (const TensorInfo boxes = mailboxes(problem, plan); plan.splits > 1) expect(mailbox_role, &boxes);
}

BoxKernel::Launch PoolKernel::plan(const Window &box) const {
    const PoolProblem &p = *_problem;
    PoolPlan work = _plan;
    const bool whole = box == Window(p.dst_info.tensor_shape());
    if (!whole) work.staged = 0;  // pool/staged.cl takes only whole rows.
    const auto [begin, end] = window_bounds(box, p.layout);
    const PoolLayout layout(p, work, _context.facts(), begin, end);

    // Taps in the padding have offsets too, though they are never read.
    int64_t reach = p.src.span(), scaled = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const int64_t beyond =
            p.geometry.pad_begin[axis] + p.geometry.pad_end[axis] + work.tile[axis] * p.geometry.stride[axis];
        reach += std::min<int64_t>(beyond * double(p.src.stride.space[axis]), INT32_MAX);
        scaled = std::max(scaled, p.src.size.space[axis] * (p.dst.size.space[axis] + 1));
    }

    CLBuildOptions options;
    define_elements(options, p.src.type, {reach, p.dst.span(), p.indices.span(), 2 * layout.items * layout.run});
    define_volume(options, "SRC", p.src);
    define_volume(options, "DST", p.dst);
    define_axes(options, "INDICES_STEP", p.indices.stride);
    define_geometry(options, p.geometry);
    define_xyz(options, "PAD_END", p.geometry.pad_end);
    define_axes(options, "BEGIN", begin);
    define_axes(options, "END", end);
    define_axes(options, "COUNT", layout.count);
    define_xyz(options, "TILE", work.tile);
    // Looking ahead pays for a source that is too large to be in the cache already, where a load brings about one new
    // byte.
    const int64_t src_bytes = p.src.elements() * p.src.element_bytes();
    const bool starved =
        whole && p.src_info.is_dense() && src_bytes > 32 << 20 && 3. * src_bytes < 4. * layout.items * layout.loads;
    options.define("LOOK_AHEAD", starved ? 5 << 19 : 0)
        .define("SRC_BYTES", src_bytes)
        .define("GROUP_SHARE", round_up(ceil_div(src_bytes, ceil_div(layout.items, work.group_size)), 16));

    define_output(options, p.dst.type);
    const float lowest = p.src.type == DataType::F16        ? -65504
                         : p.src.type == DataType::BFLOAT16 ? -0x1.fep127F
                                                            : -FLT_MAX;
    const UniformQuantizationInfo in = quantization_or_unit(p.src_info), out = quantization_or_unit(p.dst_info);
    options.define("SRC_ZERO", in.offset).define("DST_ZERO", out.offset).define("RESCALE", in.scale / out.scale);
    options.define("MODE", static_cast<int>(p.options.pool_type))
        .define("CONVERTS", p.converts())
        .define("ADAPTIVE", p.adaptive)
        .define("WIDE_WINDOWS", p.adaptive && scaled > INT32_MAX)
        .define("EXCLUDE_PADDING", p.options.exclude_padding)
        .define("LOWEST", p.options.use_inf_as_limit ? -INFINITY : lowest)
        .define("WITH_INDICES", p.indices_info.has_value())
        .define("KERNEL_INDICES", p.options.use_kernel_indices)
        .define("CHANNELS_LAST", p.channels_last())
        .define("RUN", layout.run)
        .define("VECTOR_ALIGNMENT", layout.vector_alignment)
        .define("LOAD_X", layout.load_x)
        .define("STORE_X", layout.store_x)
        .define("PACK", layout.pack)
        .define("STAGED", work.staged)
        .define("OUTER_AXIS", layout.outer_axis)
        .define("BAND", layout.band)
        .define("SRC_STAGED", layout.src_staged)
        .define("DST_STAGED", layout.dst_staged)
        .define("SKEW", layout.skew)
        .define("LANES", layout.lanes)
        .define("PATCH", layout.patch)
        .define("GROUP", work.group_size)
        .define("RADIX", PoolPlan::radix)
        .define("TEAM", work.team)
        .define("SPLITS", work.splits);
    return {fmt::format("pool/{}.cl", work.method()), fmt::format("pool_{}", work.method()), options, layout.items,
            work.group_size};
}

void PoolKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &) const {
    const TensorArgument src = argument(tensors, ACL_SRC), dst = argument(tensors, ACL_DST_0),
                         indices = argument(tensors, ACL_DST_1);
    _plan.team > 0 ? function(src, dst, indices, argument(tensors, mailbox_role)) : function(src, dst, indices);
}

}  // namespace arm_like
