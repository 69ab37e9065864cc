#include <bit>
#include <numeric>
#include <set>

#include "src/core/Arithmetic.h"
#include "src/kernels/Defines.h"
#include "src/kernels/conv/ConvPlan.h"
#include "src/kernels/conv/Machine.h"

namespace arm_like {
namespace {

struct RegisterTile {
    int m0, n0, k0;
};

int64_t boxes_over(const Axes &size, const Axes &box) {
    int64_t boxes = ceil_div(size.batch, box.batch);
    for (int axis = 0; axis < 3; ++axis) boxes *= ceil_div(size.space[axis], box.space[axis]);
    return boxes;
}

/// The box of `pixels` outputs, along one axis, that covers dst with the least overhang. Neighbouring work-items of a
/// channels-first tensor should lie side by side, so there x comes last.
Axes register_box(const Volume &dst, int64_t pixels) {
    std::vector<Axes> boxes{{{pixels, 1, 1}}, {{1, pixels, 1}}, {{1, 1, pixels}}, {{1, 1, 1}, 1, pixels}};
    if (dst.stride.channel > 1) std::ranges::rotate(boxes, boxes.begin() + 1);
    return std::ranges::min(boxes, {}, [&](const Axes &box) { return boxes_over(dst.size, box); });
}

/// As many columns as read one cache line of weights, unless that would leave too many of them idle.
int64_t register_lanes(int64_t columns) {
    int64_t lanes = 8;
    while (8 * round_up(columns, lanes) > 9 * columns) lanes /= 2;
    return lanes;
}

/// What follows from a tile; see register.cl and register_weights.h.
struct RegisterLayout : RegisterTile {
    RegisterLayout(const ConvRequest &request, const RegisterTile &tile) : RegisterTile(tile) {
        const ConvProblem &p = request.problem;
        const DeviceFacts &facts = request.facts;
        const bool channels_last = p.dst.stride.channel <= 1;
        cell = 16 / p.src.element_bytes();
        raw = request.standalone && !p.weights_in_image;
        flat = request.addressing == Addressing::MATRIX && !raw;
        taps = flat ? 1 : p.taps();
        terms = flat ? p.matrix_depth() : p.channels();
        input_run = std::gcd(k0, std::gcd(request.src_run(), terms));
        weight_run = std::gcd(k0, std::gcd(p.weights.channel_run(), terms));
        simd = facts.is_cpu() && n0 == 16;
        half_products =
            p.src.type == DataType::F16 && p.fast_math && facts.native_half && !facts.is_cpu() && n0 % 4 == 0;
        tabled = request.addressing == Addressing::TABLE;

        if (request.addressing == Addressing::HALO && (!channels_last || p.src_pixel_step() == 0))
            box = register_box(p.dst, m0);
        tiles = box ? boxes_over(p.dst.size, *box) : ceil_div(request.pixels, m0);
        filter_tiles = ceil_div(p.filters(), n0);
        lanes = channels_last && !facts.is_cpu() ? register_lanes(p.groups * filter_tiles) : 1;
        columns = round_up(p.groups * filter_tiles, lanes);
    }

    int64_t step_cells() const { return ceil_div(k0 * n0, cell); }
    int64_t steps() const { return taps * ceil_div(terms, k0); }
    int64_t cells() const { return columns * steps() * step_cells(); }
    /// The registers that K0 elements take.
    int64_t step_words() const { return ceil_div(4 * k0, cell); }
    /// The sums, the loops' state and where the inputs lie. These counts are what NVIDIA's compiler needs.
    int64_t fixed_registers() const { return m0 * n0 + (tabled ? 18 + 4 * m0 : box ? 20 : 16); }
    /// With a step's inputs, and the weights in use.
    int64_t least_registers() const {
        return fixed_registers() + m0 * step_words() + (half_products || raw ? n0 * step_words() : 8);
    }

