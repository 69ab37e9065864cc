#include "src/operators/GateSelection.h"

#include "src/device/DeviceModel.h"

namespace arm_like {
namespace {

/// A load from the last cache, a barrier with the work around it, and adding one slice's share.
constexpr double trip_cycles = 600, barrier_cycles = 150, share_cycles = 6;

/// What one work-group does.
struct GateWork {
    GateWork(const GateProblem &p, const GateTile &tile, const GateLayout &layout) {
        const double element = p.src.element_size(), scaled = p.scaled ? tile.gates * tile.pixels : 0;
        // What is exchanged through global memory makes a trip there after each barrier.
        const double barrier = barrier_cycles + (layout.scratch_floats > 0 ? trip_cycles : 0);
        bytes = 2 * scaled * element;
        latency = trip_cycles * std::ceil(scaled / layout.dst_run / tile.group / layout.scale_batch);
        for (const GateLayout::Product &product : {layout.mean, layout.first, layout.second}) {
            const int64_t turns = ceil_div(product.columns / product.run * product.slices, tile.group);
            bytes += element * product.rows * product.columns;
            if (layout.scratch_floats > 0) bytes += 2 * 4 * product.columns * product.slices;
            latency += trip_cycles * turns * ceil_div(product.rows, product.slices * layout.batch) + 2 * barrier +
                       share_cycles * product.slices * ceil_div(product.columns, tile.group);
        }
    }

    double bytes, latency;
};

double desktop_gate_cycles(const GateProblem &p, const GateTile &tile, const GateLayout &layout,
                           const DeviceFacts &facts) {
    // In bytes a cycle: what one core can draw from the last cache, and what each gets when all do.
    constexpr double alone = 50, together = 25;
    const DeviceModel machine(facts);
    auto [bytes, latency] = GateWork(p, tile, layout);
    if (facts.is_linked) {  // Each product's first batch arrives during the wait for the layer before.
        const double first = p.src.element_size() * layout.first.rows * layout.first.columns;
        bytes -= std::min<double>(first, 16 * layout.batch * tile.group);
        latency -= 2 * trip_cycles;
    }
    const double per_core = ceil_div(layout.groups, machine.cores),
                 waves = std::ceil(per_core * tile.group / machine.usual_items);
    const double moving = std::max(per_core * bytes / alone, layout.groups * bytes / machine.cores / together);
    const double tensors = p.src.total_size() + (p.scaled ? 2 : 1) * p.dst.total_size();
    return overlapped(moving + waves * latency, machine.memory_cycles(tensors));
}

/// A work-group has one compute unit, which may be a small part of a core, and is given only that part's share of the
/// last cache's rate. Memory is slow enough here for the weights to count.
double mobile_gate_cycles(const GateProblem &p, const GateTile &tile, const GateLayout &layout,
                          const DeviceFacts &facts) {
    const DeviceModel machine(facts);
    const auto [bytes, latency] = GateWork(p, tile, layout);
    const double part = facts.lanes_per_unit / 128., per_unit = ceil_div(layout.groups, facts.compute_units);
    const double resident = std::max(1., std::floor(part * machine.core_registers / mobile_registers / tile.group));
    const double tensors = p.src.total_size() + (p.scaled ? 2 : 1) * p.dst.total_size() + p.parameters().total_size();
    return overlapped(
        overlapped(per_unit * bytes / (part * machine.cached_rate), std::ceil(per_unit / resident) * latency),
        machine.memory_cycles(tensors));
}

double predict_gate(const GateProblem &p, const GateTile &tile, const GateLayout &layout, const DeviceFacts &facts) {
    const DeviceModel machine(facts);
    return machine.launch_us +
           machine.microseconds((facts.is_mobile() ? mobile_gate_cycles : desktop_gate_cycles)(p, tile, layout, facts));
}

/// Scratch is for vectors that stay in a cache.
bool has_room(const GateLayout &layout, const DeviceFacts &facts) {
    if (layout.scratch_floats == 0) return size_t(layout.exchanged_bytes) <= facts.local_bytes;
    return layout.exchanged_bytes <= 32 << 10 && layout.scratch().total_size() <= facts.max_allocation;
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

    // A mobile GPU may have too few registers for a larger work-group.
    const int64_t largest =
        fitting_group_size(facts, facts.is_mobile() ? 256 : std::min(1024, DeviceModel(facts).core_items));
    for (int64_t group = fitting_group_size(facts, 256); group <= largest; group *= 2)
        for (const int64_t gates : gate_counts(problem.gates()))
            for (int64_t parts = 1; parts == 1 || (parts <= pixels && 2 * pixels * gates >= 8 * parts * group);
                 parts *= 2) {
                const GateTile tile{gates, ceil_div(pixels, parts), group};
                const GateLayout layout(problem, tile, facts);
                if (!has_room(layout, facts) || tile.gates * tile.pixels > 1 << 30) continue;
                const auto make = [shared, tile, layout](const CLCompileContext &context) {
                    auto op = std::make_unique<ClOperator>();
                    if (layout.scratch_floats > 0) op->reserve(ACL_INT_0, layout.scratch(), Workspace::Lifetime::RUN);
                    op->add<GateKernel>(ClOperator::Stage::RUN, context, *shared, tile);
                    return op;
                };
                selection.candidates.push_back({fmt::format("gate {}x{} group={}", tile.pixels, gates, group),
                                                predict_gate(problem, tile, layout, facts), make});
            }
    return selection;
}

}  // namespace arm_like
