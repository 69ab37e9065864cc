#include <bit>
#include <numeric>

#include "src/core/Arithmetic.h"
#include "src/kernels/conv/ConvPlan.h"
#include "src/kernels/conv/Machine.h"

namespace arm_like {
namespace {

struct RegisterTile {
    int m0, n0, k0;

    int registers() const { return m0 * n0 + m0 * k0 + 2 * n0 + 6 * m0 + 12; }
};

bool uses_simd(const DeviceFacts &facts, const RegisterTile &tile) { return facts.is_cpu() && tile.n0 % 16 == 0; }

double predict_register_tile(const ConvRequest &request, const RegisterTile &tile) {
    const ConvProblem &p = request.problem;
    const auto [m0, n0, k0] = tile;
    const double columns = p.groups * ceil_div(p.filters(), n0), widest = 16.0 / p.src.element_bytes();
    const double lanes = uses_simd(request.facts, tile) ? 16 : 1;
    const double input_loads = double(m0) / std::gcd(k0, std::gcd(request.src_run(), p.channels()));
    const double weight_loads = std::ceil(n0 / std::max(widest, lanes));
    const double conversions = p.src.type == DataType::F16 ? m0 + n0 / lanes : 0;
    const double per_term = m0 * n0 / lanes + 2 * input_loads + weight_loads + conversions + 4.0 / k0;
    // A warp's lanes spread over columns first. Each line that they touch takes the cache 2.5 cycles, as many miss it.
    const double spread = std::min(32.0, columns), input_lines = 32 / spread * std::min<double>(p.groups, 4);
    const ItemWork work{.items = columns * ceil_div(request.pixels, m0),
                        .instructions = p.depth() * per_term + p.taps() * (20 + 8 * m0) + m0 * (50 + 2 * n0),
                        .cache_cycles = 2.5 * p.depth() * (input_loads * input_lines + weight_loads * spread),
                        .round_trips = double(p.taps() * ceil_div(p.channels(), k0)),
                        .registers = tile.registers()};
    return predict_items(work, request.bytes(), request.facts);
}

}  // namespace

ConvPlan register_plan(const ConvRequest &request, int m0, int n0, int k0) {
    const ConvProblem &p = request.problem;
    if (p.weights_in_image) n0 = round_up(n0, 4);
    const WeightSource weights = p.weights_in_image   ? WeightSource::IMAGE
                                 : request.standalone ? WeightSource::RAW
                                                      : WeightSource::PACKED;
    ConvPlan plan(p, request.addressing == Addressing::HALO ? Addressing::GATHER : request.addressing, weights,
                  "conv/register.cl");
    plan.tile_pixels = m0;
    plan.columns = p.groups * ceil_div(p.filters(), n0);
    plan.packed = TensorInfo::vector(plan.columns * p.depth() * n0, p.src.type);
    const int64_t packed_run = p.weights_in_image ? 4 : std::gcd(n0, 16 / p.src.element_bytes());
    plan.packing_items = plan.columns * p.depth() * n0 / packed_run;
    plan.options.define("M0", m0)
        .define("N0", n0)
        .define("K0", k0)
        .define("COLUMNS", plan.columns)
        .define("SIMD", uses_simd(request.facts, {m0, n0, k0}))
        .define("PACKED_RUN", packed_run)
        .define("INPUT_RUN", std::gcd(k0, std::gcd(request.src_run(), p.channels())))
        .define("DST_RUN", std::gcd(n0, p.dst_run(p.filters())));

    if (p.weights_in_image) {
        const auto [width, height] = plan.image_size();
        const DeviceFacts &facts = request.facts;
        require(facts.image_width > 0, "the device has no images");
        require(width <= facts.image_width && height <= facts.image_height,
                "the weights need an image of {}x{}, but the device's largest is {}x{}", width, height,
                facts.image_width, facts.image_height);
        plan.options.define("IMAGE_WIDTH", width);
    }
    return plan;
}

std::vector<ConvOption> register_options(const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    const DeviceFacts &facts = request.facts;
    if (p.weights_in_image) register_plan(request, 1, 4, 1);  // Throws if no image can hold them.
    const int max_registers = facts.is_cpu() ? 512 : facts.has_fast_local_memory() ? 168 : 80;
    const int64_t max_n0 = std::max<int64_t>(p.weights_in_image ? 4 : 1, std::bit_ceil(size_t(p.filters())));

    std::vector<ConvOption> options;
    for (const int m0 : {1, 2, 4, 8})
        for (const int n0 : {1, 2, 4, 8, 16})
            for (const int k0 : {1, 4, 8}) {
                const RegisterTile tile{m0, n0, k0};
                const bool useful = (m0 == 1 || m0 <= request.pixels) && n0 <= max_n0 &&
                                    4 * n0 >= std::min<int64_t>(max_n0, 16) && (k0 == 1 || k0 / 2 < p.channels()) &&
                                    (k0 < 8 || request.src_run() == 8);
                if (!useful || tile.registers() > max_registers || (p.weights_in_image && n0 % 4 != 0)) continue;
                options.push_back(
                    {fmt::format("registers {}x{}x{}{}", m0, n0, k0, p.weights_in_image ? " image" : ""),
                     predict_register_tile(request, tile),
                     [=, addressing = request.addressing, standalone = request.standalone](const ConvProblem &problem) {
                         return register_plan({problem, facts, addressing, standalone}, m0, n0, k0);
                     }});
            }
    return options;
}

std::vector<ConvOption> image_options(const ConvRequest &request) {
    require(!request.problem.weights_in_image, "the register tiles read an image already");
    const auto with_image = [](ConvProblem problem) {
        problem.weights_in_image = true;
        return problem;
    };
    std::vector<ConvOption> options =
        register_options({with_image(request.problem), request.facts, request.addressing});
    for (ConvOption &option : options) {
        // Only timing can tell whether a device's image cache pays, so each ranks behind the same tile on a buffer.
        option.predicted_us *= 1.1;
        option.plan = [with_image, plan = std::move(option.plan)](const ConvProblem &problem) {
            return plan(with_image(problem));
        };
    }
    return options;
}

}  // namespace arm_like
