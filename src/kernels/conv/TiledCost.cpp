// Predicts the time of tiled.cl. It counts the cycles that a step takes of each of a core's resources; the busiest
// sets the pace, and what a job does before and after its steps is hidden only if something else can run meanwhile.
#include "src/core/Arithmetic.h"
#include "src/kernels/conv/Machine.h"
#include "src/kernels/conv/TiledLayout.h"

namespace arm_like {
namespace {

/// In cycles unless named otherwise. They are fitted to the times of several thousand configurations on an H100, so
/// each also absorbs some of what the model leaves out: read them as weights, not as properties of the chip.
struct Rates {
    double wgmma = 0.929;               ///< For each of an instruction's nominal cycles
    double wgmma_local = 0.995;         ///< The same for its reads of local memory
    double wgmma_least = 17.9;          ///< Of one instruction
    double wgmma_gap = 244;             ///< Between one team's steps
    double mma = 1.88;                  ///< Of one m16n8 instruction
    double mma_local = 3.56;            ///< Of one fragment
    double fma = 1.1;                   ///< Of one instruction of the fma loop
    double fma_local = 1.13;            ///< Of one read of a cell
    double fma_loop = 1.64;             ///< Instructions around each cell's products
    double wide_team = 0.0521;          ///< What more than 64 sums cost in registers
    double lone_warp = 0.364;           ///< What a scheduler loses if it has only one warp to choose from
    double barrier = 36.4;              ///< Of a step in lockstep
    double barrier_warp = 65.5;         ///< Of issue, for each warp that meets it
    double core_bytes = 64.6;           ///< What a core can take from the shared cache in a cycle
    double shared_bytes = 48.5;         ///< The same when all do
    double weight_byte = 0.365;         ///< What a byte of weights, which all cores read at once, counts as
    double local_write = 0.00211;       ///< Of local memory, for each byte loaded
    double energy = 0.00481;            ///< For each byte loaded, as the clock drops
    double half_sector = 0.331;         ///< For each row of under 32 bytes, whose neighbour is fetched again later
    double far_row = 0.156;             ///< For each part of a cache line, when the input is too large for the cache
    double line = 2.21;                 ///< For each row of cells that work-items load
    double box_row = 2.09;              ///< The same for the copy engine
    double narrow_copy = 6.98;          ///< For a warp's access of less than a cell
    double short_row = 0.434;           ///< What global memory loses when rows have 32 bytes
    double copy = 25.8;                 ///< Instructions for one piece
    double held_copy = 4.89;            ///< More if it waits in registers
    double folded_copy = 1.4;           ///< More for each folded axis
    double weight_copy = 52.3;          ///< Instructions for a cell of weights in lockstep
    double origin = 33.6;               ///< Instructions for one position
    double loader_instruction = 0.678;  ///< Of one of these, in a warp that has nothing else to issue
    double latency = 786;               ///< Of a copy
    double held_latency = 1620;         ///< Of a load into registers
    double lockstep_latency = 207;      ///< Of either, for a whole work-group
    double store = 52;                  ///< Of one work-item's store, with its conversions
    double store_line = 2.07;           ///< For each line that a warp's store touches
    double scattered_store = 7.14;      ///< The lines of a channels-first store
    double job = 557;                   ///< Of starting a job
    double lockstep_job = 337;          ///< Of starting a work-group
    double exposed = 1.33;              ///< What a job's ends add although other work could hide them
    double start = 1290;                ///< Of a launch, up to its first load
    double map = 152;                   ///< More with a tensor map
    double split = 1970;                ///< Of handing over partial sums
    double split_bytes = 26.3;          ///< What the last crew reads of them in a cycle
    double partial_bytes = 28.7;        ///< What a core writes and reads of them in a cycle
};
constexpr Rates rates;

/// One step's multiplications, with `warps` warps on the core.
double multiply_cycles(const TiledLayout &layout, double warps) {
    const Teams &t = layout.teams;
    const Halo &halo = layout.halo;
    const double pairs = halo.taps * layout.cells / 2.0 * t.count();
    if (t.loop == MainLoop::WGMMA) {
        const double n = t.filters_first ? t.block : t.team_filters;
        return pairs * t.blocks * std::max({rates.wgmma * n / 2, rates.wgmma_local * (16 + n / 4), rates.wgmma_least});
    }
    // Four schedulers share the warps, and the one with the most sets the pace.
    const double fullest = std::ceil(warps / 4);
    const double idle =
        fullest * 4 / warps * (1 + rates.lone_warp / fullest) * (t.sums() > 64 ? 1 + rates.wide_team : 1);
    if (t.loop == MainLoop::MMA)
        return pairs * overlapped(idle * rates.mma * t.blocks * t.team_filters / 8,
                                  rates.mma_local * (t.blocks + t.team_filters / 16.0));

    const double terms = std::min<int64_t>(4, halo.depth);
    const double shared_rows = halo.column_blocks ? halo.size.space[1] - halo.box.space[1] + 1 : 1;
    const double reads = (t.block / 8.0 + shared_rows - 1) / shared_rows + terms * ceil_div(t.team_filters, 16);
    const double instructions = terms * t.sums() + reads + rates.fma_loop / shared_rows;
    return 2 * pairs * overlapped(idle * rates.fma * instructions / 4, rates.fma_local * reads);
}

/// What loading one step takes.
struct LoadCost {
    double bytes, row_bytes;
    double drag;          ///< Cycles that nothing hides
    double transfer;      ///< Cycles between the shared cache and the core
    double instructions;  ///< Of one loading work-item

