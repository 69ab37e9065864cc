// What the loaders and the stores of tiled.cl add to the cost of the tile core.
#include "src/core/Arithmetic.h"
#include "src/kernels/conv/TiledLayout.h"

namespace arm_like {
namespace {

/// Of loader.h and loader_boxes.h.
void count_row_loads(const ConvProblem &p, const TiledLayout &layout, const TileConfig &config, double terms,
                     const TileRates &rates, TileTraffic &traffic) {
    const Halo &halo = layout.halo;
    const double pieces = std::ceil(terms / layout.piece), row_bytes = terms * p.src.element_bytes();
    // Wide copies bypass the core's cache. Narrow ones find there what neighbouring taps brought.
    const bool cached = layout.piece * p.src.element_bytes() < 16 && halo.depth > p.channels();
    traffic.input_bytes =
        halo.positions * (layout.channels_adjacent ? std::max(32.0, row_bytes) : row_bytes) / (cached ? 3 : 1);
    const double lines = layout.channels_adjacent ? pieces / layout.row_vectors() : pieces / 16;
    const double narrow = layout.piece < layout.vector() ? rates.narrow_copy * pieces / 32 : 0;
    traffic.access_cycles =
        halo.positions * ((config.pipeline.tensor_maps ? rates.box_row : rates.line) * lines + narrow);

    const double folds = halo.depth > p.channels() ? halo.folded[0] + halo.folded[1] + halo.folded[2] : 0;
    const double per_piece = rates.copy + (layout.async() ? 0 : rates.held_copy);
    const double per_term = config.thread_loads * per_piece + (config.steps > 1 ? 8 * folds : 0);
    traffic.instructions = pieces / layout.row_vectors() * per_term;
}

/// Of loader_planar.h.
void count_patch_loads(const ConvProblem &p, const TiledLayout &layout, const TileConfig &config, double terms,
                       const TileRates &rates, TileTraffic &traffic) {
    const double run_bytes = layout.pixel_run * p.src.element_bytes();
    const double row_patches = double(layout.patches()) / layout.halo.rows();
    const double stretch = std::min(row_patches, 32.0 / layout.row_vectors());
    const double lines = terms * layout.patches() / stretch * (1 + stretch * run_bytes / 128);
    traffic.input_bytes = terms * layout.halo.rows() * (row_patches * run_bytes + 16);
    traffic.access_cycles = rates.patch_line * lines;
    traffic.drag += rates.patch_bank * layout.halo.positions * layout.vectors / 8 *
                    std::min(layout.pixel_run, 8 / layout.row_vectors());
    const double per_patch = layout.pixel_run * rates.patch_vector;
    traffic.instructions = config.thread_loads * config.panels * per_patch;
}

/// Of loader_spans.h. The spans of neighbouring positions overlap, so a warp's load touches a line or two.
void count_span_loads(const ConvProblem &p, const TiledLayout &layout, const TileConfig &config, double terms,
                      const TileRates &rates, TileTraffic &traffic) {
    const double words = terms / 4 + terms / layout.span / 2;
    traffic.input_bytes = layout.halo.positions * p.channels() * p.geometry.stride[0] * 2.0;
    traffic.access_cycles = layout.halo.positions * words / 16 * rates.line;
    traffic.instructions = config.thread_loads * words * rates.copy;
}

/// The neighbouring outputs that a warp's store of staged results covers.
int64_t staged_stretch(const Volume &dst, const Halo &halo, const TileConfig &config) {
    if (!config.tiling.lines_of_slots) return config.crew_filters;
    if (halo.addressing != Addressing::HALO) return config.crew_slots;
    const int64_t width = halo.box.space[0], side_by_side = config.crew_slots / config.tiling.teams.block * 8;
    const bool whole_rows = width == dst.size.space[0] && (!halo.column_blocks || side_by_side >= width);
    return whole_rows ? config.crew_slots : halo.column_blocks ? std::min(width, side_by_side) : width;
}

/// What global memory loses to short rows, as a share of its time.
double memory_waste(const ConvProblem &p, const TiledLayout &layout, const TileConfig &config, double row_bytes,
                    const TileRates &rates) {
    const bool in_pieces = p.src.stride.channel <= 1 && layout.channels_adjacent && config.steps > 1;
    return in_pieces ? rates.short_row * std::min(1.0, 32 / row_bytes) : 0;
}

}  // namespace

double predict_tiled(const ConvRequest &request, const TiledLayout &layout, const TileConfig &config,
                     const TileRates &rates) {
    const ConvProblem &p = request.problem;
    const Halo &halo = layout.halo;
    const double terms = std::min<int64_t>(halo.depth, layout.vectors * layout.vector());
    const double row_bytes = terms * p.src.element_bytes();
    TileTraffic traffic{
        .drag = rates.energy * halo.positions * row_bytes,
        .latency = halo.addressing == Addressing::TABLE ? rates.held_latency / 2 : 0,
        .reused_rows = halo.column_blocks ? halo.size.space[1] - halo.box.space[1] + 1.0 : 1,
        .real_share = double(halo.march_planes) / halo.march_length,
        .dst_run = layout.dst_run,
        .has_residual = p.residual.has_value(),
        .has_borders = p.src_zero() != 0 && p.geometry.pad_begin != Xyz{},
        .bytes = request.bytes() +
                 (p.is_quantized() && p.residual ? p.residual->elements() * p.residual->element_bytes() : 0),
        .waste = memory_waste(p, layout, config, row_bytes, rates)};
    (layout.span            ? count_span_loads
     : layout.pixel_run > 1 ? count_patch_loads
                            : count_row_loads)(p, layout, config, terms, rates, traffic);
    if (layout.channels_adjacent && row_bytes < 32 && config.steps > 1)
        traffic.drag += rates.half_sector * halo.positions;
    if (config.pipeline.tensor_maps && row_bytes < std::min<int64_t>(128, p.channels() * p.src.element_bytes()) &&
        !config.device.caches(traffic.bytes))
        traffic.drag += rates.far_row * halo.positions;
    if (layout.staged_run) traffic.stretch = staged_stretch(p.dst, halo, config);
    return predict_tiles(config, traffic, rates);
}

}  // namespace arm_like
