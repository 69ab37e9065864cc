// Counts what one work-item does, and turns that into the cycles of a core. The weights were fitted to an H100.
#include "src/operators/PoolCost.h"

#include <cmath>
#include <numeric>

#include "src/device/DeviceModel.h"

namespace arm_like {
namespace {

struct PoolWork {
    double loads, stores, instructions, registers;
    /// Round trips to memory that follow one another.
    double trips;
    /// How many times each input is fetched from beyond the compute unit's cache.
    double fetches = 1;
    double local_bytes = 0;  ///< Of the work-group
};

PoolWork pool_tile_work(const PoolProblem &problem, const PoolPlan &plan, const PoolLayout &layout) {
    const Geometry &window = problem.geometry;
    const Xyz &used = layout.inputs;
    const auto open = [&](int axis) -> double {
        return std::min(plan.tile[axis], ceil_div(window.extent(axis), window.stride[axis]));
    };

    const double rows = used[2] * used[1], row = double(plan.tile[0] * layout.run) / layout.pack,
                 results = row * plan.tile[1] * plan.tile[2];
    const double loads = layout.loads, stores = double(product(plan.tile)) / layout.store_x;
    const double merges = row * (rows * (window.kernel[0] - 1) + used[2] * plan.tile[1] * (window.kernel[1] - 1)) +
                          results * (window.kernel[2] - 1);
    const double conversions = problem.src.element_bytes() < 4 && layout.pack == 1 ? rows * used[0] * layout.run : 0;
    const double live =
        row * (open(1) + (window.kernel[2] > 1 ? open(2) * plan.tile[1] : 0)) * (problem.indices_info ? 2 : 1);
    PoolWork work{.loads = loads,
                  .stores = stores,
                  .instructions = 46 + 15 * rows + 1.2 * loads + 6 * stores + 1.5 * conversions +
                                  0.44 * merges * (problem.indices_info ? 5 : 1) + results,
                  .registers = 24 + 1.6 * live + 0.46 * loads,
                  .trips = 1 + loads / 25};
    if (plan.staged > 0) {
        // Tiles that overhang the output test their every access.
        for (int axis = 0; axis < 3; ++axis)
            if (problem.dst.size.space[axis] % plan.tile[axis] != 0) work.instructions += loads + stores;
        work.instructions += 76;
        work.trips = 5.5;
        work.local_bytes = (layout.src_staged + layout.dst_staged) * problem.src.element_bytes();
        return work;
    }

    // The tiles of a work-group share their edges through the cache.
    double neighbours = std::max(1., double(plan.group_size) / layout.lanes);
    for (int axis = 0; axis < 3; ++axis) {
        const double tiles = std::clamp<double>(neighbours, 1, layout.count.space[axis]),
                     covered = tiles * plan.tile[axis];
        work.fetches *= std::max(1., std::min<double>(window.extent(axis) + (covered - 1) * window.stride[axis],
                                                      problem.src.size.space[axis]) /
                                         (covered * window.stride[axis]));
        neighbours /= tiles;
    }
    return work;
}

PoolWork pool_team_work(const PoolProblem &problem, const PoolPlan &plan, const PoolLayout &layout) {
    const double taps = product(problem.geometry.kernel);
    const double loads = layout.loads;
    const auto rounds = [](double parts) { return std::ceil(std::log2(parts) / std::log2(PoolPlan::radix)); };
    const double tasks = std::ceil(double(layout.run) / plan.team);
    const double addressing = problem.geometry.kernel[0] == taps ? 3.1 : 22;
    return {.loads = loads,
            .stores = plan.team == 1 ? 1 : tasks,
            .instructions = 95 + loads * (addressing + 5.1 * layout.run * layout.load_x) +
                            rounds(plan.team) * (6.4 + 2 * layout.run),
            .registers = 32,
            .trips = std::ceil(loads / 8) + 0.15 * rounds(plan.team) +
                     tasks * rounds(plan.splits) * (2.5 + 0.48 * std::min(plan.splits, PoolPlan::radix)),
            .fetches = std::max(1., taps * problem.dst.elements() / problem.src.elements() / 4)};
}

/// The blocks of memory that one access of a warp touches. Its work-items form rows: they lie `pitch` bytes apart
/// within a row, and the rows lie `row_pitch` apart.
struct WarpFootprint {
    double row_items;
    int64_t pitch, row_pitch;

