#include "src/kernels/conv/TiledLayout.h"

#include <numeric>

#include "src/core/Arithmetic.h"
#include "src/kernels/Defines.h"
#include "src/kernels/conv/Machine.h"

namespace arm_like {
namespace {

constexpr int registers_of_core = 65536, threads_of_core = 2048;

/// Taps `period` apart fall on the same phase, `shift` positions apart.
struct Phasing {
    int64_t phases = 1, shift = 0;

    Phasing(const Geometry &window, const Xyz &folded, int axis) {
        if (folded[axis]) return;
        const int64_t common = std::gcd(window.stride[axis], window.dilation[axis]);
        const int64_t period = window.stride[axis] / common;
        phases = std::min(window.kernel[axis], period);
        shift = window.dilation[axis] / common;
    }
};

int64_t largest_divisor(int64_t value, int64_t limit) {
    int64_t divisor = std::clamp<int64_t>(limit, 1, value);
    while (value % divisor != 0) --divisor;
    return divisor;
}

/// A plane, a row or one tap: the most that keeps the unrolled loop short, since it is slow to compile.
Xyz unrolled_taps(const Geometry &window, const TiledLayout &layout) {
    const Teams &teams = layout.teams;
    const int64_t per_tap =
        layout.cells / 2 * teams.blocks * (teams.loop == MainLoop::MMA ? teams.team_filters / 32 : 1);
    const int64_t row = layout.halo.folded[0] ? 1 : window.kernel[0];
    const int64_t rows = layout.halo.folded[1] ? 1 : window.kernel[1];
    return {row * per_tap <= 64 ? row : 1, rows * row * per_tap <= 40 ? rows : 1, 1};
}

}  // namespace

Halo::Halo(const ConvRequest &request, int slots)
    : addressing(request.addressing == Addressing::HALO ? Addressing::GATHER : request.addressing),
      depth(request.problem.depth()),
      positions(slots),
      reach(slots),
      tiles(ceil_div(request.pixels, slots)) {}

Halo::Halo(const ConvProblem &problem, const Xyz &folded_axes, const Axes &outputs, int slots, bool columns)
    : addressing(Addressing::HALO),
      folded(folded_axes),
      box(outputs),
      size(outputs),
      column_blocks(columns),
      positions(outputs.batch),
      tiles(ceil_div(problem.dst.size.batch, outputs.batch)) {
    const Geometry &window = problem.geometry;
    int64_t last_output = box.batch - 1, phases = 1;
    for (int axis = 2; axis >= 0; --axis) {
        size.space[axis] += margin(window, folded, axis);
        positions *= size.space[axis];
        phases *= Phasing(window, folded, axis).phases;
        taps *= folded[axis] ? 1 : window.kernel[axis];
        tiles *= ceil_div(problem.dst.size.space[axis], box.space[axis]);
        last_output = last_output * size.space[axis] + box.space[axis] - 1;
    }
    phase_pitch = round_up(positions, 8);
    positions += (phases - 1) * phase_pitch;
    depth = problem.depth() / taps;
    reach = positions + (column_blocks ? 0 : slots - 1 - last_output);
}

int64_t Halo::margin(const Geometry &window, const Xyz &folded, int axis) {
    const Phasing phasing(window, folded, axis);
    return (window.kernel[axis] - 1) / phasing.phases * phasing.shift;
}

TiledLayout::TiledLayout(const ConvRequest &request, const Teams &team_shape, const Halo &tile, int step_cells)
    : teams(team_shape),
      halo(tile),
      cells(step_cells),
      operand_bytes(teams.loop == MainLoop::FMA ? 4 : request.problem.src.element_bytes()),
      piece(std::min<int64_t>(request.src_run(), cell())),
      async(request.facts.ptx > 0 && !request.standalone && operand_bytes == request.problem.src.element_bytes() &&
            piece * operand_bytes >= 4),
      channels_adjacent(request.addressing == Addressing::MATRIX ||
                        (request.problem.src.stride.channel == 1 && request.problem.channels() >= cell())),
      filter_columns(request.problem.groups * ceil_div(request.problem.filters(), teams.filters())) {}

int64_t TiledLayout::steps() const { return ceil_div(halo.depth, cells * cell()); }

int64_t TiledLayout::job_steps() const { return ceil_div(steps(), splits); }

int TiledLayout::row_cells() const { return channels_adjacent ? std::min(cells & -cells, 8) : 1; }

int TiledLayout::row_step() const { return teams.loop == MainLoop::WGMMA ? row_cells() : row_cells() | 1; }

int64_t TiledLayout::pitch() const { return round_up(halo.reach, 8); }

int64_t TiledLayout::loader_positions() const {
    return tensor_maps ? 1 : ceil_div(halo.positions * row_cells(), loading_threads());
}

bool TiledLayout::suits_tensor_maps(const ConvProblem &problem) const {
    // A row may overhang the last channel only where zeros follow it, not another tap or group.
    const bool whole_rows = problem.channels() % (row_cells() * cell()) == 0 && halo.depth % (cells * cell()) == 0;
    if (!async || piece < cell() || row_cells() == 1 || problem.src.span() >= int64_t{1} << 37) return false;
    if (!whole_rows && (problem.groups > 1 || halo.depth > problem.channels())) return false;
    if (halo.addressing == Addressing::GATHER)
        return problem.src_pixel_step() > 0 && problem.pixels() < 1 << 30 &&
               teams.slots() % (8 * ceil_div(teams.slots(), 256)) == 0;
    if (halo.addressing != Addressing::HALO) return false;
    for (int axis = 0; axis < 3; ++axis) {
        const int64_t stride = problem.geometry.stride[axis];
        if (stride > 8 || (halo.size.space[axis] - 1) * stride >= 256 || problem.src.stride.space[axis] < 0)
            return false;
    }
    return halo.size.batch <= 256;
}

int64_t TiledLayout::local_bytes() const {
    const int64_t notes = (loaders ? teams.filter_teams : 1) * teams.slots() * 8 + (loaders ? 1280 : 64);
    return 16 * (stages * panels() * pitch() * row_step() + (resident ? job_steps() : stages) * weight_cells()) + notes;
}

int64_t TiledLayout::registers() const {
    const int64_t checked_axes =
        halo.addressing == Addressing::MATRIX ? 0 : halo.folded[0] + halo.folded[1] + halo.folded[2];
    const int64_t loading = loader_positions() * (1 + checked_axes + (async ? 0 : 4 * panels()));
    const int64_t operands = teams.loop == MainLoop::FMA   ? teams.block / 2 + teams.team_filters / 2 + 8
                             : teams.loop == MainLoop::MMA ? 8 * teams.blocks + 8
                                                           : 0;
    return 32 + (loaders ? std::max<int64_t>(teams.sums(), loading) : teams.sums() + operands + loading);
}

int TiledLayout::run(int64_t dst_run) const {
    if (teams.loop == MainLoop::FMA) return std::min(4, teams.team_filters / 4);
    return teams.filters_first ? 2 : std::gcd(std::max<int>(2, dst_run), teams.team_filters / 4);
}

int TiledLayout::groups_per_core(const DeviceFacts &facts) const {
    if (local_bytes() > int64_t(facts.local_bytes) || threads() > int64_t(facts.max_work_group) || registers() > 255)
        return 0;
    // NVIDIA reports what one work-group may have, which is a fraction of an SM's.
    const int64_t local_of_core = facts.target == GPUTarget::NVIDIA ? 228 * 1024 : facts.local_bytes + 1024;
    return std::min<int64_t>({local_of_core / (local_bytes() + 1024), threads_of_core / threads(),
                              registers_of_core / 128 / round_up(registers(), 8) * 128 / threads()});
}

int64_t TiledLayout::groups(const DeviceFacts &facts) const {
    if (!loaders) return jobs();
    const int64_t places = Machine(facts).cores * groups_per_core(facts);
    return std::min(jobs(), resident ? std::max<int64_t>(1, places / columns()) * columns() : places);
}

std::string TiledLayout::name() const {
    std::string text = std::array{"fma", "mma", "wgmma"}[size_t(teams.loop)];
    text += fmt::format(" {}x{}x{}", teams.slots(), teams.filters(), cells * cell());
    if (halo.addressing == Addressing::HALO) {
        text += fmt::format(" halo={}*{}{}", halo.box.batch, describe(halo.box.space),
                            halo.column_blocks ? " columns" : "");
        std::string axes;
        for (int axis = 0; axis < 3; ++axis) axes += halo.folded[axis] ? std::string(1, "xyz"[axis]) : "";
        if (!axes.empty()) text += " fold=" + axes;
    }
    text += fmt::format(" teams={}x{} blocks={}{} stages={}", teams.pixel_teams, teams.filter_teams, teams.blocks,
                        teams.filters_first ? " filters-first" : "", stages);
    if (tensor_maps) text += " tma";
    if (loaders > 128) text += fmt::format(" loaders={}", loaders);
    if (resident) text += " resident";
    if (splits > 1) text += fmt::format(" splits={}", splits);
    return text;
}

ConvPlan TiledLayout::plan(const ConvProblem &problem, const DeviceFacts &facts, bool standalone) const {
    ConvPlan plan(problem, halo.addressing, standalone ? WeightSource::RAW : WeightSource::PACKED, "conv/tiled.cl");
    plan.columns = columns();
    plan.group_size = threads();
    if (loaders) plan.max_groups = groups(facts);
    plan.packing_items = filter_columns * steps() * weight_cells();
    plan.packed = TensorInfo::matrix(plan.packing_items, 16, DataType::U8);
    plan.tensor_maps = tensor_maps;
    plan.splits = splits;
    plan.launch_tiles = halo.tiles;
    plan.job_sums = teams.slots() * teams.filters();
    plan.job_crews = loaders ? teams.count() : 1;
    plan.second_launch = splits > 1 && !facts.has_device_fence();

    CLBuildOptions &options = plan.options;
    if (halo.addressing == Addressing::HALO) {
        plan.box = halo.box;
        Xyz phases{}, shifts{};
        for (int axis = 0; axis < 3; ++axis) {
            const Phasing phasing(problem.geometry, halo.folded, axis);
            phases[axis] = phasing.phases;
            shifts[axis] = phasing.shift;
        }
        define_xyz(options, "FOLD", halo.folded);
        define_xyz(options, "PHASES", phases);
        define_xyz(options, "SHIFT", shifts);
        define_axes(options, "BOX", halo.box);
        define_axes(options, "HALO", halo.size);
    } else {
        plan.tile_pixels = teams.slots();
    }
    const int64_t dst_run = problem.dst_run(problem.filters());
    define_xyz(options, "UNROLLED", unrolled_taps(problem.geometry, *this));
    options.define("LOOP", int(teams.loop))
        .define("OPERAND_BYTES", operand_bytes)
        .define("FILTERS_FIRST", teams.filters_first)
        .define("TEAM_SIZE", teams.team_size())
        .define("BLOCK", teams.block)
        .define("BLOCKS", teams.blocks)
        .define("TEAM_FILTERS", teams.team_filters)
        .define("PIXEL_TEAMS", teams.pixel_teams)
        .define("FILTER_TEAMS", teams.filter_teams)
        .define("RUN", run(dst_run))
        .define("DST_RUN", dst_run);
    options.define("POSITIONS", halo.positions)
        .define("PITCH", pitch())
        .define("COLUMN_BLOCKS", halo.column_blocks)
        .define("OCTET_STEP", halo.column_blocks ? halo.size.space[0] : 8)
        .define("CELLS", cells)
        .define("ROW_CELLS", row_cells())
        .define("ROW_STEP", row_step())
        .define("SWIZZLED", loaders > 0)
        .define("PHASE_PITCH", halo.phase_pitch)
        .define("TENSOR_MAPS", tensor_maps)
        .define("PIECE", piece)
        .define("ASYNC", async);
    options.define("SPECIALISED", loaders > 0)
        .define("LOADERS", loading_threads())
        .define("STAGES", stages)
        .define("RESIDENT", resident)
        .define("COLUMNS", columns())
        .define("SPLITS", splits)
        .define("SPLITS_AT_ONCE", largest_divisor(splits, (teams.sums() > 64 ? 32 : 96) / teams.sums()))
        .define("ONE_LAUNCH", !plan.second_launch);
    return plan;
}

}  // namespace arm_like
