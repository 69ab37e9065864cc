#include "src/kernels/layers/SoftmaxKernel.h"

#include <numeric>

#include "src/kernels/Defines.h"

namespace arm_like {

void SoftmaxKernel::configure(const CLCompileContext &context, const Softmax &softmax) {
    _softmax = softmax;
    specialise(context, softmax.dst.shape());
    expect(softmax.dst.role, &softmax.dst.info);
    expect(softmax.src.role, &softmax.src.info);
}

Window SoftmaxKernel::whole_lines(Window box) const {
    box.set(_softmax.axis, {0, static_cast<int>(_softmax.src.axes[_softmax.axis].size)});
    return box;
}

BoxKernel::Launch SoftmaxKernel::plan(const Window &box) const {
    const DeviceFacts &facts = _context.facts();
    const size_t axis = _softmax.axis;
    const View dst = _softmax.dst.within(whole_lines(box)), src = _softmax.src.within(whole_lines(box));
    std::array starts{dst.sliced(axis, 0, 1), src.sliced(axis, 0, 1)};
    simplify_together(starts);
    const int64_t length = src.axes[axis].size, lines = starts[0].elements(), widest = 16 / src.info.element_size();
    const int64_t src_step = src.axes[axis].step, dst_step = dst.axes[axis].step;

    const bool side_by_side = lines > 1 && starts[1].axes[0].step < src_step;
    const int64_t along =
        dst.width_along(axis, src.width_along(axis, std::gcd(widest, std::gcd(box[axis].start(), box[axis].end()))));
    const int64_t across =
        side_by_side
            ? starts[0].width_along(0, starts[1].width_along(0, std::gcd(int64_t{4}, std::gcd(src_step, dst_step))))
            : 1;

    // Enough members to hold a line in registers, and more while the device has room. Lines that lie side by side
    // keep a few neighbours in each group, for whole cache lines.
    const int64_t loads = length / along, jobs = lines / across, held = 32 / (along * across);
    const int64_t largest = fitting_group_size(facts, 512, 8 * across),
                  neighbours = side_by_side ? std::min<int64_t>(jobs, 32 / std::min<int64_t>(across, 2)) : 1;
    int64_t team = 1;
    const auto wants_more = [&] {
        return team * held < loads || jobs * team < facts.compute_units * 256 || (!side_by_side && team * along < 8);
    };
    while (!facts.is_cpu() && 2 * team <= std::min(loads, largest / neighbours) && wants_more()) team *= 2;
    const int64_t group =
        std::min<int64_t>(largest, std::max<int64_t>(128, team * std::bit_ceil<uint64_t>(neighbours)));

    CLBuildOptions options;
    define_elements(options, src.info.data_type(),
                    {dst.span(), src.span(), jobs * team, 2 * length * std::max(src_step, dst_step)});
    options.define_token("DST", starts[0].initialiser())
        .define_token("SRC", starts[1].initialiser())
        .define("DST_STEP", dst_step)
        .define("SRC_STEP", src_step)
        .define("LENGTH", length)
        .define("LINES", lines)
        .define("BEGIN", box[axis].start())
        .define("END", box[axis].end())
        .define("BETA", _softmax.beta)
        .define("LOGARITHM", _softmax.logarithm)
        .define("SIDE_BY_SIDE", side_by_side)
        .define("ALONG", along)
        .define("ACROSS", across)
        .define("TEAM", team)
        .define("GROUP", group);
    return {"layers/softmax.cl", "softmax", options, jobs * team, group};
}

void SoftmaxKernel::bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const {
    function(_softmax.dst.argument(tensors, whole_lines(box)), _softmax.src.argument(tensors, whole_lines(box)));
}

}  // namespace arm_like
