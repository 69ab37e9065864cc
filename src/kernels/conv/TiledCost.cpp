// Predicts the time of tiled.cl. It counts the cycles that a step takes of each of a core's resources; the busiest
// sets the pace, and what a job does before and after its steps is hidden only if something else can run meanwhile.
#include "src/core/Arithmetic.h"
#include "src/kernels/conv/Machine.h"
#include "src/kernels/conv/TiledLayout.h"

namespace arm_like {
namespace {

/// In cycles unless named otherwise. They were fitted to timings of many configurations on an H100.
struct Rates {
    double wgmma = 1.15;        ///< Over the instruction's nominal cycles, mostly for the clock's drop under load
    double wgmma_local = 1.15;  ///< The same for its reads of local memory
    double wgmma_least = 12;    ///< Of one instruction
    double wgmma_gap = 200;     ///< Between one team's steps
    double mma = 1.9;           ///< Of one m16n8 instruction
    double mma_local = 4.5;     ///< Of one fragment
    double fma = 1.12;          ///< Over one issue slot
    double fma_local = 2.2;     ///< Of one read of a cell
    double lone_warp = 0.35;    ///< What a scheduler loses if it has only one warp to choose from
    double barrier = 80;        ///< Of a step in lockstep
    double core_bytes = 36;     ///< What a core can take from the shared cache in a cycle
    double shared_bytes = 21;   ///< The same when all do
    double line = 2.0;          ///< For each cache line that a load touches
    double narrow_copy = 2.0;   ///< For a warp's access of less than a cell
    double copy = 5;            ///< Instructions for one piece
    double folded_copy = 2;     ///< And more for each folded axis
    double origin = 30;         ///< Instructions for one position
    double loader_instruction = 2.5;
    double latency = 800;       ///< Of a load that misses the core's cache
    double held_latency = 800;  ///< The same through registers
    double store = 10;          ///< Of one work-item's store, with its conversions
    double store_line = 1.2;    ///< For each line that it touches
    double job = 300;           ///< Of starting a job
    double exposed = 0.5;       ///< The share of a job's ends that a second team or group fails to hide
    double start = 1200;        ///< Of a launch, up to its first load
    double split = 2500;        ///< Of handing over partial sums
    double split_bytes = 30;    ///< What the last crew reads of them in a cycle
};
constexpr Rates rates;

/// One step's multiplications, by `warps` warps of the core at once.
double multiply_cycles(const TiledLayout &layout, double warps) {
    const Teams &t = layout.teams;
    const double pairs = layout.halo.taps * layout.cells / 2.0 * t.count();
    if (t.loop == MainLoop::WGMMA) {
        const double n = t.filters_first ? t.block : t.team_filters;
        return pairs * t.blocks * std::max({rates.wgmma * n / 2, rates.wgmma_local * (16 + n / 4), rates.wgmma_least});
    }
    const double idle = std::max(1.0, 4 / warps) * (1 + rates.lone_warp / std::max(1.0, warps / 4));
    if (t.loop == MainLoop::MMA)
        return pairs * overlapped(idle * rates.mma * t.blocks * t.team_filters / 8,
                                  rates.mma_local * (t.blocks + t.team_filters / 16.0));

    const double terms = std::min<int64_t>(4, layout.halo.depth), slots = t.block / 8.0;
    const double rows = layout.halo.column_blocks && !layout.halo.folded[1]
                            ? layout.halo.size.space[1] - layout.halo.box.space[1] + 1
                            : 1;
    const double reads = (slots + rows - 1) / rows + terms * t.team_filters / 16;
    return 2 * pairs * overlapped(idle * rates.fma * (terms * t.sums() + reads + 4) / 4, rates.fma_local * reads);
}

/// What loading one step takes.
struct LoadCycles {
    double transfer, issue;

