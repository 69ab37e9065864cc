#include "src/operators/GateSelection.h"

#include "src/device/DeviceModel.h"

namespace arm_like {
namespace {

double predict_gate(const GateProblem &p, const GateTile &tile, const GateLayout &layout, const DeviceFacts &facts) {
    // In cycles: a load from the last cache, a barrier with the work around it, and adding one slice's share.
    constexpr double round_trip = 600, stage = 150, share = 6;
    // In bytes a cycle: what one core can draw from that cache, and what each gets when all do.
    constexpr double alone = 50, together = 25;
    const DeviceModel machine(facts);
    const double element = p.src.element_size(), scaled = p.scaled ? tile.gates * tile.pixels : 0;
    double bytes = 2 * scaled * element;
    double latency = round_trip * std::ceil(scaled / layout.dst_run / tile.group / GateLayout::scale_batch);
    for (const GateLayout::Product &product : {layout.mean, layout.first, layout.second}) {
        const int64_t turns = ceil_div(product.columns / product.run * product.slices, tile.group);
        bytes += element * product.rows * product.columns;
        latency += round_trip * turns * ceil_div(product.rows, product.slices * GateLayout::batch) + 2 * stage +
                   share * product.slices * ceil_div(product.columns, tile.group);
    }
    const double per_core = ceil_div(layout.groups, machine.cores), waves = std::ceil(per_core * tile.group / 1024);
    const double moving = std::max(per_core * bytes / alone, layout.groups * bytes / machine.cores / together);
    const double tensors = p.src.total_size() + (p.scaled ? 2 : 1) * p.dst.total_size();
    return machine.launch_us +
           machine.microseconds(overlapped(moving + waves * latency, machine.memory_cycles(tensors)));
}

/// All the gates, and the equal shares of them whose weights are aligned.
std::vector<int64_t> gate_counts(int64_t gates) {
    std::vector<int64_t> counts{gates};
    for (int64_t count = 32; count < std::min<int64_t>(gates, 320); count += GateProblem::row_alignment)
        if (gates % count == 0) counts.push_back(count);
    return counts;
}

}  // namespace

Selection select_gate(const GateProblem &problem, const DeviceFacts &facts) {
    Selection selection{.problem = problem.describe()};
    const auto shared = std::make_shared<const GateProblem>(problem);
    selection.again = [=](const DeviceFacts &other) { return select_gate(*shared, other); };
    const int64_t pixels = product(GateProblem::volume(problem.dst).size.space);
    if (std::max(pixels, product(GateProblem::volume(problem.src).size.space)) > 1 << 24) return selection;

    for (int64_t group = fitting_group_size(facts, 256); group <= fitting_group_size(facts, 1024); group *= 2)
        for (const int64_t gates : gate_counts(problem.gates()))
            for (int64_t parts = 1; parts == 1 || (parts <= pixels && 2 * pixels * gates >= 8 * parts * group);
                 parts *= 2) {
                const GateTile tile{gates, ceil_div(pixels, parts), group};
                const GateLayout layout(problem, tile);
                if (size_t(layout.local_bytes) > facts.local_bytes || tile.gates * tile.pixels > 1 << 30) continue;
                const auto make = [shared, tile](const CLCompileContext &context) {
                    auto op = std::make_unique<ClOperator>();
                    op->add<GateKernel>(ClOperator::Stage::RUN, context, *shared, tile);
                    return op;
                };
                selection.candidates.push_back({fmt::format("gate {}x{} group={}", tile.pixels, gates, group),
                                                predict_gate(problem, tile, layout, facts), make});
            }
    return selection;
}

}  // namespace arm_like
