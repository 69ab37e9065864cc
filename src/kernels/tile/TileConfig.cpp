#include "src/kernels/tile/TileConfig.h"

#include "src/core/Arithmetic.h"
#include "src/kernels/Defines.h"

namespace arm_like {
namespace {

/// A ring starts at a multiple of 1,024 bytes, for the swizzle, and ends with its barriers.
constexpr int64_t ring_overhead = 1024 + 256;
/// The flag and the alignment of a crew's notes, when it is the only one.
constexpr int64_t lockstep_overhead = 64;

/// A plane, a row or one tap: the most that keeps the unrolled loop short, since it is slow to compile.
Xyz unrolled_taps(const Tiling &tiling) {
    const Teams &teams = tiling.teams;
    const int halves = tiling.operand_bytes == 1 && teams.atom->lane_terms ? 2 : 1;  // See atoms/amd.h.
    const int64_t per_tap = halves * tiling.vectors / 2 * teams.blocks *
                            (teams.atom->kind == MatrixAtom::Kind::WARP ? teams.team_filters / 32 : 1);
    const int64_t row = tiling.taps[0], rows = tiling.taps[1];
    return {row * per_tap <= 64 ? row : 1, rows * row * per_tap <= 40 ? rows : 1, 1};
}

int64_t count_weight_vectors(const Tiling &tiling, int row_step) {
    const int64_t dense = product(tiling.taps) * tiling.vectors * tiling.teams.march_taps * tiling.teams.filters();
    return tiling.weight_layout == WeightLayout::AS_ATOM ? dense : dense / tiling.row_vectors * row_step;
}

}  // namespace

TileConfig::TileConfig(const Tiling &given_tiling, const Pipeline &given_pipeline, const DeviceFacts &given_facts)
    : tiling(given_tiling),
      pipeline(given_pipeline),
      facts(given_facts),
      device(facts),
      steps(ceil_div(tiling.depth, tiling.vectors * 16 / tiling.operand_bytes)),
      job_steps(ceil_div(steps, pipeline.splits)),
      columns(tiling.groups * tiling.filter_tiles * pipeline.splits),
      jobs(tiling.tiles * columns),
      threads(tiling.teams.workers() + pipeline.loaders),
      loading_threads(pipeline.loaders ? pipeline.loaders : threads),
      thread_loads(pipeline.tensor_maps ? 1 : ceil_div(tiling.loads, loading_threads)),
      row_step(tiling.teams.atom->is_asynchronous() ? tiling.row_vectors : tiling.row_vectors | 1),
      panels(tiling.vectors / tiling.row_vectors),
      pitch(round_up(tiling.reach, 8)),
      input_vectors(panels * pitch * row_step),
      weight_vectors(count_weight_vectors(tiling, row_step)),
      crews(pipeline.loaders ? tiling.teams.count() : 1),
      crew_slots(tiling.teams.slots() / (pipeline.loaders ? tiling.teams.slot_teams : 1)),
      crew_filters(pipeline.loaders ? tiling.teams.team_filters : tiling.teams.filters()),
      defers_stores(tiling.staged_run && tiling.teams.atom->is_asynchronous() && tiling.teams.march_taps == 1 &&
                    tiling.teams.slices == 1 && jobs > device.cores),
      local_bytes(count_local_bytes()),
      registers(estimate_registers()),
      groups_per_core(count_groups_per_core()),
      share(ceil_div(tiling.tiles, std::max<int64_t>(1, device.cores * groups_per_core / columns))),
      work_groups(count_work_groups()),
      work_group_size(facts.ptx > 0 ? threads : tiling.teams.workers()),
      second_launch(pipeline.splits > 1 && !facts.has_device_fence()) {}

int64_t TileConfig::count_local_bytes() const {
    const Teams &teams = tiling.teams;
    const int64_t staged =
        crew_slots * crew_filters * tiling.dst_bytes + 16 * (tiling.lines_of_slots ? crew_filters : crew_slots);
    const int64_t scales = tiling.operand_bytes == 1 ? 4 * (crew_filters + crew_filters / 32 * 4) : 0;
    const int64_t notes = crews * ((defers_stores ? 16 : 8) * crew_slots + scales + (tiling.staged_run ? staged : 0));
    const int64_t stages =
        16 * (pipeline.stages * input_vectors + (pipeline.resident ? job_steps : pipeline.stages) * weight_vectors);
    const int64_t slice_sums = 4 * (teams.slices - 1) * teams.slots() * teams.filters();
    return notes +
           (pipeline.loaders ? ring_overhead + stages + slice_sums : lockstep_overhead + std::max(stages, slice_sums));
}

int64_t TileConfig::estimate_registers() const {
    const Teams &teams = tiling.teams;
    const int64_t loading = thread_loads * tiling.load_registers;
    const int64_t operands = teams.atom->is_fma()            ? teams.block / 2 + teams.team_filters / 2 + 8
                             : teams.atom->is_asynchronous() ? 0
                                                             : std::max(8, teams.atom->lane_terms) * teams.blocks + 8;
    // Apple's GPUs have no dot product of bytes, and unpack them.
    const int64_t fixed = facts.target == GPUTarget::APPLE && tiling.operand_bytes == 1 ? 56 : 32;
    return fixed + (pipeline.loaders ? std::max(teams.sums() + operands, loading) : teams.sums() + operands + loading);
}

int TileConfig::count_groups_per_core() const {
    if (local_bytes > int64_t(facts.local_bytes) || threads > int64_t(facts.max_work_group) ||
        registers > device.item_registers)
        return 0;
    const int64_t core_local_bytes =
        std::max<int64_t>(device.core_local_bytes, facts.local_bytes + reserved_local_bytes);
    return std::min<int64_t>({core_local_bytes / (local_bytes + reserved_local_bytes), device.core_items / threads,
                              device.core_registers / 128 / round_up(registers, 8) * 128 / threads});
}

int64_t TileConfig::count_work_groups() const {
    if (!pipeline.loaders) return jobs;
    if (tiling.teams.march_taps > 1) return ceil_div(tiling.tiles, share) * columns;
    const int64_t places = device.cores * groups_per_core;
    return std::min(jobs, pipeline.resident ? std::max<int64_t>(1, places / columns) * columns : places);
}

int64_t TileConfig::register_limit() const {
    const int64_t together = pipeline.loaders ? ceil_div(work_groups, device.cores) : 1;
    return std::min<int64_t>(device.item_registers,
                             device.core_registers / 128 / ceil_div(together * threads, 128) / 8 * 8);
}

std::string TileConfig::shape_name() const {
    const Teams &teams = tiling.teams;
    return fmt::format("{} {}x{}x{}", teams.atom->name, teams.slots(), teams.filters(),
                       tiling.vectors * 16 / tiling.operand_bytes);
}

std::string TileConfig::teams_name() const {
    const Teams &teams = tiling.teams;
    std::string text = fmt::format(" teams={}x{} blocks={}{} stages={}", teams.slot_teams, teams.filter_teams,
                                   teams.blocks, teams.filters_first ? " filters-first" : "", pipeline.stages);
    if (teams.slices > 1) text += fmt::format(" slices={}", teams.slices);
    if (pipeline.tensor_maps) text += " tma";
    if (pipeline.loaders > 128) text += fmt::format(" loaders={}", pipeline.loaders);
    return text;
}

std::string TileConfig::ending_name() const {
    std::string text = tiling.staged_run ? fmt::format(" staged={}", tiling.staged_run) : "";
    if (pipeline.resident) text += " resident";
    if (pipeline.splits > 1) text += fmt::format(" splits={}", pipeline.splits);
    return text;
}

Traits TileConfig::traits() const {
    const Teams &teams = tiling.teams;
    return {teams.atom->name,
            {{"slots", teams.slots()},
             {"filters", teams.filters()},
             {"vectors", tiling.vectors},
             {"slot teams", teams.slot_teams},
             {"filter teams", teams.filter_teams},
             {"blocks", teams.blocks},
             {"filters first", teams.filters_first},
             {"march", teams.march_taps},
             {"slices", teams.slices},
             {"stages", pipeline.stages},
             {"loaders", pipeline.loaders},
             {"resident", pipeline.resident},
             {"splits", pipeline.splits},
             {"staged", tiling.staged_run}}};
}

void TileConfig::define(CLBuildOptions &options) const {
    const Teams &teams = tiling.teams;
    const MatrixAtom &atom = *teams.atom;
    options.define_token("ATOM", fmt::format("tile/atoms/{}", atom.header))
        .define("ASYNC_ATOM", atom.is_asynchronous())
        .define("MATRIX_UNIT", !atom.is_fma())
        .define("ATOM_TWIN", facts.matrix_unit_is_twin)
        .define("FLIPS_INPUTS", tiling.flips_inputs)
        .define("LANE_TERMS", atom.lane_terms)
        .define("FILTERS_FIRST", teams.filters_first)
        .define("WGMMA_N", teams.width())
        .define("TEAM_SIZE", atom.lanes)
        .define("BLOCK", teams.block)
        .define("BLOCKS", teams.blocks)
        .define("TEAM_FILTERS", teams.team_filters)
        .define("SLOT_TEAMS", teams.slot_teams)
        .define("FILTER_TEAMS", teams.filter_teams)
        .define("SLICES", teams.slices)
        .define("SUMS", teams.sums())
        .define("TILE_SLOTS", teams.slots())
        .define("TILE_FILTERS", teams.filters())
        .define("FILTER_TILES", tiling.filter_tiles)
        .define("COLUMNS", columns);

    define_xyz(options, "STEP_TAPS", tiling.taps);
    define_xyz(options, "UNROLLED", unrolled_taps(tiling));
    options.define("OPERAND_BYTES", tiling.operand_bytes)
        .define("STEPS", steps)
        .define("VECTORS", tiling.vectors)
        .define("ROW_VECTORS", tiling.row_vectors)
        .define("ROW_STEP", row_step)
        .define("PANELS", panels)
        .define("PITCH", pitch)
        .define("SWIZZLED", atom.is_asynchronous())
        .define("WEIGHT_LAYOUT", int(tiling.weight_layout))
        .define("INPUT_VECTORS", input_vectors)
        .define("WEIGHT_VECTORS", weight_vectors)
        .define("COLUMN_BLOCKS", tiling.column_blocks)
        .define("OCTET_STEP", tiling.octet_step)
        .define("MARCH_TAPS", teams.march_taps)
        .define("MARCH_LENGTH", tiling.march_length)
        .define("SHARE", teams.march_taps > 1 ? share : 0);

    const bool in_ring = pipeline.loaders > 0;
    options.define_token("SCHEDULE", in_ring ? "tile/schedule_ring.h" : "tile/schedule_lockstep.h")
        .define("IN_RING", in_ring)
        .define("LOADERS", loading_threads)
        .define("STAGES", pipeline.stages)
        .define("ASYNC_COPIES", tiling.async)
        .define("TENSOR_MAPS", pipeline.tensor_maps)
        .define("RESIDENT", pipeline.resident)
        .define("ONE_JOB", jobs <= device.cores)
        .define("LOCAL_BYTES", local_bytes)
        .define("REGISTERS", registers + (pipeline.splits > 1 ? 24 : 8));
    if (in_ring && work_groups > device.cores) options.define("MAX_REGISTERS", register_limit());

    options.define("CREW", teams.multipliers() / crews)
        .define("RUN", tiling.run)
        .define("STAGED_RUN", tiling.staged_run)
        .define("DEFERS_STORES", defers_stores)
        .define("LINES_OF_SLOTS", tiling.lines_of_slots)
        .define("SPLITS", pipeline.splits)
        .define("SPLITS_AT_ONCE", largest_divisor(pipeline.splits, (teams.sums() > 64 ? 32 : 96) / teams.sums()))
        .define("ONE_LAUNCH", !second_launch);
}

}  // namespace arm_like