    double blocks(int64_t block_bytes) const {
        const double items = std::min(row_items, 32.), rows = 32 / items;
        const double straddles = 1 - double(std::gcd(row_pitch, block_bytes)) / block_bytes;
        const double row = std::max(1., items * std::min(pitch, block_bytes) / block_bytes + straddles);
        return std::min(rows * row, std::max(row, rows * row_pitch / block_bytes + straddles));
    }
};

/// `step` is the pixels of the tensor from one tile to the next.
WarpFootprint warp_footprint(const PoolProblem &problem, const PoolPlan &plan, const PoolLayout &layout,
                             const Volume &tensor, const Xyz &step) {
    const int64_t bytes = tensor.element_bytes();
    const auto pitch_along = [&](int axis) {
        while (axis < 3 && layout.count.space[axis] == 1) ++axis;
        return bytes * (axis < 3 ? step[axis] * tensor.stride.space[axis] : tensor.stride.channel);
    };
    const bool shared = plan.team > 1 && &tensor == &problem.src;
    if (problem.channels_are_inner())
        return {double(std::min(layout.lanes, plan.group_size / std::max<int64_t>(plan.team, 1))), bytes * layout.run,
                shared || product(layout.count.space) == 1 ? bytes * tensor.size.channel : pitch_along(0)};
    if (shared) return {double(plan.team), bytes * layout.load_x, pitch_along(0)};
    return {double(layout.count.space[0]), bytes * step[0], pitch_along(1)};
}

}  // namespace

std::optional<double> predict_pool(const PoolProblem &problem, const PoolPlan &plan, const PoolLayout &layout,
                                   const DeviceFacts &facts) {
    const PoolWork work = plan.team > 0 ? pool_team_work(problem, plan, layout) : pool_tile_work(problem, plan, layout);
    const DeviceModel device(facts);
    if (plan.team == 0 && (work.registers > (facts.has_fast_local_memory() ? 160 : mobile_registers) ||
                           work.instructions > (facts.is_cpu() ? 1000 : 6000)))
        return std::nullopt;

    const int cores = facts.is_cpu() ? facts.compute_units : device.cores;
    const double groups = ceil_div(ceil_div(layout.items, plan.group_size), cores);
    const double group_warps = ceil_div(plan.group_size, 32), warps = groups * group_warps;
    const double issue =
        warps * work.instructions / 4 * (work.registers > device.item_registers ? 3 : 1);  // It spills.
    // A CPU runs work-items one after another.
    if (facts.is_cpu()) return 32 * issue / facts.clock_mhz;

    const double share = double(problem.src.element_bytes()) / cores;
    const double src_bytes = share * problem.src.elements(), dst_bytes = share * problem.dst.elements();
    Xyz src_step = plan.tile;
    for (int axis = 0; axis < 3; ++axis) src_step[axis] *= problem.geometry.stride[axis];
    const WarpFootprint reads = warp_footprint(problem, plan, layout, problem.src, src_step),
                        writes = warp_footprint(problem, plan, layout, problem.dst, plan.tile);

    // Loads pass through the compute unit's cache by lines. Stores go on to the shared cache by sectors, full or not.
    const bool staged = plan.staged > 0;
    const double lines = staged
                             ? work.loads + work.stores
                             : work.loads * (0.46 + 0.28 * reads.blocks(128)) + 5.1 * work.stores * writes.blocks(128);
    const double written = staged ? dst_bytes : warps * work.stores * writes.blocks(32) * 32;
    const double fits =
        std::min({std::min(1024, device.core_items) / 32.0 / group_warps,
                  device.core_registers / 32.0 / work.registers / group_warps, 67000 / (work.local_bytes + 1)});
    const double life = 290 * work.trips + work.instructions + 14 * lines;

    const std::array limits{(src_bytes + dst_bytes) / (device.memory_rate + 0.5),
                            src_bytes * work.fetches / 32 + written / 31, warps * lines, issue,
                            groups / std::max(1., std::floor(fits)) * life};
    // The limits hinder each other a little before any is reached. The last work-items end alone.
    double sum = 0;
    for (const double cycles : limits) sum += std::pow(cycles, 4);
    return device.launch_us - 0.4 + (std::pow(sum, 0.25) + 1.1 * life + 1.1 * groups) / facts.clock_mhz;
}

}  // namespace arm_like
