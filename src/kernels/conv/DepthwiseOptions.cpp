#include <numeric>

#include "src/core/Arithmetic.h"
#include "src/device/DeviceModel.h"
#include "src/kernels/ChannelRun.h"
#include "src/kernels/Defines.h"
#include "src/kernels/conv/Compilers.h"
#include "src/kernels/conv/Depthwise.h"

namespace arm_like {
namespace {

/// For depthwise.h.
void define_runs(CLBuildOptions &options, const ConvProblem &p, int64_t run) {
    options.define("RUN", run).define("RUNS", ceil_div(p.dst.size.channel, run)).define("MULTIPLIER", p.filters());
}

ConvPlan depthwise_tile_plan(const ConvProblem &p, const DepthwiseTile &tile, bool flips) {
    ConvPlan plan = depthwise_plan(p, "conv/depthwise.cl", {tile.x, tile.y, 1}, tile.run, flips);
    define_depthwise_box(plan.options, p, tile);
    plan.options.define("DST_RUN", p.dst_run(0)).define("VECTOR_ALIGNMENT", tile.vector_alignment);
    return plan;
}

/// What a tile takes of a compiler that finds no better order for it than the one that is written, as Mesa's do.
int64_t registers_as_written(const DepthwiseTile &tile, const ConvProblem &p) {
    const Geometry &window = p.geometry;
    // Sums of integers may be regrouped, though, and then all the loads that are unrolled come first.
    const int64_t rows = tile.streams ? 1 : tile.inputs(window, 1);
    const int64_t held = p.is_quantized() ? rows * tile.inputs(window, 0) * ceil_div(tile.run, 4) : 0;
    return (tile.streams ? tile.streaming_registers(window) : tile.registers(window)) + held;
}

int64_t panfrost_registers(const DepthwiseTile &tile, const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    const Geometry &window = p.geometry;
    // Choosing between floats and padding takes a copy of them, and a box that may overhang more addresses.
    const int64_t width = p.dst.size.space[0];
    const bool selects = !p.is_quantized() && window.pad_begin[0] + window.pad_end[0] > 0 && tile.x < width;
    const int64_t edges = selects ? tile.run + (width % tile.x ? 2 : 0) : 0;
    const int64_t unpacked = product_instructions(p, request.facts) > 1 ? 4 * (tile.run + tile.weights) : 0;
    return registers_as_written(tile, p) + 2 * (window.stride[0] - 1) + edges + unpacked;
}

bool spills(const DepthwiseTile &tile, const ConvRequest &request) {
    const Geometry &window = request.problem.geometry;
    const DeviceFacts &facts = request.facts;
    if (fits_panfrost(facts, request.problem.src.type))
        return panfrost_registers(tile, request) > panfrost_budget(facts);
    // Adreno's also starts many of a row's loads at once.
    if (facts.target == GPUTarget::ADRENO)
        return registers_as_written(tile, request.problem) > mobile_registers ||
               tile.run * (tile.x + tile.inputs(window, 0)) + window.stride[0] - 1 > mobile_registers;
    if (facts.target != GPUTarget::INTEL && facts.target != GPUTarget::APPLE) return false;
    // These start all the loads that are unrolled at once.
    const bool row_by_row = tile.y == 1 && window.kernel[1] > 3;
    const int64_t rows = row_by_row ? 1 : tile.inputs(window, 1),
                  taps = tile.weights * (row_by_row ? 1 : window.kernel[1]);
    return tile.registers(window) > depthwise_registers(facts) ||
           tile.run * (tile.x * tile.y + rows * tile.inputs(window, 0) + taps) + 20 > DeviceModel(facts).item_registers;
}

double predict_depthwise(const ConvRequest &request, const DepthwiseTile &tile) {
    const ConvProblem &p = request.problem;
    const bool converts = p.src.element_bytes() < 4;
    // Compilers keep a large tile's bounds and addresses in registers too, and then spill.
    const double crowding = 1 + std::pow(1. * tile.x * tile.y * std::max(tile.run, 2) *
                                             (p.geometry.kernel[2] > 1 && converts ? 2 : 1) / (converts ? 200 : 400),
                                         2);
    return (tile.streams ? 1 : crowding) * (spills(tile, request) ? 3 : 1) *
           predict_items(depthwise_work(request, tile, true), request.bytes(), request.facts);
}

}  // namespace

void require_depthwise(const ConvProblem &p) {
    require(p.channels() == 1 && p.groups > 1, "it needs one channel in each of several groups");
    require(!p.weights_in_image, "it reads its weights from a buffer");
}

int64_t row_weights(const ConvProblem &p) { return ceil_div(p.geometry.kernel[0], per_product(p)) * p.weight_parts(); }

double output_instructions(const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    return channel_weights(p) * product_instructions(p, request.facts) + (p.is_quantized() ? 5 : 1);
}

int64_t depthwise_input_run(const ConvProblem &p, const DepthwiseTile &tile) {
    if (p.filters() > 1) return 1;
    return tile.vector_alignment < 16 ? tile.run : std::gcd(tile.run, p.src.channel_run());
}

ItemWork depthwise_work(const ConvRequest &request, const DepthwiseTile &tile, bool stores) {
    const ConvProblem &p = request.problem;
    const Geometry &window = p.geometry;
    const Axes &size = p.dst.size;
    const double planes = window.kernel[2], outputs = tile.x * tile.y;
    const double inputs = planes * tile.inputs(window, 0) * tile.inputs(window, 1);
    const double loads = inputs * tile.run / depthwise_input_run(p, tile),
                 weight_loads = channel_weights(p) * ceil_div(tile.run, 4);
    const double conversions = p.src.element_bytes() < 4 ? inputs * tile.run : 0;
    // The cache moves 128 bytes a cycle. Channels-first lanes lie a whole tile apart.
    const double lane_bytes = p.src.element_bytes() * (p.src.stride.channel > 1 ? 2 * tile.x * window.stride[0] : 1);
    // Along the channels, a mobile GPU takes as long for a narrow load as for a vector.
    const double least_per_load = request.facts.is_mobile() && p.src.stride.channel == 1 ? 4 : 1;
    const double per_load = std::max(least_per_load, depthwise_input_run(p, tile) * lane_bytes / 4) + 0.5;
    const double stalls = request.facts.is_mobile() ? 1 : 1.07;  // Code that runs only once keeps missing its cache.
    // Tiles that share inputs mostly lie in different work-groups, so each fetches its own.
    const double fetching = request.facts.is_mobile() ? 0 : inputs * tile.run * p.src.element_bytes() / 3;
    // Panfrost also takes long to divide a work-item's number into coordinates.
    const double addressing =
        is_panfrost(request.facts) ? panfrost_address_instructions * (loads + weight_loads) + 200 * stores : 0;
    return {.items = double(ceil_div(size.channel, tile.run) * ceil_div(size.space[0], tile.x) *
                            ceil_div(size.space[1], tile.y) * size.space[2] * size.batch),
            .instructions = stalls * (outputs * (tile.run * output_instructions(request) + 6 * stores) + loads * 4 +
                                      inputs * tile.run / 2 + conversions + weight_loads + addressing + 60),
            .cache_cycles = (loads + outputs * stores) * per_load + fetching +
                            (p.src.stride.channel > 1 ? weight_loads : channel_weights(p) * tile.run),
            .round_trips = planes * tile.inputs(window, 1) *
                           (!request.facts.is_mobile() ? 1.5
                            : tile.streams             ? 1
                                                       : 0.5),
            .registers = request.facts.is_mobile() ? mobile_registers : int(tile.registers(window))};
}

void define_depthwise_box(CLBuildOptions &options, const ConvProblem &p, const DepthwiseTile &tile) {
    define_runs(options, p, tile.run);
    options.define("SRC_RUN", depthwise_input_run(p, tile)).define("STREAMS", tile.streams);
}

ConvPlan depthwise_plan(const ConvProblem &p, std::string file, const Xyz &box, int64_t run, bool flips) {
    ConvPlan plan(p, Addressing::GATHER, WeightSource::PACKED, std::move(file));
    plan.box = Axes{box};
    plan.columns = ceil_div(p.dst.size.channel, run);
    plan.packing_items = channel_weights(p) * plan.columns * run;
    plan.packed = TensorInfo::vector(plan.packing_items, DataType::F32);
    define_products(plan, flips);
    define_axes(plan.options, "BOX", *plan.box);
    define_runs(plan.options, p, run);
    plan.options.define("COLUMNS", plan.columns);
    return plan;
}

std::vector<ConvOption> depthwise_options(const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    const Geometry &window = p.geometry;
    require_depthwise(p);
    const auto fits = [&](const DepthwiseTile &tile) {
        if (request.facts.is_mobile())
            return tile.least_registers(window) <= mobile_registers ||
                   (tile.streams && tile.streaming_registers(window) <= mobile_registers);
        return tile.registers(window) <= (request.facts.is_cpu() ? 80 : 200);
    };

    const int64_t aligned = std::min(p.src.channel_run(), p.dst_run(0));
    const ChannelRun widest(p.src, p.dst, p.groups, aligned, request.facts);

    const bool may_stream = fits_panfrost(request.facts, p.src.type) || request.facts.target == GPUTarget::ADRENO;

    std::vector<ConvOption> options;
    for (const int run : {8, 4, 2, 1}) {
        // Narrow loads waste much of a mobile GPU's bandwidth, and only pay for the longer rows that can stream.
        if (request.facts.is_mobile() && !may_stream && !options.empty() && run < aligned) break;
        const bool unaligned = !widest.is_aligned() && run == widest.length && p.filters() == 1;
        if (run > p.dst_run(0) && !unaligned) continue;
        for (const int x : {1, 2, 4, 5, 6, 7, 8})
            for (const int y : {1, 2, 4, 7, 8}) {
                if ((x == 5 || x == 6) && (!may_stream || y > 1)) continue;
                const DepthwiseTile tile{
                    x, y, run, unaligned ? widest.vector_alignment : 16, may_stream && y == 1, row_weights(p)};
                // Rows and columns are unrolled, those that no output uses too.
                const int64_t width = window.extent(0, x), rows = y == 1 ? 1 : window.extent(1, y);
                if (x > p.dst.size.space[0] || y > p.dst.size.space[1]) continue;
                if (width > 256 || rows > 256 || width * rows > 512 || !fits(tile)) continue;
                options.push_back({fmt::format("depthwise {}x{}x{}", y, x, run),
                                   predict_depthwise(request, tile),
                                   [tile, flips = flips_inputs(p, request.facts)](const ConvProblem &problem) {
                                       return depthwise_tile_plan(problem, tile, flips);
                                   },
                                   {"depthwise", {{"x", x}, {"y", y}, {"run", run}}}});
            }
    }
    require(!options.empty(), "a row of the kernel does not fit in registers");
    return options;
}

}  // namespace arm_like
