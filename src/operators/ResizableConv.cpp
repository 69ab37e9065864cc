#include "src/operators/ResizableConv.h"

#include <deque>

#include "src/core/Arithmetic.h"
#include "src/core/CL/ProgramSource.h"
#include "src/core/CL/RunTimeSizes.h"
#include "src/device/DeviceModel.h"
#include "src/operators/ConvSelection.h"

namespace arm_like {
namespace {

/// A plan that is built already is taken unless another is predicted to be this much faster.
constexpr double worth_another_plan = 1.1;
/// A layer that needs more has a size in its epilogue or its channels, and so a plan for each.
constexpr size_t most_plans = 64;

/// The same problem, but aligned no better than each pixel is. The alignment of rows changes with the size.
ConvProblem with_unaligned_rows(ConvProblem problem) {
    for (Volume *volume : {&problem.src, &problem.dst})
        if (const int64_t run = volume->channel_run(); volume->offset / run % 2 == 0) volume->offset += run;
    return problem;
}

/// A problem's constants, parted into its sizes and all else that a plan may rely on.
struct ConvConstants {
    explicit ConvConstants(const ConvProblem &p) {
        static const KernelSpec::Names &varying = *varying_parameters("conv/problem.h");
        const CLBuildOptions options = p.options();
        kind.reserve(512);
        for (const CLBuildOptions::Option &option : options.all())
            if (varying.contains(option.name))
                sizes.define(option);
            else
                kind.append(option.text).append(" ");
        const bool ends_in_row = (p.dst.size.space[0] - 1) * p.geometry.stride[0] < p.src.size.space[0];
        for (const bool trait : {p.src.stride.channel == 1, p.dst.stride.channel <= 1, ends_in_row})
            kind += trait ? 'y' : 'n';
        kind += fmt::format("{} {}", p.src.channel_run(), p.dst_run(0));
    }

    CLBuildOptions sizes;
    std::string kind;
};

/// A plan for the size at which it was found.
struct KeptPlan {
    KeptPlan(ConvOption found, const ConvProblem &problem)
        : option(std::move(found)),
          plan(option.plan(with_unaligned_rows(problem))),
          kind(ConvConstants(problem).kind),
          tiles(plan.tiles()) {}

    int64_t tiles_for(const Axes &size) const {
        return ceil_div(boxes_over(size, plan.box.value_or(Axes{})), plan.tile_pixels);
    }

    /// Split reductions have counters for so many tiles, and persistent work-groups may have been told that they take
    /// one.
    bool can_take(int64_t count) const {
        return count <= tiles ||
               (plan.splits == 1 && (plan.max_groups == INT64_MAX || plan.max_groups < tiles * plan.columns));
    }

    /// In proportion to the tiles, from as many on as keep every core busy.
    double predict(int64_t count, const DeviceFacts &facts) const {
        const DeviceModel device(facts);
        const double busy = double(device.cores) / plan.columns * (plan.group_size > 0 ? 1 : device.core_items / 4);
        const double share = std::max<double>(count, busy) / std::max<double>(tiles, busy);
        return device.launch_us + std::max(option.predicted_us - device.launch_us, 0.) * share;
    }

    ConvPlan aimed_at(const ConvProblem &problem, const ConvConstants &constants) const {
        ConvPlan aimed = plan;
        aimed.problem = problem.with_merged_groups(plan.problem.merged / problem.merged);
        aimed.problem.weights_in_image = plan.problem.weights_in_image;
        if (aimed.launch_tiles > 0) aimed.launch_tiles = tiles_for(problem.dst.size);
        for (const CLBuildOptions::Option &size : constants.sizes.all()) aimed.options.define(size);
        return aimed;
    }

    ConvOption option;
    ConvPlan plan;
    std::string kind;
    int64_t tiles;
};

/// How much more a box of outputs overhangs the tensor at a typical size than at this one.
double overhang_elsewhere(const ConvPlan &plan, const RunTimeSizes &layer) {
    const Axes box = plan.box.value_or(Axes{}), &size = plan.problem.dst.size;
    const auto along = [&](const char *name, int64_t length, int64_t side) {
        return layer.is_steady(name, length) ? 1 : (length + (side - 1) / 2.) / round_up(length, side);
    };
    return along("DST_X", size.space[0], box.space[0]) * along("DST_Y", size.space[1], box.space[1]) *
           along("DST_Z", size.space[2], box.space[2]) * along("DST_N", size.batch, box.batch);
}

/// The length of a march is a constant.
bool marches(const ConvPlan &plan) { return plan.options.find("MARCH_TAPS").value_or("1") != "1"; }

/// The best of what a search finds that is likely to be good at other sizes too.
std::optional<KeptPlan> search_for_plan(const ConvRequest &request, const RunTimeSizes &layer,
                                        const std::set<std::string> &at_hand) {
    const RunTimeSizes::Scope plain(nullptr);
    std::optional<KeptPlan> best;
    double least = INFINITY;
    for (ConvOption &option : direct_options(with_unaligned_rows(request.problem), request.facts)) {
        if (option.predicted_us > 2 * least || (best && option.is_last_resort > best->option.is_last_resort)) break;
        KeptPlan found(std::move(option), request.problem);
        if (marches(found.plan)) continue;
        const double us = found.option.predicted_us * overhang_elsewhere(found.plan, layer) /
                          (at_hand.contains(found.option.name) ? worth_another_plan : 1);
        if (us < least) least = us, best = std::move(found);
    }
    return best;
}

}  // namespace

std::vector<ConvOption> resizable_options(const ConvRequest &request) {
    using enum RunTimeSizes::Mode;
    if (RunTimeSizes::mode() == LEARN) return register_options(request);  // Any plan shows which sizes change
    RunTimeSizes &layer = *RunTimeSizes::current();
    auto &kept = layer.kept<std::deque<KeptPlan>>();
    const auto constants = std::make_shared<const ConvConstants>(request.problem);

    std::vector<ConvOption> options;
    std::set<std::string> at_hand;
    for (const KeptPlan &one : kept) {
        const int64_t tiles = one.tiles_for(request.problem.dst.size);
        if (one.kind != constants->kind || !one.can_take(tiles)) continue;
        at_hand.insert(one.option.name);
        options.push_back({one.option.name, one.predict(tiles, request.facts),
                           [&one, constants](const ConvProblem &problem) { return one.aimed_at(problem, *constants); },
                           one.option.traits, one.option.is_last_resort});
    }
    if (RunTimeSizes::mode() == REUSE) return options;

    const std::optional<KeptPlan> found = search_for_plan(request, layer, at_hand);
    std::erase_if(options, [&](const ConvOption &option) { return !found || option.name != found->option.name; });
    for (ConvOption &option : options) option.predicted_us = found->option.predicted_us;
    if (!found || !options.empty()) return options;
    ConvOption option = found->option;
    option.plan = [&layer, &kept, one = *found, constants](const ConvProblem &problem) {
        // Even with a program at hand, it may need more room beside its packed weights.
        layer.outcome.is_new = true;
        if (RunTimeSizes::current() && RunTimeSizes::mode() == BUILD && kept.size() < most_plans) kept.push_back(one);
        return one.aimed_at(problem, *constants);
    };
    return {option};
}

}  // namespace arm_like
