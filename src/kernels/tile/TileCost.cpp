// Predicts the time of the tile core. It counts the cycles that a step takes of each of a core's resources; the busiest
// sets the pace, and what a job does before and after its steps is hidden only if something else can run meanwhile.
#include "src/kernels/tile/TileCost.h"

#include <numeric>

#include "src/core/Arithmetic.h"

namespace arm_like {
namespace {

/// The cycles of a core for each of a job's steps, for its two ends, and before the first job's first step.
struct Pace {
    double step, ends, first;
};

struct TileModel {
    double cycles() const {
        const double core_groups = std::ceil(config.work_groups / cores);
        // A share of a march starts early, unless it is made of whole marches, some of whose tiles are blank.
        const int64_t share = teams.march_taps > 1 ? config.share : 0;
        const double core_jobs = share
                                     ? core_groups * (share + (share % tiling.march_length ? teams.march_taps - 1 : 0))
                                     : std::ceil(config.jobs / cores);
        const double together = std::min<double>(config.groups_per_core, core_groups);

        const Pace pace = pace_of(together);
        const double steps = config.job_steps * (share >= tiling.march_length ? traffic.real_share : 1);
        const double sums_bytes = 4.0 * teams.slots() * teams.filters();
        const double handing_over = pipeline.splits > 1 ? 2 * sums_bytes / rates.partial_bytes : 0;
        const bool hidden = together > 1 || config.crews > 1;
        const double ends = pace.ends / together, working = steps * pace.step + handing_over;
        const double exposed = together == 1                   ? rates.team_exposed
                               : teams.atom->is_asynchronous() ? rates.ring_exposed
                                                               : rates.exposed;
        const double job = hidden ? overlapped(working + exposed * ends, ends) : working + ends;
        // The last jobs of a core have it to fewer of themselves.
        const double last_jobs = core_jobs - (std::ceil(core_jobs / together) - 1) * together;
        const double busy =
            (core_jobs - last_jobs) * job + last_jobs * (steps * pace_of(last_jobs).step + handing_over);

        const double combine = pipeline.splits > 1 ? rates.split + pipeline.splits * sums_bytes / rates.split_bytes : 0;
        return pace.first + rates.first_transfer * transfer + rates.last_ends * pace.ends + combine +
               overlapped(busy, config.device.memory_cycles(traffic.bytes) * (0.9 + traffic.waste));
    }

    /// One step's way from the shared cache. What many cores read at the same time costs it less.
    double transfer_cycles() const {
        const double readers = tiling.filter_tiles;
        const double shared =
            traffic.input_bytes * (1 + rates.shared_input * (readers - 1)) / readers + rates.weight_byte * weight_bytes;
        const double busy_share = cores / config.device.cores;
        return overlapped(
            std::max((traffic.input_bytes + weight_bytes) / rates.core_bytes, shared * busy_share / rates.shared_bytes),
            traffic.access_cycles);
    }

    /// One step's multiplications, with `warps` warps on the core.
    double multiply_cycles(double warps) const {
        const double pairs = product(tiling.taps) * tiling.vectors / 2.0 * teams.count();
        if (teams.atom->is_asynchronous()) {
            const double n = teams.width(), reads = 16 + n / 4;
            return pairs * teams.blocks *
                   (std::max({rates.wgmma * n / 2, rates.wgmma_local * reads, rates.wgmma_least}) +
                    rates.wgmma_energy * reads);
        }
        // Four schedulers share the warps, and the one with the most sets the pace.
        const double fullest = std::ceil(warps / 4);
        const double idle = fullest * 4 / warps * (1 + rates.lone_warp / fullest);
        if (!teams.atom->is_fma()) {
            const double blocks = teams.blocks * teams.block / 16.0;
            return pairs * overlapped(idle * rates.mma * blocks * teams.team_filters / 8,
                                      rates.mma_local * (blocks + teams.team_filters / 16.0));
        }

        const double terms = std::min<int64_t>(4, tiling.depth), reused = traffic.reused_rows;
        const double reads = (teams.block / 8.0 + reused - 1) / reused + terms * ceil_div(teams.team_filters, 16);
        const double instructions = terms * teams.sums() + rates.fma_read * reads;
        const double rate =
            (pipeline.loaders ? rates.ring_fma : rates.fma) * (teams.block > 64 ? 1 + rates.tall_team : 1);
        return 2 * pairs * overlapped(idle * rate * instructions / 4, rates.fma_local * reads);
    }

    /// Storing one job's results through local memory.
    double staged_store_cycles() const {
        const double sums = double(teams.sums()) / teams.march_taps, results = sums * teams.multipliers();
        const double stretch = std::min(traffic.stretch, 32.0 * tiling.staged_run);
        const bool paired = teams.filters_first || !tiling.lines_of_slots;
        const double per_stretch = tiling.lines_of_slots ? rates.planar_stretch : rates.staged_stretch;
        return overlapped(sums * ((tiling.operand_bytes == 1 ? rates.int8_stage : rates.stage) / (paired ? 2 : 1) +
                                  rates.staged_store / tiling.staged_run),
                          results * (rates.stage_local / (paired ? 64 : 32) +
                                     rates.staged_sector * tiling.dst_bytes / 32 + per_stretch / stretch));
    }

