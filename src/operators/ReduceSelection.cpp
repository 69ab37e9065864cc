#include "src/operators/ReduceSelection.h"

#include <set>

#include "src/core/CL/RunTimeSizes.h"
#include "src/device/DeviceModel.h"
#include "src/kernels/layers/ReduceKernel.h"

namespace arm_like {
namespace {

constexpr size_t most_reduction_candidates = 16;
/// A longer running sum would lose digits.
constexpr int64_t most_batches = 1024;
/// The registers in which a work-item holds elements, and those that it needs besides.
constexpr int64_t most_held_words = 40, spare_registers = 48;

/// What each work-item of one launch does.
struct ReduceWork {
    double items;
    double passes;    ///< Over its share of the elements, reading or writing
    double partials;  ///< The totals of splits that it merges
};

double predict_reduce_launch(const ReduceLayout &layout, const ReduceTile &tile, const ReduceWork &work,
                             const DeviceFacts &facts) {
    const DeviceModel machine(facts);
    const double elements = work.passes * layout.steps(tile) * layout.run(), meetings = std::log2(tile.team);
    const double instructions = 90 + 7 * elements + 10 * layout.fields * layout.across * (meetings + work.partials);
    const double groups = std::ceil(work.items / tile.group);
    if (facts.is_cpu()) {
        const double longest = std::ceil(groups / facts.compute_units) * std::min<double>(tile.group, work.items);
        return 10 + machine.microseconds(longest * instructions / 2);
    }

    // Memory moves whole sectors, and likes whole cache lines. A team that walks along a line finds the rest of those
    // in the cache, and on a mobile GPU so does one work-item.
    const int64_t neighbours = layout.side_by_side ? std::min(tile.group / tile.team, layout.jobs()) : tile.team;
    const double piece = neighbours * layout.run() * layout.element_bytes, sector = facts.is_mobile() ? 64 : 32;
    const double sectors = facts.is_mobile() && !layout.side_by_side ? 1 : std::max(1., sector / piece);
    const double waste = sectors * (1 + (layout.side_by_side ? 8 : 3) / std::clamp(piece, sector, 256.));
    const double bytes =
        work.passes * layout.count * layout.length * layout.element_bytes * waste * (layout.leaves_gaps ? 1.4 : 1);

    // In cycles: a load from memory and from the last cache, and one step of a team's meeting.
    constexpr double round_trip = 700, cached_trip = 300;
    const double meeting = (facts.is_mali() ? 400 : 30) + 10 * layout.across * layout.fields;
    const double per_core = std::ceil(groups / machine.cores),
                 waves = std::ceil(per_core * tile.group / machine.usual_items);
    const double latency = waves * (round_trip * std::ceil(work.passes / 2) * layout.batches(tile) + instructions +
                                    cached_trip * std::ceil(work.partials / 4) + meeting * meetings);
    // One core draws about 40 bytes a cycle from the last cache.
    const double drawn = bytes / groups + tile.group * work.partials * layout.across * 16;
    const double throughput = per_core * std::max(tile.group * instructions / 128, drawn / 40);
    return machine.launch_us +
           machine.microseconds(overlapped(overlapped(latency, throughput), machine.memory_cycles(bytes)));
}

double predict_reduction(const Reduction &reduction, const ReduceLayout &layout, const ReduceTile &tile,
                         const DeviceFacts &facts) {
    const double items = layout.jobs() * tile.team;
    const bool writes_all = reduction.is_elementwise();
    if (layout.parts(tile) == 1) {
        const double passes = !writes_all ? 1 : layout.batches(tile) == 1 ? 2 : 3;
        return predict_reduce_launch(layout, tile, {items, passes, 0}, facts);
    }
    const double partials = ceil_div(layout.parts(tile), tile.team);
    const ReduceWork second =
        writes_all ? ReduceWork{items * tile.splits, 2, partials} : ReduceWork{items, 0, partials};
    return DeviceModel(facts).paced(2, predict_reduce_launch(layout, tile, {items * tile.splits, 1, 0}, facts) +
                                           predict_reduce_launch(layout, tile, second, facts));
}

/// Powers of two, and the counts that give each core a few whole work-groups.
std::set<int64_t> split_counts(const ReduceLayout &layout, int64_t team, int64_t group, const DeviceFacts &facts) {
    const int64_t most = ceil_div(layout.length / layout.along, team * layout.held_runs);
    std::set<int64_t> counts;
    const auto add = [&](int64_t count) { counts.insert(ceil_div(most, ceil_div(most, std::max<int64_t>(count, 1)))); };
    if (layout.length_varies) {
        for (int64_t count = 1; count <= most; count *= 2) counts.insert(count);
        return counts;
    }
    for (int64_t count = 1; count <= most; count *= 2) add(count);
    for (const int64_t each : {1, 2, 4, 8}) add(each * facts.compute_units * (group / team) / layout.jobs());
    return counts;
}

/// Whether the device has the registers for a tile that holds.
bool can_hold(const ReduceLayout &layout, const ReduceTile &tile, const DeviceFacts &facts) {
    const DeviceModel machine(facts);
    const int64_t words = layout.steps(tile) * layout.held_words(), registers = tile.group * (words + spare_registers);
    if (facts.is_cpu() || machine.item_registers <= 128 || words > most_held_words ||
        registers > machine.core_registers)
        return false;
    // Usual batches leave room for more work-items, so they serve wherever a larger team would make do with one.
    return layout.parts(tile) == 1 && layout.steps(tile) > layout.held_runs && tile.team >= 256;
}

std::vector<ReduceTile> reduce_tiles(const Reduction &reduction, const ReduceLayout &layout, const DeviceFacts &facts) {
    std::vector<ReduceTile> tiles;
    const int64_t largest = fitting_group_size(facts, facts.has_fast_local_memory() ? 512 : 128);
    const int64_t runs = layout.length / layout.along;
    for (int64_t group = std::max<int64_t>(1, largest / 4); group <= largest; group *= 2)
        for (int64_t team = 1; team <= (facts.is_cpu() ? 1 : group) && team < 2 * runs; team *= 2) {
            for (const int64_t splits : split_counts(layout, team, group, facts))
                tiles.push_back({team, group, splits, layout.siblings > 1});
            const ReduceTile holding{team, group, 1, layout.siblings > 1, true};
            if (reduction.is_elementwise() && can_hold(layout, holding, facts)) tiles.push_back(holding);
        }
    std::erase_if(tiles, [&](const ReduceTile &tile) {
        return size_t(layout.local_bytes(tile)) > facts.local_bytes || layout.batches(tile) > most_batches;
    });
    return tiles;
}

}  // namespace

std::unique_ptr<ClOperator> make_reduction(const CLCompileContext &context, const Reduction &reduction,
                                           const ReduceTile &tile) {
    using enum ReduceKernel::Part;
    const ReduceLayout layout(reduction, context.facts(), tile.has_siblings);
    const bool has_halves = layout.parts(tile) > 1;
    auto op = std::make_unique<ClOperator>();
    if (has_halves) op->reserve(ACL_INT_0, layout.partials(tile), Workspace::Lifetime::RUN);
    if (has_halves) op->add<ReduceKernel>(ClOperator::Stage::RUN, context, reduction, tile, FIRST_HALF);
    op->add<ReduceKernel>(ClOperator::Stage::RUN, context, reduction, tile, has_halves ? SECOND_HALF : WHOLE);
    return op;
}

Selection select_reduction(const Reduction &reduction, const DeviceFacts &facts) {
    require(!reduction.finds_place() || reduction.axes.count() == 1, "a place is found along one axis, not {}",
            reduction.axes.count());
    const auto shared = std::make_shared<const Reduction>(reduction);
    std::vector<std::pair<double, ReduceTile>> tiles;
    for (const bool has_siblings : {false, true}) {
        const ReduceLayout layout(reduction, facts, has_siblings);
        if (has_siblings && (!layout.suits_siblings || !reduction.is_elementwise())) continue;
        for (const ReduceTile &tile : reduce_tiles(reduction, layout, facts))
            tiles.emplace_back(predict_reduction(reduction, layout, tile, facts), tile);
    }
    std::ranges::stable_sort(tiles, {}, &decltype(tiles)::value_type::first);
    // A layer for many sizes looks among them for those that it has built.
    if (!RunTimeSizes::current()) tiles.resize(std::min(tiles.size(), most_reduction_candidates));

    Selection selection{.problem = reduction.describe(),
                        .allows_in_place = reduction.is_elementwise(),
                        .again = [=](const DeviceFacts &other) { return select_reduction(*shared, other); }};
    for (const auto &entry : tiles) {
        const ReduceTile tile = entry.second;
        const auto make = [shared, tile](const CLCompileContext &context) {
            return make_reduction(context, *shared, tile);
        };
        const std::string name =
            fmt::format("reduce team={} group={} splits={}{}{}", tile.team, tile.group, tile.splits,
                        tile.has_siblings ? " siblings" : "", tile.holds ? " holds" : "");
        selection.candidates.push_back({name, entry.first, make});
    }
    return selection;
}

}  // namespace arm_like
