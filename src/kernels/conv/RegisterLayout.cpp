#include "src/kernels/conv/RegisterLayout.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "src/core/DataTypes.h"
#include "src/kernels/Defines.h"
#include "src/kernels/conv/Compilers.h"
#include "src/kernels/conv/Products.h"

namespace arm_like {
namespace {

/// The most terms that are summed in F16.
constexpr int64_t half_terms = 24;

/// The box of `pixels` outputs, along one axis, that covers dst with the least overhang. Neighbouring work-items of a
/// channels-first tensor should lie side by side, so there x comes last.
Axes register_box(const Volume &dst, int64_t pixels, bool within_image) {
    std::vector<Axes> boxes{{{pixels, 1, 1}}, {{1, pixels, 1}}, {{1, 1, pixels}}, {{1, 1, 1}, 1, pixels}};
    if (within_image) boxes.pop_back();
    if (dst.stride.channel > 1) std::ranges::rotate(boxes, boxes.begin() + 1);
    return std::ranges::min(boxes, {}, [&](const Axes &box) { return boxes_over(dst.size, box); });
}

/// As many columns as read one cache line of weights, unless that would leave too many of them idle.
int64_t register_lanes(int64_t columns) {
    int64_t lanes = 8;
    while (8 * round_up(columns, lanes) > 9 * columns) lanes /= 2;
    return lanes;
}

/// The registers that Panfrost needs beside the sums and operands, where single channels slide. Each input of a row
/// that can be padding takes a shift and a flag.
int64_t mali_sliding_state(const ConvProblem &p) {
    const Geometry &window = p.geometry;
    const int64_t padding = std::max(window.pad_begin[0], window.extent(0, p.dst.size.space[0]) - p.src.size.space[0]);
    return 2 * padding + (window.kernel[2] > 1 ? 22 : 18);
}

}  // namespace

RegisterLayout::RegisterLayout(const ConvRequest &request, const RegisterTile &tile) : RegisterTile(tile) {
    const ConvProblem &p = request.problem;
    const DeviceFacts &facts = request.facts;
    const bool channels_last = p.dst.stride.channel <= 1;
    n0 = int(std::bit_ceil(unsigned(n0)));  // The sums of a pixel are one vector.
    vector = 16 / p.src.element_bytes();
    product_terms = per_product(p);
    unpacks = product_instructions(p, facts) > 1;
    sums_windows = p.weight_parts() > 1;
    raw = request.standalone && !p.weights_in_image;
    flat = request.addressing == Addressing::MATRIX && !raw;
    terms = flat ? p.matrix_depth() : p.channels();
    input_run = std::gcd(k0, std::gcd(request.src_run(), terms));
    if (p.is_gated()) gates = {std::gcd(k0, p.factors->channel_run()), ceil_div(k0 * p.factors->element_bytes(), 4)};
    if (p.depthwise) {
        depthwise = {.x = m0,
                     .y = 1,
                     .run = k0 / passes,
                     .vector_alignment = 16,
                     .streams = true,
                     .weights = row_weights(*p.depthwise)};
        flat = true;
        terms = round_up(terms, int64_t{k0} * team);
        input_run = k0;
        const Geometry &window = p.depthwise->geometry;
        pass_registers =
            sum_registers() + m0 * step_words() * (passes - 1) / passes + depthwise->streaming_registers(window);
        // Without a team no loop parts a step from its passes, and an optimiser loads half of its weights during those.
        mesa_pass_registers = pass_registers + 2 * (m0 + window.stride[0]) + (team == 1 ? 2 * tap_vectors() : 0);
    }
    weight_run = std::gcd(k0, std::gcd(p.weights.channel_run(), terms));
    simd = facts.is_cpu() && n0 == 16;
    half_products = p.src.type == DataType::F16 && p.fast_math && facts.native_half && !facts.is_cpu() && n0 % 4 == 0 &&
                    k0 > 1 && !gates;
    tabled = request.addressing == Addressing::TABLE;
    has_residual = p.residual.has_value();
    has_planes = p.geometry.kernel[2] > 1;

    const bool mixes_gates = gates && p.dst.size.batch > 1 && p.image_pixels() % m0 != 0;
    if (depthwise)
        box = Axes{.space = {m0, 1, 1}};
    else if (request.addressing == Addressing::HALO && (!channels_last || p.src_pixel_step() == 0 || mixes_gates))
        box = register_box(p.dst, m0, p.is_gated());
    tiles = box ? boxes_over(p.dst.size, *box) : ceil_div(request.pixels, m0);
    filter_tiles = ceil_div(p.filters(), n0);
    lanes = channels_last && !facts.is_cpu() ? register_lanes(p.groups * filter_tiles) : 1;
    // Here a column without filters works as long as any other, so there are only those that fill up a team.
    if (depthwise) lanes = std::max<int64_t>(team, std::gcd(round_up(filter_tiles, team), 8));
    columns = round_up(p.groups * filter_tiles, lanes);

    // A step takes a row of taps if its inputs slide, or if one tap is too little to keep loads under way.
    const int64_t row = p.geometry.kernel[0], stride = p.geometry.stride[0], dilation = p.geometry.dilation[0];
    if (box && row <= 7 && !facts.is_cpu() && (!half_products || row * k0 <= half_terms)) {
        const bool slides = box->space[0] > 1 && k0 <= vector && stride % dilation == 0 && stride / dilation < row;
        if (slides || terms <= k0) step_taps = row;
        phases = slides ? stride / dilation : step_taps;
        if (facts.target == GPUTarget::ADRENO && adreno_registers() > mobile_registers) step_taps = phases = 1;
        if (p.is_quantized() && fits_panfrost(facts, p.src.type) && panfrost_registers() > panfrost_budget(facts))
            step_taps = phases = 1;
    }
    // On an Adreno, a loop around the steps leaves room for only two to four waves.
    if (half_products && facts.target != GPUTarget::ADRENO)
        sum_steps = std::clamp<int64_t>(depthwise ? team : terms / k0, 1, half_terms / (step_taps * k0));
    visits = flat ? 1 : p.taps() / step_taps;
    if (k0 == 1 && phases < step_taps && !raw && facts.is_mali()) sliding_state = mali_sliding_state(p);
    const bool padded = p.geometry.pad_begin != Xyz{} || p.geometry.pad_end != Xyz{};
    const bool is_plain = p.taps() == 1 && !padded && !depthwise && p.src.stride.channel <= 1 && channels_last;
    finds_inputs = tabled || (box && !(is_plain && facts.is_mali()));
}

int64_t RegisterLayout::adreno_registers() const {
    return sum_registers() + prologue_registers() + step_taps * step_products() * n0 + step_pixels() * step_words() +
           (box && has_planes ? 26
            : box || tabled   ? 20
                              : 13);
}

int64_t RegisterLayout::panfrost_byte_registers() const {
    // An optimiser may regroup sums of integers, and then all that a step loads is live at once.
    const int64_t pixel = std::max(step_words(), std::min<int64_t>(k0, terms) / input_run);
    const int64_t addresses = (box && step_taps == 1) || tabled ? 2 * m0 : 0;
    const int64_t next_taps =
        visits > 1 && step_taps == 1 && terms <= k0 ? 20 : 0;  // A loop over taps of one step each is unrolled.
    const int64_t unpacked = unpacks ? 4 * (n0 + m0) + k0 / 2 : 0;
    return sum_registers() + 4 * step_vectors() + step_pixels() * pixel + addresses + next_taps + unpacked + 12;
}

int64_t RegisterLayout::panfrost_registers() const {
    if (product_terms > 1) return panfrost_byte_registers();
    // Weights of several vectors are loaded ahead.
    if (sliding_state) return m0 * n0 + m0 + n0 + (n0 > vector ? 12 : 0) + *sliding_state;
    const int64_t pixel = std::max(step_words(), k0 / input_run);  // Each load has registers of its own.
    const int64_t weights = holds_weights() ? k0 * n0 / (half_products ? 2 : 1) : 4;
    const int64_t inputs = holds_weights() ? pixel : m0 * pixel;
    const int64_t converted = vector == 8 && !half_products && !holds_weights() ? std::max(n0, k0) : 0;
    const int64_t products = half_products ? m0 * n0 / 2 + (sum_steps > 1 ? 2 * n0 : 0) : 0;
    // The loops' state and the addresses, of which wide columns have more.
    const int64_t state = step_taps > 3 ? 36 : step_taps > 1 ? 32 : finds_inputs ? 26 : 19 + 2 * has_residual;
    return m0 * n0 + prologue_registers() + weights + inputs + converted + products + state +
           (finds_inputs && n0 > 4 ? 8 : 0);
}

std::array<size_t, 2> RegisterLayout::fold_into_image(const DeviceFacts &facts) const {
    require(facts.image_width > 0, "the device has no images");
    const int64_t texels = vectors(), grain = std::lcm(step_vectors() * lanes, std::max<int64_t>(facts.image_pitch, 1));
    // A power of two of steps in a row spares the kernel a division.
    const int64_t square = std::min<int64_t>(grain * std::bit_floor(size_t(std::sqrt(texels) / grain) | 1),
                                             facts.image_width / grain * grain);
    const size_t width = round_up(std::max(square, ceil_div(texels, facts.image_height)), grain);
    require(width <= facts.image_width,
            "the weights take {} texels, in rows of a multiple of {}, but the device's largest is {}x{}", texels, grain,
            facts.image_width, facts.image_height);
    const size_t height = ceil_div(texels, width);
    require(16 * width * height <= facts.max_allocation, "the weights' image takes {} bytes; the limit is {}",
            16 * width * height, facts.max_allocation);
    return {width, height};
}

ConvPlan RegisterLayout::plan(const ConvRequest &request) const {
    const ConvProblem &p = request.problem;
    const WeightSource weights = p.weights_in_image   ? WeightSource::IMAGE
                                 : request.standalone ? WeightSource::RAW
                                                      : WeightSource::PACKED;
    ConvPlan plan(p, request.addressing == Addressing::HALO ? Addressing::GATHER : request.addressing, weights,
                  depthwise ? "conv/register_separable.cl" : "conv/register.cl");
    plan.box = box;
    plan.tile_pixels = box ? 1 : m0;
    plan.columns = columns;
    plan.packing_items = vectors();
    if (p.weights_in_image)
        plan.image_size = fold_into_image(request.facts);
    else
        plan.packed = TensorInfo::vector(vectors() * vector, p.src.type);

    // A group that is wide enough to fill cache lines is finished before the next, so that its weights stay cached.
    const bool group_by_group = filter_tiles % lanes == 0 && p.channels() >= 8 * vector;
    define_products(plan, flips_inputs(p, request.facts));
    define_axes(plan.options, "BOX", box.value_or(Axes{}));
    plan.options.define("M0", m0)
        .define("N0", n0)
        .define("K0", k0)
        .define("STEP_PRODUCTS", step_products())
        .define("SUM_STEPS", sum_steps)
        .define("BOXED", box.has_value())
        .define("COLUMNS", columns)
        .define("LANES", lanes)
        .define("TEAM", team)
        .define("GATED", p.is_gated())
        .define("PATCH", 128 / lanes)
        .define("COLUMNS_AT_ONCE", group_by_group ? filter_tiles : columns)
        .define("STEP_TAPS", step_taps)
        .define("PHASES", phases)
        .define("HOLDS_WEIGHTS", holds_weights())
        .define("SIMD", simd)
        .define("HALF_PRODUCTS", half_products)
        .define("INPUT_RUN", input_run)
        .define("WEIGHT_RUN", weight_run)
        .define("FLAT", flat)
        .define("DST_RUN", std::gcd(n0, p.dst_run(p.filters())))
        .define("IMAGE_WIDTH", plan.image_size[0])
        .define("IMAGE_IS_VIEW", request.facts.image_pitch > 0);
    if (gates) {
        define_axes(plan.options, "GATES_STEP", p.factors->stride);
        plan.options.define_token("GATE", traits_of(p.factors->type).header).define("GATES_RUN", gates->run);
    }
    if (depthwise) {
        plan.group_size = plan.group_jobs = separable_group(request.facts);
        define_depthwise_box(plan.options, *p.depthwise, *depthwise);
        define_activation(plan.options, p.depthwise->activation, "INNER_ACTIVATION");
        define_xyz(plan.options, "FOLD", {0, 0, 0});  // Its taps are no part of the tile's reduction.
        plan.options.define("MATRIX_DEPTH", terms).define("GROUP", plan.group_size);
    }
    return plan;
}

}  // namespace arm_like