    LoadCycles(const ConvRequest &request, const TiledLayout &layout, double busy_share) {
        const ConvProblem &p = request.problem;
        const Halo &halo = layout.halo;
        const double terms = std::min<int64_t>(halo.depth, layout.cells * layout.cell());
        const double run_bytes = terms * p.src.element_bytes(), pieces = std::ceil(terms / layout.piece);
        // Wide copies bypass the core's cache. Narrow ones find there what neighbouring taps brought.
        const bool cached = layout.piece * p.src.element_bytes() < 16 && halo.depth > p.channels();
        const double input_bytes =
            halo.positions * (layout.channels_adjacent ? std::max(32.0, run_bytes) : run_bytes) / (cached ? 3 : 1);
        const double bytes = input_bytes + (layout.resident ? 0 : 16 * layout.weight_cells());
        const double lines = layout.channels_adjacent ? pieces / layout.row_cells() : pieces / 16;
        const double narrow = layout.piece < layout.cell() ? rates.narrow_copy * pieces / 32 : 0;
        transfer = std::max(bytes / std::min(rates.core_bytes, rates.shared_bytes / busy_share),
                            halo.positions * (rates.line * lines + narrow));

        const double folds = halo.depth > p.channels() ? halo.folded[0] + halo.folded[1] + halo.folded[2] : 0;
        const double item_pieces = pieces / layout.row_cells();
        const double weights = layout.loaders ? 0 : 3.0 * layout.weight_cells() / layout.threads();
        const double instructions =
            item_pieces * (layout.loader_positions() * (rates.copy + rates.folded_copy * folds) +
                           (layout.steps() > 1 ? 8 * folds : 0)) +
            weights;
        issue = layout.tensor_maps
                    ? 0
                    : instructions * (layout.loaders ? rates.loader_instruction : layout.threads() / 128.0);
    }
};

/// Storing one job's results.
double store_cycles(const ConvProblem &p, const TiledLayout &layout) {
    const Teams &t = layout.teams;
    const int64_t dst_run = p.dst_run(p.filters());
    const double stores = double(t.sums()) / std::min<int64_t>(dst_run, layout.run(dst_run));
    const double lines = t.filters_first ? 4 : p.dst.stride.channel > 1 ? 4 : 8;
    return stores * std::max(rates.store, rates.store_line * lines * t.multipliers() / 32);
}

}  // namespace

double predict_tiled(const ConvRequest &request, const TiledLayout &layout) {
    const DeviceFacts &facts = request.facts;
    const Machine machine(facts);
    const Teams &teams = layout.teams;
    const double groups = layout.groups(facts), cores = std::min<double>(machine.cores, groups);
    const double core_jobs = layout.loaders ? std::ceil(layout.jobs() / groups) * std::ceil(groups / cores)
                                            : std::ceil(layout.jobs() / cores);
    const double together = std::min<double>(layout.groups_per_core(facts), std::ceil(groups / cores));

    const double multiply = multiply_cycles(layout, together * teams.multipliers() / 32);
    const LoadCycles load(request, layout, cores / machine.cores);
    const double table = layout.halo.addressing == Addressing::TABLE ? rates.held_latency / 2 : 0;
    const double aim = layout.tensor_maps ? 0 : rates.origin * layout.loader_positions() * rates.loader_instruction;
    const double steps = layout.job_steps();

    // What one group's step takes when it is alone bounds the pace too: only other groups can hide it.
    double step = 0, alone = 0;
    if (layout.loaders) {
        const double loading = load.issue + aim / steps + table + (layout.async ? 0 : rates.held_latency);
        step = overlapped(multiply, load.transfer);
        alone = std::max({loading, multiply / teams.count() + rates.wgmma_gap,
                          (multiply + load.transfer + rates.latency) / layout.stages});
    } else {
        const double wait = layout.async ? rates.latency / std::max(1, layout.stages - 1) : rates.held_latency;
        const bool overlaps = layout.stages > 1 && layout.async;
        step = overlapped(multiply + load.issue, load.transfer);
        alone = rates.barrier + table + load.issue + (overlaps ? std::max(multiply, wait) : multiply + wait);
    }
    step = overlapped(step, alone / together);

    const double ends = rates.job + store_cycles(request.problem, layout) + (layout.loaders ? 0 : aim + rates.latency);
    const bool hidden = together > 1 || (layout.loaders && teams.count() > 1);
    const double job =
        hidden ? overlapped(steps * step + rates.exposed * ends / together, ends / together) : steps * step + ends;
    const double first_step = rates.start + (layout.loaders ? aim + rates.latency : 0) + load.transfer;
    const double combine = layout.splits > 1 ? rates.split + 4.0 * (layout.splits + 1) * teams.slots() *
                                                                 teams.filters() / rates.split_bytes
                                             : 0;
    const double memory = machine.memory_cycles(request.bytes());
    const double cycles = first_step + overlapped((core_jobs - 1) * job + steps * step, memory) + ends + combine;

    // Where local memory is only cached global memory, staging is pure cost.
    const double penalty = facts.is_cpu() ? 2000 : facts.has_fast_local_memory() ? 1 : 4;
    const double us = Machine::launch_us + machine.microseconds(cycles) * penalty;
    return layout.splits > 1 && !facts.has_device_fence() ? Machine::paced(2, us + Machine::launch_us) : us;
}

}  // namespace arm_like
