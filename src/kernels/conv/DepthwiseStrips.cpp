// The configurations of depthwise_strip.cl, and their predicted times.
#include <numeric>
#include <set>

#include "src/core/Arithmetic.h"
#include "src/device/DeviceModel.h"
#include "src/kernels/conv/Compilers.h"
#include "src/kernels/conv/Depthwise.h"

namespace arm_like {
namespace {

/// A work-item's outputs, and the channels or the pixels of one access.
struct Strip {
    int64_t x, y, run, pixel_run;

    int64_t span(const Geometry &window) const { return window.extent(0, x); }
    static int64_t turn_rows(const Geometry &window) {
        return window.kernel[2] * std::min(window.stride[1], window.kernel[1]);
    }
    static int64_t live(const Geometry &window) { return ceil_div(window.kernel[1], window.stride[1]); }
    /// Those of one turn.
    int64_t loads(const Geometry &window) const {
        const int64_t overhang = round_up(window.pad_begin[0], pixel_run) - window.pad_begin[0];
        return turn_rows(window) * ceil_div(overhang + span(window), pixel_run);
    }
    int64_t registers(const ConvProblem &p) const {
        const int64_t words = ceil_div(run * pixel_run * p.src.element_bytes(), 4);
        return run * (channel_weights(p) + live(p.geometry) * x + (p.is_quantized() ? 2 : p.bias.has_value())) +
               loads(p.geometry) * words + turn_rows(p.geometry) * span(p.geometry) * run + 20;
    }
};

/// Looking ahead pays where a turn's loads are too few to keep memory busy. Elsewhere it only crowds the cache.
bool looks_ahead(const ConvRequest &request, const Strip &strip) {
    const ConvProblem &p = request.problem;
    const int64_t turn_bytes =
        strip.x * p.geometry.stride[0] * p.geometry.stride[1] * strip.run * p.src.element_bytes();
    return request.facts.ptx > 0 && !DeviceModel(request.facts).caches(request.bytes()) &&
           65536 / strip.registers(p) * turn_bytes < 20000;
}

ConvPlan strip_plan(const ConvProblem &p, const Strip &strip, bool ahead) {
    ConvPlan plan = depthwise_plan(p, "conv/depthwise_strip.cl", {strip.x, strip.y, 1}, strip.run, false);
    plan.options.define("PIXEL_RUN", strip.pixel_run)
        .define("DST_RUN", strip.run * strip.pixel_run)
        .define("AHEAD", ahead ? 2 : 0);
    return plan;
}

double predict_strip(const ConvRequest &request, const Strip &strip) {
    const ConvProblem &p = request.problem;
    const Axes &size = p.dst.size;
    const Geometry &window = p.geometry;
    const double turns = strip.y + Strip::live(window) - 1, loads = strip.loads(window);
    const double conversions =
        p.src.element_bytes() < 4 ? Strip::turn_rows(window) * strip.span(window) * strip.run : 0;
    const double stores = double(strip.x) / strip.pixel_run;
    const double lane_bytes =
        p.src.element_bytes() * (p.src.stride.channel > 1 ? strip.x * window.stride[0] : strip.run);
    const double spilling = strip.registers(p) > depthwise_registers(request.facts) ? 3 : 1;
    return spilling *
           predict_items(
               {.items = double(ceil_div(size.channel, strip.run) * ceil_div(size.space[0], strip.x) *
                                ceil_div(size.space[1], strip.y) * size.space[2] * size.batch),
                .instructions = turns * (strip.x * strip.run * output_instructions(request) + conversions +
                                         2 * (loads + stores) + 15) +
                                2 * channel_weights(p) + 120,
                .cache_cycles = turns * (loads + stores) * (std::max(1.0, lane_bytes / 4) + 0.5 + lane_bytes / 3) +
                                channel_weights(p) * strip.run,
                .round_trips = turns,
                .registers = int(strip.registers(p))},
               request.bytes() * (looks_ahead(request, strip) ? 1.03 : 1.06), request.facts);
}

}  // namespace

std::vector<ConvOption> strip_options(const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    require_depthwise(p);
    require(p.geometry.dilation[1] == 1 && p.geometry.extent(0) <= 32 && p.geometry.stride[0] <= 4,
            "it needs a narrow kernel with no dilation along y");
    require(!request.facts.is_mobile(), "it needs more registers than a mobile GPU has");
    constexpr int max_registers = 200;
    const int64_t channel_run = p.filters() == 1 ? std::gcd(p.src.channel_run(), p.dst_run(0)) : 1;
    const int64_t row_run = std::gcd(p.src.row_run(), std::gcd(p.dst.row_run(), p.residual.value_or(p.dst).row_run()));
    std::set<int64_t> heights;
    for (const int64_t most : {8, 12, 16, 28, 40, 64}) heights.insert(even_part(p.dst.size.space[1], most));

    std::vector<ConvOption> options;
    for (const int64_t run : {1, 2, 4, 8})
        for (const int64_t x : {1, 2, 4, 7, 8})
            for (const int64_t y : heights) {
                const Strip strip{x, y, run, run == 1 ? std::gcd(x, row_run) : 1};
                if (run > std::min<int64_t>(channel_run, p.is_quantized() ? 8 : 4) || x > p.dst.size.space[0] ||
                    strip.registers(p) > max_registers)
                    continue;
                options.push_back({fmt::format("strips {}x{}x{}", y, x, run),
                                   predict_strip(request, strip),
                                   [strip, ahead = looks_ahead(request, strip)](const ConvProblem &problem) {
                                       return strip_plan(problem, strip, ahead);
                                   },
                                   {"strips", {{"x", x}, {"y", y}, {"run", run}}}});
            }
    require(!options.empty(), "the weights do not fit in registers");
    return options;
}

}  // namespace arm_like