    /// Storing one job's results.
    double store_cycles() const {
        if (tiling.staged_run) return staged_store_cycles();
        const double stores = double(teams.sums()) / teams.march_taps / std::min<int64_t>(traffic.dst_run, tiling.run);
        const double lines = tiling.lines_of_slots ? rates.scattered_store * (teams.filters_first ? 2 : 1)
                             : teams.filters_first ? 4
                                                   : 8;
        // With filters first a work-item has many slots, whose addresses spill while it waits for their residuals.
        const double spilling = traffic.has_residual && teams.filters_first ? 2 : 1;
        return spilling * stores * std::max(rates.store, rates.store_line * lines * teams.multipliers() / 32);
    }

    /// What bytes add to the two ends of a job.
    double requantizing_cycles() const {
        if (tiling.operand_bytes > 1) return 0;
        const double sums = double(teams.sums()) / teams.march_taps,
                     slots = teams.filters_first ? sums / 2 : 2 * teams.blocks;
        const double registers = 32 + teams.sums() + sums / (traffic.has_residual ? 2 : 4);
        return (teams.march_taps > 1 ? 0 : rates.int8_job) + sums * rates.int8_sum +
               rates.int8_spill * std::max(0.0, registers - config.register_limit()) +
               (traffic.has_residual ? rates.int8_residual : 0) + (traffic.has_borders ? slots * rates.int8_border : 0);
    }

    /// In a megakernel, a ring with tensor maps gets ready while the layer before runs. Any other starts only after it.
    /// A core's first few jobs hide less of each other there too.
    double opening_cycles() const {
        constexpr double late_start = 1200, further_job = 500;
        if (config.facts.is_linked)
            return (pipeline.tensor_maps ? 0 : late_start) +
                   further_job * std::min<double>(ceil_div(config.jobs, config.device.cores) - 1, 2);
        return pipeline.tensor_maps ? rates.map : 0;
    }

    /// What one group's step takes when it is alone bounds the pace too: only the `together` groups of a core hide it.
    Pace ring_pace(double multiply, double together) const {
        const double aim = pipeline.tensor_maps ? 0 : rates.origin * config.thread_loads * rates.loader_instruction;
        const double loading = (pipeline.tensor_maps ? 0 : traffic.instructions * rates.loader_instruction) +
                               aim / config.job_steps + (tiling.async ? 0 : rates.held_latency);
        const bool fma = teams.atom->is_fma();
        if (fma) multiply += rates.ring_warp * teams.workers() / 32;
        if (pipeline.stages == 2) multiply *= 1 + rates.two_stages;
        const double alone = std::max({loading, multiply / (teams.count() * teams.slices) + (fma ? 0 : rates.wgmma_gap),
                                       (multiply + transfer) / pipeline.stages});
        return {overlapped(overlapped(multiply, transfer), alone / together),
                teams.march_taps > 1 ? rates.march_job : rates.job, aim + opening_cycles()};
    }

    Pace lockstep_pace(double multiply, double together) const {
        const double schedulers = config.threads / 128.0, aim = rates.origin * config.thread_loads;
        const double instructions = traffic.instructions + rates.weight_copy * config.weight_vectors / config.threads;
        const double issue =
            schedulers * (instructions + rates.barrier_warp * (pipeline.stages == 1 ? 2 : 1) + aim / config.job_steps);
        const double own = multiply + instructions * rates.loader_instruction;
        const double alone = pipeline.stages > 1 && tiling.async ? own : own + transfer;
        return {overlapped(overlapped(multiply + issue, transfer), alone / together),
                rates.lockstep_job + aim * rates.loader_instruction, opening_cycles()};
    }

    /// With so many work-groups on a core.
    Pace pace_of(double together) const {
        const double multiply = multiply_cycles(together * teams.workers() / 32);
        Pace pace = pipeline.loaders ? ring_pace(multiply, together) : lockstep_pace(multiply, together);
        pace.step += traffic.latency / together + traffic.drag + rates.energy * weight_bytes;
        pace.ends += store_cycles() + requantizing_cycles();
        return pace;
    }

    const TileConfig &config;
    const TileTraffic &traffic;
    const TileRates &rates;
    const Tiling &tiling = config.tiling;
    const Teams &teams = tiling.teams;
    const Pipeline &pipeline = config.pipeline;
    const double cores = std::min<double>(config.device.cores, config.work_groups);  ///< Those that have work
    const double weight_bytes = pipeline.resident ? 0 : 16 * config.weight_vectors;  ///< Loaded for each step
    const double transfer = transfer_cycles();
};

}  // namespace

double predict_tiles(const TileConfig &config, const TileTraffic &traffic, const TileRates &rates) {
    const DeviceModel &device = config.device;
    const double cycles = overlapped(TileModel{config, traffic, rates}.cycles(), device.least_cycles);
    const double us = device.launch_us + device.microseconds(cycles);
    return config.second_launch ? device.paced(2, us + device.launch_us) : us;
}

}  // namespace arm_like
