// Counts what one work-item of register.cl does. The weights were fitted to an H100.
#include <numeric>

#include "src/device/DeviceModel.h"
#include "src/kernels/conv/Compilers.h"
#include "src/kernels/conv/Products.h"
#include "src/kernels/conv/RegisterLayout.h"

namespace arm_like {
namespace {

/// The cache lines that one load of inputs touches for a whole warp.
double input_lines(const ConvProblem &p, const RegisterLayout &t) {
    const double group_lines = p.channels() * p.src.element_bytes() / 128.0;
    if (p.src.stride.channel > 1 && !t.flat) return 2.0 * p.geometry.stride[0];
    return 32.0 / t.lanes * std::min(1.0, t.m0 * p.geometry.stride[0] * p.groups * group_lines) *
           std::clamp<double>(std::min(p.groups, t.lanes / t.filter_tiles) * group_lines, 1, t.lanes);
}

/// Beyond 64 registers Panfrost spills in the inner loop, and an Adreno runs fewer than 8 waves.
double register_penalty(const RegisterLayout &t, const ConvRequest &request) {
    const DeviceFacts &facts = request.facts;
    if (facts.target == GPUTarget::ADRENO)
        return std::max(t.adreno_registers(), t.mesa_pass_registers) > mobile_registers ? 1.5 : 1;
    if (fits_panfrost(facts, request.problem.src.type))
        return std::max(t.panfrost_registers(), t.mesa_pass_registers) > panfrost_budget(facts) ? 3 : 1;
    // A tile that holds its weights has few registers left for inputs, and waits for them in turn.
    return facts.is_mobile() && t.holds_weights() && t.n0 >= 4 && t.step_products() > 1 ? 1.2 : 1;
}

/// Gates are loaded as one more pixel is, and multiply every weight.
void add_gates(ItemWork &work, const RegisterLayout &t, const ConvRequest &request, double cycles_per_load) {
    const double loads = double(t.terms) / t.gates->run, converts = request.problem.factors->element_bytes() == 2;
    work.instructions += t.terms * (t.n0 + converts) + t.steps() +
                         loads * (1 + (is_panfrost(request.facts) ? panfrost_address_instructions : 0));
    work.cache_cycles += 1.25 * std::max(loads * cycles_per_load, double(t.steps() * t.gates->words));
}

/// Each pass is one tile of the depthwise kernel, however many other teams compute the same.
void add_depthwise(ItemWork &work, const RegisterLayout &t, const ConvRequest &request) {
    const ItemWork pass =
        depthwise_work({*request.problem.depthwise, request.facts, Addressing::HALO}, *t.depthwise, false);
    const double passes = double(t.steps()) / t.team * t.passes, words = t.m0 * t.step_words();
    const double rounding = request.problem.src.element_bytes() == 2 ? words / t.passes : 0;
    const double shuffles = t.team > 1 ? t.steps() * words : 0;
    // A Mali shuffles in a unit of its own, at a quarter of the rate of its multiply-adds.
    work.instructions = std::max(work.instructions + passes * (pass.instructions + rounding) + shuffles, 4 * shuffles);
    work.cache_cycles += passes * pass.cache_cycles;
    work.round_trips += passes * pass.round_trips;
    work.registers = std::max(work.registers, pass.registers);
}

}  // namespace

double RegisterLayout::predict_us(const ConvRequest &request) const {
    const ConvProblem &p = request.problem;
    const double width = simd ? 16 : half_products ? 2 : 1, depth = visits * step_taps * terms;
    const double inputs = visits * terms * step_pixels(), input_loads = depthwise ? 0 : inputs / input_run,
                 lookups = tabled ? visits * m0 : 0;
    const double weight_loads = raw ? depth * n0 / weight_run : simd ? depth * n0 / width : steps() * step_vectors();
    const double conversions = half_products                ? 2.0 * steps() / sum_steps * m0 * n0
                               : p.src.element_bytes() == 2 ? inputs + depth * n0 / width
                                                            : 0;
    const double products = visits * step_taps * ceil_div(terms, product_terms) *
                            product_instructions(p, request.facts) * m0 * (n0 / width + sums_windows);
    const double stores = double(m0 * n0) / std::gcd(n0, p.dst_run(p.filters()));
    const double stepping = steps() * (tabled ? 6 + 2 * m0 : 8) + visits * (10 + m0 * (2 + step_products() / 2.0)) +
                            10 * lookups + (tabled ? inputs * 4 / vector : 0);

    // The cache takes a cycle for each word that it hands to the lanes, and half of one for each line that it looks up.
    // A mobile GPU gains less from a narrow load.
    const double words = std::max(4.0 * input_run / vector, is_panfrost(request.facts)  ? 4
                                                            : request.facts.is_mobile() ? 2.5
                                                                                        : 0);
    const double per_input = std::max(words, input_lines(p, *this) / 2);
    // As many loads of a step are under way at once as the spare registers can receive.
    const int64_t loaded = (depthwise ? 0 : step_pixels() * step_words()) + 4 * step_vectors();
    const int64_t registers = std::min(fixed_registers() + loaded, register_budget(request.facts));
    const double trips = ceil_div(loaded, std::max<int64_t>(registers - fixed_registers(), 1));

    const double addressing =
        is_panfrost(request.facts) ? panfrost_address_instructions * (input_loads + weight_loads + 8 * lookups) : 0;
    ItemWork work{
        .items = double(columns * tiles),
        .instructions = products + input_loads + weight_loads + conversions + stepping + addressing + 8 * stores + 120,
        .cache_cycles = 1.25 * (input_loads * per_input + 4 * weight_loads) + 4 * lookups + 8 * stores,
        .round_trips = 1.2 * steps() * trips + lookups / m0,
        .registers = int(registers)};
    if (gates) add_gates(work, *this, request, per_input);
    if (depthwise) add_depthwise(work, *this, request);
    // With larger tiles, too few warps are left to cover the loads that miss every cache.
    const double crowding = request.facts.is_cpu() ? 1 : 1 + std::max<int64_t>(registers - 64, 0) / 100.0;
    // A desktop GPU's stores are more scattered here than with tiles, by more than the counts above tell.
    const double scattering = request.facts.is_cpu() || request.facts.is_mobile() ? 1 : 1.3;
    return crowding * scattering * register_penalty(*this, request) *
           predict_items(work, request.bytes(), request.facts);
}

}  // namespace arm_like