    LoadCost(const ConvRequest &request, const TiledLayout &layout, double busy_share) {
        const ConvProblem &p = request.problem;
        const Halo &halo = layout.halo;
        const double terms = std::min<int64_t>(halo.depth, layout.cells * layout.cell());
        const double pieces = std::ceil(terms / layout.piece);
        row_bytes = terms * p.src.element_bytes();
        // Wide copies bypass the core's cache. Narrow ones find there what neighbouring taps brought.
        const bool cached = layout.piece * p.src.element_bytes() < 16 && halo.depth > p.channels();
        bytes = halo.positions * (layout.channels_adjacent ? std::max(32.0, row_bytes) : row_bytes) / (cached ? 3 : 1) +
                (layout.resident ? 0 : rates.weight_byte * 16 * layout.weight_cells());
        const double lines = layout.channels_adjacent ? pieces / layout.row_cells() : pieces / 16;
        const double narrow = layout.piece < layout.cell() ? rates.narrow_copy * pieces / 32 : 0;
        transfer = overlapped(bytes / std::min(rates.core_bytes, rates.shared_bytes / busy_share),
                              halo.positions * ((layout.tensor_maps ? rates.box_row : rates.line) * lines + narrow));

        drag =
            rates.energy * (halo.positions * row_bytes + (layout.resident ? 0 : 16 * layout.weight_cells())) +
            (layout.channels_adjacent && row_bytes < 32 && layout.steps() > 1 ? rates.half_sector * halo.positions : 0);

        const int64_t pixel_bytes = p.channels() * p.src.element_bytes();
        if (layout.tensor_maps && row_bytes < std::min<int64_t>(128, pixel_bytes) &&
            !Machine(request.facts).caches(request.bytes()))
            drag += rates.far_row * halo.positions;

        const double folds = halo.depth > p.channels() ? halo.folded[0] + halo.folded[1] + halo.folded[2] : 0;
        const double per_piece = rates.copy + rates.folded_copy * folds + (layout.async ? 0 : rates.held_copy);
        const double per_term = layout.loader_positions() * per_piece + (layout.steps() > 1 ? 8 * folds : 0);
        const double weights = layout.loaders ? 0 : rates.weight_copy * layout.weight_cells() / layout.threads();
        instructions = layout.tensor_maps ? 0 : pieces / layout.row_cells() * per_term + weights;
    }
};

/// Storing one job's results.
double store_cycles(const ConvProblem &p, const TiledLayout &layout) {
    const Teams &t = layout.teams;
    const int64_t dst_run = p.dst_run(p.filters());
    const double stores = double(t.sums()) / std::min<int64_t>(dst_run, layout.run(dst_run));
    const double lines = p.dst.stride.channel > 1 ? rates.scattered_store * (t.filters_first ? 2 : 1)
                         : t.filters_first        ? 4
                                                  : 8;
    return stores * std::max(rates.store, rates.store_line * lines * t.multipliers() / 32);
}

/// The cycles of a core for each of a job's steps, for its two ends, and before the first job's first step.
struct Pace {
    double step, ends, first;
};

/// What one group's step takes when it is alone bounds the pace too: only the `together` groups of a core can hide it.
Pace ring_pace(const TiledLayout &layout, const LoadCost &load, double multiply, double together) {
    const double aim = layout.tensor_maps ? 0 : rates.origin * layout.loader_positions() * rates.loader_instruction;
    const double loading = load.instructions * rates.loader_instruction + aim / layout.job_steps() +
                           (layout.async ? 0 : rates.held_latency);
    const double alone = std::max({loading, multiply / layout.teams.count() + rates.wgmma_gap,
                                   (multiply + load.transfer + rates.latency) / layout.stages});
    return {overlapped(overlapped(multiply + rates.local_write * load.bytes, load.transfer), alone / together),
            rates.job, aim + rates.latency + (layout.tensor_maps ? rates.map : 0)};
}

Pace lockstep_pace(const TiledLayout &layout, const LoadCost &load, double multiply, double together) {
    const double schedulers = layout.threads() / 128.0, aim = rates.origin * layout.loader_positions();
    const double issue =
        schedulers * (load.instructions + rates.barrier_warp * (layout.stages == 1 ? 2 : 1) + aim / layout.job_steps());
    const double wait = rates.lockstep_latency / (layout.async ? std::max(1, layout.stages - 1) : 1);
    const double own = multiply + load.instructions * rates.loader_instruction + rates.barrier;
    const double alone = layout.stages > 1 && layout.async ? overlapped(own, wait) : own + wait + load.transfer;
    return {overlapped(overlapped(multiply + issue, load.transfer), alone / together),
            rates.lockstep_job + aim * rates.loader_instruction, 0};
}

}  // namespace

double predict_tiled(const ConvRequest &request, const TiledLayout &layout) {
    const DeviceFacts &facts = request.facts;
    const Machine machine(facts);
    const Teams &teams = layout.teams;
    const double groups = layout.groups(facts), cores = std::min<double>(machine.cores, groups);
    const double core_groups = std::ceil(groups / cores), core_jobs = std::ceil(layout.jobs() / cores);
    const double together = std::min<double>(layout.groups_per_core(facts), core_groups);

    const LoadCost load(request, layout, cores / machine.cores);
    const auto pace_of = [&](double sharing) {
        const double multiply = multiply_cycles(layout, sharing * teams.multipliers() / 32);
        Pace pace = (layout.loaders ? ring_pace : lockstep_pace)(layout, load, multiply, sharing);
        if (layout.halo.addressing == Addressing::TABLE) pace.step += rates.held_latency / 2 / sharing;
        pace.step += load.drag;
        pace.ends += store_cycles(request.problem, layout);
        return pace;
    };
    const Pace pace = pace_of(together);
    const double steps = layout.job_steps(), sums_bytes = 4.0 * teams.slots() * teams.filters();
    const double handing_over = layout.splits > 1 ? 2 * sums_bytes / rates.partial_bytes : 0;
    const bool hidden = together > 1 || (layout.loaders && teams.count() > 1);
    const double ends = pace.ends / together, working = steps * pace.step + handing_over;
    const double job = hidden ? overlapped(working + rates.exposed * ends, ends) : working + ends;
    // The last jobs of a core have it to fewer of themselves.
    const double last_jobs = core_jobs - (std::ceil(core_jobs / together) - 1) * together;
    const double busy = (core_jobs - last_jobs) * job + last_jobs * (steps * pace_of(last_jobs).step + handing_over);

    const double wasted =
        layout.channels_adjacent && layout.steps() > 1 ? rates.short_row * std::min(1.0, 32 / load.row_bytes) : 0;
    const double combine = layout.splits > 1 ? rates.split + layout.splits * sums_bytes / rates.split_bytes : 0;
    const double cycles = rates.start + pace.first + load.transfer + pace.ends + combine +
                          overlapped(busy, machine.memory_cycles(request.bytes()) * (0.9 + wasted));

    // Where local memory is only cached global memory, staging is pure cost.
    const double penalty = facts.has_fast_local_memory() ? 1 : 2000;
    const double us = Machine::launch_us + machine.microseconds(cycles) * penalty;
    return layout.splits > 1 && !facts.has_device_fence() ? Machine::paced(2, us + Machine::launch_us) : us;
}

}  // namespace arm_like
