#include "src/operators/SeparableSelection.h"

#include "src/device/DeviceModel.h"
#include "src/operators/ConvSelection.h"

namespace arm_like {
namespace {

double predict_separable(const SeparableProblem &p, const SeparableTile &tile, const DeviceFacts &facts) {
    const DeviceModel machine(facts);
    const double taps = p.depthwise.taps(), run = p.depthwise.src.channel_run(), slices = tile.slices(p);
    const double runs = tile.pixels * p.channels() / run, outputs = tile.pixels * tile.filters;
    const double steps = std::ceil(p.channels() / slices / 4);
    const double instructions = runs * (taps * (3 * run + 6) + 60) + tile.group * steps * (17 * tile.rows + 28) +
                                outputs * (2 * slices + 60) + tile.group * 80;
    const double bytes =
        p.channels() * p.depthwise.src.element_bytes() * (tile.filters + taps + tile.pixels * taps / 2);
    const double latency = (tile.early ? 700 : 1200) * std::ceil(runs / tile.group) + 12 * slices + 600;

    const double per_core = ceil_div(tile.groups(p), machine.cores);
    const double waves = std::ceil(per_core * tile.group / 512);
    const double cycles = per_core * overlapped(instructions / 100, bytes / 40) + waves * latency;
    const double moved = (p.depthwise.src.elements() + p.pointwise.dst.elements()) * p.depthwise.src.element_bytes();
    return machine.launch_us + machine.microseconds(overlapped(cycles, machine.memory_cycles(moved)));
}

}  // namespace

Selection select_separable(const SeparableProblem &problem, const DeviceFacts &facts) {
    const auto &[depthwise, pointwise] = problem;
    Selection selection{.problem = fmt::format("{} then {}", depthwise.describe(), pointwise.describe())};
    if (depthwise.is_quantized() || pointwise.is_quantized() || depthwise.channels() != 1 || depthwise.filters() != 1 ||
        depthwise.taps() > 49 || problem.channels() % 4 != 0 || problem.channels() * problem.filter_pitch() > 1 << 28 ||
        pointwise.groups != 1 || !pointwise.is_pointwise())
        return selection;

    const auto shared = std::make_shared<const SeparableProblem>(problem);
    selection.again = [=](const DeviceFacts &other) { return select_separable(*shared, other); };
    const int64_t smallest = fitting_group_size(facts, 128);
    for (const int64_t group : {smallest, 2 * smallest, 4 * smallest})
        for (const int64_t filters : {8, 16, 24, 32, 48, 64, 96})
            for (const int64_t pixels : {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96})
                for (const bool early : {false, true}) {
                    const SeparableTile tile{pixels, filters,
                                             pixels <= 8       ? pixels
                                             : pixels % 8 == 0 ? 8
                                                               : 6,
                                             group, early};
                    if ((early && facts.ptx == 0) || size_t(group) > facts.max_work_group ||
                        filters > problem.filter_pitch() || filters / 4 * pixels / tile.rows > group ||
                        pixels * filters > 8 * group)
                        continue;
                    // A work-item's weights wait in up to 32 registers.
                    const int64_t weight_bytes =
                        16 * ceil_div(problem.channels() / 4, tile.slices(problem)) * depthwise.src.element_bytes();
                    if (weight_bytes > 4 * 32 || size_t(tile.local_bytes(problem)) > facts.local_bytes) continue;
                    const auto make = [shared, tile](const CLCompileContext &context) {
                        auto op = std::make_unique<ClOperator>();
                        op->add<SeparableKernel>(ClOperator::Stage::RUN, context, *shared, tile);
                        return op;
                    };
                    selection.candidates.push_back(
                        {fmt::format("separable {}x{} group={}{}", pixels, filters, group, early ? " early" : ""),
                         predict_separable(problem, tile, facts), make});
                }
    return selection;
}

bool separable_wins(const SeparableProblem &problem, const DeviceFacts &facts) {
    if (!facts.has_fast_local_memory()) return false;
    const Selection fused = select_separable(problem, facts);
    return !fused.candidates.empty() &&
           stream_us(fused, facts) < 0.8 * (stream_us(select_conv(problem.depthwise, facts), facts) +
                                            stream_us(select_conv(problem.pointwise, facts), facts));
}

}  // namespace arm_like
