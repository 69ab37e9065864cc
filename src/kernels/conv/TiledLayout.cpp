#include "src/kernels/conv/TiledLayout.h"

#include <numeric>

#include "src/core/Arithmetic.h"
#include "src/kernels/Defines.h"

namespace arm_like {
namespace {

/// The terms of a span, if loader_spans.h can load this tile and wider pieces cannot.
int span_of(const ConvRequest &request, const Halo &halo) {
    const ConvProblem &p = request.problem;
    const Axes &stride = p.src.stride;
    const int64_t row = p.geometry.kernel[0] * p.channels(), span = round_up(row, 4);
    const bool is_dense = stride.channel <= 1 && stride.space[0] == p.channels() && p.geometry.dilation[0] == 1;
    const auto in_words = [](int64_t bytes) { return bytes % 4 == 0; };
    const bool has_whole_words = std::ranges::all_of(
        std::array{p.src.offset, p.src.size.space[0] * p.channels(), stride.space[1], stride.space[2], stride.batch},
        in_words);
    const bool suits = p.is_quantized() && request.addressing == Addressing::HALO && request.src_run() < 4 &&
                       p.channels() < 16 && p.geometry.kernel[0] > 1 && halo.folded[0] && is_dense && has_whole_words;
    return suits && halo.depth / row * span <= 128 ? span : 0;
}

}  // namespace

TiledLayout::TiledLayout(const ConvRequest &request, const Teams &team_shape, const Halo &tile, int step_vectors)
    : teams(team_shape),
      halo(tile),
      vectors(step_vectors),
      operand_bytes(teams.atom->is_fma() && !request.problem.is_quantized() ? 4 : request.problem.src.element_bytes()),
      weight_parts(request.problem.weight_parts()),
      flips_inputs(teams.atom->signed_only && request.problem.src.type == DataType::QASYMM8),
      piece(std::min<int64_t>(request.src_run(), vector())),
      copies_async(request.facts.has_async_copies() && !request.standalone &&
                   operand_bytes == request.problem.src.element_bytes() && piece * operand_bytes >= 4),
      channels_adjacent(request.addressing == Addressing::MATRIX ||
                        (request.problem.src.stride.channel == 1 && request.problem.channels() >= vector())),
      span(span_of(request, tile)),
      merged(request.problem.merged),
      groups(request.problem.groups),
      filters(request.problem.filters()),
      dst_bytes(request.problem.dst.element_bytes()),
      dst_run(request.problem.dst_run(filters)),
      dst_planar(request.problem.dst.stride.channel > 1) {
    if (span) halo.depth = halo.depth / (request.problem.geometry.kernel[0] * request.problem.channels()) * span;
}

int TiledLayout::row_vectors() const {
    return channels_adjacent || pixel_run > 1 ? std::min(vectors & -vectors, 8) : 1;
}

int64_t TiledLayout::patches() const {
    return halo.rows() * ceil_div(round_up(halo.row_pad, pixel_run) - halo.row_pad + halo.row_span, pixel_run);
}

int TiledLayout::longest_pixel_run(const ConvProblem &problem) const {
    const Geometry &window = problem.geometry;
    if (halo.addressing == Addressing::GATHER)
        return problem.is_pointwise() ? std::gcd(problem.src.image_run(), halo.positions) : 1;
    if (halo.addressing != Addressing::HALO || halo.folded[0] || (window.stride[0] > 1 && window.dilation[0] > 1))
        return 1;
    const int64_t width = halo.box.space[0];
    return problem.src.row_run(width < problem.dst.size.space[0] ? width * window.stride[0] : 0);
}

int TiledLayout::longest_staged_run(const ConvProblem &problem) const {
    const Volume &dst = problem.dst;
    if (!dst_planar) return dst.channel_run(std::gcd(problem.filters(), teams.team_filters));
    // Only the slots of an octet are sure to be neighbours.
    if (halo.addressing != Addressing::HALO) return std::gcd(dst.image_run(), 8);
    return dst.row_run(std::gcd(std::gcd(halo.box.space[0], 8), halo.column_blocks ? 0 : halo.size.space[0]));
}

bool TiledLayout::suits_tensor_maps(const ConvProblem &problem) const {
    // A row may overhang the last channel only where zeros follow it, not another tap or group.
    const bool whole_rows =
        problem.channels() % (row_vectors() * vector()) == 0 && halo.depth % (vectors * vector()) == 0;
    if (!async() || piece < vector() || (row_vectors() == 1 && teams.atom->is_asynchronous()) ||
        problem.src.span() >= int64_t{1} << 37)
        return false;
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

Tiling TiledLayout::tiling() const {
    // A loader keeps an origin for each position or patch, and its inputs too unless they go straight to local memory.
    const int64_t checked_axes =
        halo.addressing == Addressing::MATRIX ? 0 : halo.folded[0] + halo.folded[1] + halo.folded[2];
    const int held = async() ? 0 : 4 * vectors / row_vectors() * pixel_run;
    return {.teams = teams,
            .tiles = halo.tiles,
            .filter_tiles = ceil_div(filters, teams.filters()),
            .groups = groups,
            .depth = weight_parts > 1 ? weight_parts * round_up(halo.depth, vectors * vector()) : halo.depth,
            .operand_bytes = operand_bytes,
            .flips_inputs = flips_inputs,
            .vectors = vectors,
            .row_vectors = row_vectors(),
            .reach = halo.reach,
            .taps = halo.kernel,
            .column_blocks = halo.column_blocks,
            .octet_step = halo.column_blocks ? halo.size.space[0] : 8,
            .march_length = halo.march_length,
            .async = async(),
            .loads = (pixel_run > 1 ? patches() : halo.positions) * row_vectors(),
            .load_registers = int(1 + checked_axes + held),
            .dst_bytes = dst_bytes,
            .run = teams.run(dst_run),
            .staged_run = staged_run,
            .lines_of_slots = dst_planar};
}

Traits TiledLayout::traits(const TileConfig &config) const {
    const auto [x, y, z] = halo.box.space;
    return config.traits().with({{"box x", x},
                                 {"box y", y},
                                 {"box z", z},
                                 {"columns", halo.column_blocks},
                                 {"taps", halo.taps()},
                                 {"merged", merged},
                                 {"planar", pixel_run}});
}

std::string TiledLayout::name(const TileConfig &config) const {
    std::string text = config.shape_name();
    if (halo.addressing == Addressing::HALO) {
        text += fmt::format(" halo={}*{}{}", halo.box.batch, describe(halo.box.space),
                            halo.column_blocks ? " columns" : "");
        std::string axes;
        for (int axis = 0; axis < 3; ++axis) axes += halo.folded[axis] ? std::string(1, "xyz"[axis]) : "";
        if (!axes.empty()) text += " fold=" + axes;
    }
    if (teams.march_taps > 1) text += " march";
    if (merged > 1) text += fmt::format(" merged={}", merged);
    text += config.teams_name();
    if (span) text += " words";
    if (pixel_run > 1) text += fmt::format(" planar={}", pixel_run);
    return text + config.ending_name();
}

ConvPlan TiledLayout::plan(const ConvProblem &unmerged, const TileConfig &config, bool standalone) const {
    const ConvProblem problem = unmerged.with_merged_groups(merged);
    ConvPlan plan(problem, halo.addressing, standalone ? WeightSource::RAW : WeightSource::PACKED, "conv/tiled.cl");
    plan.function = "multiply_tiles";
    plan.columns = config.columns;
    plan.group_size = config.work_group_size;
    if (config.pipeline.loaders) plan.max_groups = config.work_groups;
    const int64_t packed_vectors = groups * config.tiling.filter_tiles * config.steps * config.weight_vectors;
    const int64_t plain_weights = merged > 1 && !problem.is_quantized() ? problem.weights.elements() : 0;
    plan.packing_items = packed_vectors + plain_weights;
    plan.packed = TensorInfo::vector(16 * packed_vectors + plain_weights * problem.src.element_bytes(), DataType::U8);
    plan.zero_padded = halo.addressing != Addressing::MATRIX;
    plan.tensor_maps = config.pipeline.tensor_maps;
    plan.splits = config.pipeline.splits;
    plan.reads_partials = plan.splits > 1;
    plan.launch_tiles = halo.tiles;
    plan.job_sums = teams.slots() * teams.filters();
    plan.job_crews = config.crews;
    plan.second_launch = config.second_launch;

    CLBuildOptions &options = plan.options;
    config.define(options);
    define_xyz(options, "MARCH", halo.march);
    if (halo.addressing == Addressing::HALO) {
        plan.box = halo.box;
        define_xyz(options, "FOLD", halo.folded);
        define_xyz(options, "PHASES", halo.phases);
        define_xyz(options, "SHIFT", halo.shifts);
        define_axes(options, "BOX", halo.box);
        define_axes(options, "HALO", halo.size);
    } else {
        plan.tile_pixels = teams.slots();
    }
    options
        .define_token("LOADER", span            ? "conv/loader_spans.h"
                                : pixel_run > 1 ? "conv/loader_planar.h"
                                                : "conv/loader.h")
        .define("POSITIONS", halo.positions)
        .define("PHASE_PITCH", halo.phase_pitch)
        .define("WEIGHT_PARTS", weight_parts)
        .define("SPAN", span)
        .define("PIECE", piece)
        .define("PIXEL_RUN", pixel_run)
        .define("DST_RUN", dst_run);
    return plan;
}

}  // namespace arm_like