    int64_t cell, taps, terms, input_run, weight_run, tiles, filter_tiles, lanes, columns;
    bool tabled, raw, flat, simd, half_products;
    std::optional<Axes> box;
};

/// Folds the cells into a near square, in rows that hold whole steps and that suit a view. Throws if none fits.
std::array<size_t, 2> fold_into_image(const RegisterLayout &layout, const DeviceFacts &facts) {
    require(facts.image_width > 0, "the device has no images");
    const int64_t cells = layout.cells(),
                  grain = std::lcm(layout.step_cells() * layout.lanes, std::max<int64_t>(facts.image_pitch, 1));
    const int64_t square = std::min<int64_t>(std::sqrt(cells), facts.image_width / grain * grain);
    const size_t width = round_up(std::max(square, ceil_div(cells, facts.image_height)), grain);
    require(width <= facts.image_width,
            "the weights take {} texels, in rows of a multiple of {}, but the device's largest is {}x{}", cells, grain,
            facts.image_width, facts.image_height);
    const size_t height = ceil_div(cells, width);
    require(16 * width * height <= facts.max_allocation, "the weights' image takes {} bytes; the limit is {}",
            16 * width * height, facts.max_allocation);
    return {width, height};
}

int64_t register_budget(const DeviceFacts &facts) {
    return facts.is_cpu() ? 512 : facts.is_mobile() ? mobile_registers : 144;
}

/// The cache lines that one load of inputs touches for a whole warp.
double input_lines(const ConvProblem &p, const RegisterLayout &t) {
    const double group_lines = p.channels() * p.src.element_bytes() / 128.0;
    if (p.src.stride.channel > 1) return 2.0 * p.geometry.stride[0];
    return 32.0 / t.lanes * std::min(1.0, t.m0 * p.geometry.stride[0] * p.groups * group_lines) *
           std::clamp<double>(std::min(p.groups, t.lanes / t.filter_tiles) * group_lines, 1, t.lanes);
}

double predict_register_tile(const ConvRequest &request, const RegisterLayout &t) {
    const ConvProblem &p = request.problem;
    const double width = t.simd ? 16 : t.half_products ? 2 : 1, steps = t.steps(), depth = t.taps * t.terms;
    const double input_loads = depth * t.m0 / t.input_run, lookups = t.tabled ? t.taps * t.m0 : 0;
    const double weight_loads = t.raw    ? depth * t.n0 / t.weight_run
                                : t.simd ? depth * t.n0 / width
                                         : steps * t.step_cells();
    const double conversions = t.half_products               ? steps * t.m0 * t.n0
                               : p.src.type == DataType::F16 ? depth * (t.m0 + t.n0 / width)
                                                             : 0;
    const double stores = double(t.m0 * t.n0) / std::gcd(t.n0, p.dst_run(p.filters()));
    const double stepping =
        steps * (t.tabled ? 6 + 2 * t.m0 : 8) + t.taps * (10 + t.m0 * (2 + t.k0 / 2.0)) + 10 * lookups;

    // The cache takes a cycle for each word that it hands to the lanes, and half of one for each line that it looks up.
    const double per_input = std::max(4.0 * t.input_run / t.cell, input_lines(p, t) / 2);
    // As many of a step's loads are under way at once as the spare registers can receive.
    const int64_t loaded = t.m0 * t.step_words() + 4 * t.step_cells();
    const int64_t registers = std::min(t.fixed_registers() + loaded, register_budget(request.facts));
    const double trips = ceil_div(loaded, registers - t.fixed_registers());

    const ItemWork work{.items = double(t.columns * t.tiles),
                        .instructions = depth * t.m0 * t.n0 / width + input_loads + weight_loads + conversions +
                                        stepping + 8 * stores + 120,
                        .cache_cycles = 1.25 * (input_loads * per_input + 4 * weight_loads) + 4 * lookups + 8 * stores,
                        .round_trips = 1.2 * steps * trips + lookups / t.m0,
                        .registers = int(registers)};
    // With larger tiles, too few warps are left to cover the loads that miss every cache.
    const double crowding = request.facts.is_cpu() ? 1 : 1 + std::max<int64_t>(registers - 64, 0) / 100.0;
    // A desktop GPU's stores are more scattered here than with tiles, by more than the counts above tell.
    const double scattering = request.facts.is_cpu() || request.facts.is_mobile() ? 1 : 1.3;
    return crowding * scattering * predict_items(work, request.bytes(), request.facts);
}

/// The tiles that fit in the device's registers, and that the problem is large enough to fill.
std::vector<RegisterLayout> register_layouts(const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    const DeviceFacts &facts = request.facts;
    const int64_t max_n0 = std::bit_ceil(size_t(p.filters()));
    const RegisterLayout least(request, {1, 1, 16});
    std::set<int> depths{int(std::min(least.terms, least.cell))};
    if (least.input_run == 1 && (!facts.is_mobile() || p.src.stride.channel != 1)) depths.insert(1);
    // Longer steps keep more loads under way, which a CPU does by itself.
    for (int k0 = 2 * least.cell; !facts.is_cpu() && k0 <= std::min<int64_t>(least.terms, 16); k0 *= 2)
        depths.insert(k0);

    std::vector<RegisterLayout> layouts;
    for (const int m0 : {1, 2, 3, 4, 5, 6, 7, 8})
        for (const int n0 : {1, 2, 4, 8, 16})
            for (const int k0 : depths) {
                // A narrow column only serves to make more work-items, so it goes with few pixels.
                if (m0 > request.pixels || n0 > max_n0 || (n0 < std::min<int64_t>(max_n0, 4) && m0 > 2)) continue;
                const RegisterLayout layout(request, {m0, n0, k0});
                if (layout.least_registers() <= register_budget(facts)) layouts.push_back(layout);
            }
    return layouts;
}

}  // namespace

ConvPlan register_plan(const ConvRequest &request, int m0, int n0, int k0) {
    const ConvProblem &p = request.problem;
    const RegisterLayout layout(request, {m0, n0, k0});
    const WeightSource weights = p.weights_in_image   ? WeightSource::IMAGE
                                 : request.standalone ? WeightSource::RAW
                                                      : WeightSource::PACKED;
    ConvPlan plan(p, request.addressing == Addressing::HALO ? Addressing::GATHER : request.addressing, weights,
                  "conv/register.cl");
    plan.box = layout.box;
    plan.tile_pixels = layout.box ? 1 : m0;
    plan.columns = layout.columns;
    plan.packing_items = layout.columns * layout.steps();
    if (p.weights_in_image)
        plan.image_size = fold_into_image(layout, request.facts);
    else
        plan.packed = TensorInfo::vector(layout.cells() * layout.cell, p.src.type);

    // A group that is wide enough to fill cache lines is finished before the next, so that its weights stay cached.
    const bool group_by_group = layout.filter_tiles % layout.lanes == 0 && p.channels() >= 8 * layout.cell;
    const bool unrolls_row = layout.terms <= k0 && p.geometry.kernel[0] <= 7 && !request.facts.is_cpu();
    define_axes(plan.options, "BOX", layout.box.value_or(Axes{}));
    plan.options.define("M0", m0)
        .define("N0", n0)
        .define("K0", k0)
        .define("BOXED", layout.box.has_value())
        .define("COLUMNS", layout.columns)
        .define("LANES", layout.lanes)
        .define("PATCH", 128 / layout.lanes)
        .define("SWEEP", group_by_group ? layout.filter_tiles : layout.columns)
        .define("TAPS_AHEAD", unrolls_row ? p.geometry.kernel[0] : 1)
        .define("SIMD", layout.simd)
        .define("HALF_PRODUCTS", layout.half_products)
        .define("INPUT_RUN", layout.input_run)
        .define("WEIGHT_RUN", layout.weight_run)
        .define("FLAT", layout.flat)
        .define("UNALIGNED_CELLS", request.facts.is_mobile())
        .define("DST_RUN", std::gcd(n0, p.dst_run(p.filters())))
        .define("IMAGE_WIDTH", plan.image_size[0])
        .define("IMAGE_IS_VIEW", request.facts.image_pitch > 0);
    return plan;
}

std::vector<ConvOption> register_options(const ConvRequest &request) {
    const bool in_image = request.problem.weights_in_image;
    const auto facts = std::make_shared<const DeviceFacts>(request.facts);
    std::vector<ConvOption> options;
    Status status;
    for (const RegisterLayout &layout : register_layouts(request)) {
        if (in_image) status = Status::of([&] { fold_into_image(layout, *facts); });
        if (!status) continue;
        const auto plan = [facts, tile = RegisterTile(layout), addressing = request.addressing,
                           standalone = request.standalone](const ConvProblem &problem) {
            return register_plan({problem, *facts, addressing, standalone}, tile.m0, tile.n0, tile.k0);
        };
        options.push_back(
            {fmt::format("registers {}x{}x{}{}", layout.m0, layout.n0, layout.k0, in_image ? " image" : ""),
             predict_register_tile(request, layout), plan});
    }
    if (options.empty()) status.throw_if_error();
    return options;
}

std::vector<ConvOption> image_options(const ConvRequest &request) {
    require(!request.problem.weights_in_image, "the register tiles read an image already");
    const auto with_image = [](ConvProblem problem) {
        problem.weights_in_image = true;
        return problem;
    };
    // Adreno reads images through a cache that buffers miss, and Valhall through a unit that would otherwise idle.
    // Elsewhere only timing can tell whether that pays, so each tile ranks behind its twin on a buffer.
    const DeviceFacts &facts = request.facts;
    const bool preferred =
        facts.target == GPUTarget::ADRENO || (facts.target == GPUTarget::VALHALL && facts.image_pitch > 0);
    std::vector<ConvOption> options = register_options({with_image(request.problem), facts, request.addressing});
    for (ConvOption &option : options) {
        option.predicted_us *= preferred ? 0.9 : 1.1;
        option.plan = [with_image, plan = std::move(option.plan)](const ConvProblem &problem) {
            return plan(with_image(problem));
        };
    }
    return options;
}

}  // namespace arm_like
