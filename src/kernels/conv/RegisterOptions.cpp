#include <bit>
#include <set>

#include "src/kernels/conv/RegisterLayout.h"

namespace arm_like {
namespace {

/// The tiles that fit in the device's registers, and that the problem is large enough to fill.
std::vector<RegisterLayout> register_layouts(const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    const DeviceFacts &facts = request.facts;
    const int64_t max_n0 = std::bit_ceil(size_t(p.filters()));
    const RegisterLayout least(request, {1, 1, 16});
    std::set<int> depths{int(std::min(round_up(least.terms, least.product_terms), least.vector))};
    if (least.input_run == 1) depths.insert(int(least.product_terms));
    // Steps of half a vector leave registers for more sums.
    if (facts.is_mobile() && least.terms >= least.vector) depths.insert(int(least.vector / 2));
    // Longer steps keep more loads under way, which a CPU does by itself.
    for (int k0 = 2 * least.vector; !facts.is_cpu() && k0 <= std::min<int64_t>(least.terms, 16 * least.product_terms);
         k0 *= 2)
        depths.insert(k0);

    std::vector<RegisterLayout> layouts;
    for (const int m0 : {1, 2, 3, 4, 5, 6, 7, 8})
        for (const int n0 : {1, 2, 4, 8, 16}) {
            // A narrow column only serves to make more work-items, so it goes with few pixels.
            if (m0 > request.pixels || n0 > max_n0 || (n0 < std::min<int64_t>(max_n0, 4) && m0 > 2)) continue;
            for (const int k0 : depths) layouts.emplace_back(request, RegisterTile{m0, n0, k0});
        }
    // least_registers counts as NVIDIA's compiler does, and Panfrost fits a few tiles more.
    std::erase_if(layouts, [&](const RegisterLayout &t) {
        return t.least_registers() > register_budget(facts) &&
               (!is_panfrost(facts) || t.panfrost_registers() > panfrost_budget(facts));
    });
    return layouts;
}

/// As many work-items as are sure to share a sub-group. Arm's have 4 or 8 on Bifrost, and 16 on later GPUs.
int largest_team(const DeviceFacts &facts) {
    if (!facts.sub_groups || facts.target == GPUTarget::MIDGARD) return 1;
    return int(std::min<int64_t>(facts.target == GPUTarget::BIFROST ? 4 : 16, separable_group(facts)));
}

/// The tiles of register_separable.cl that fit in the registers.
std::vector<RegisterLayout> separable_layouts(const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    const int64_t max_n0 = std::bit_ceil(size_t(p.filters())), vector = 16 / p.src.element_bytes();
    std::vector<RegisterLayout> layouts;
    for (int m0 = 1; m0 <= std::min<int64_t>(p.dst.size.space[0], 5); ++m0)
        for (int n0 = int(std::min<int64_t>(max_n0, 4)); n0 <= std::min<int64_t>(max_n0, 16); n0 *= 2)
            for (int team = 1; team <= largest_team(request.facts) && team * n0 <= max_n0; team *= 2)
                for (int run = 1; run <= vector && p.channels() % run == 0; run *= 2)
                    for (const int passes : {1, 2})  // They fill whole words of one vector.
                        if (passes == 1 || (4 * run >= vector && passes * run <= vector))
                            layouts.emplace_back(request, RegisterTile{m0, n0, passes * run, team, passes});
    std::erase_if(layouts, [&](const RegisterLayout &t) {
        return p.depthwise->geometry.extent(0, t.m0) > 64 ||  // A row of inputs is unrolled.
               std::max(t.least_registers(), t.pass_registers) > register_budget(request.facts);
    });
    require(!layouts.empty(), "a row of the depthwise kernel does not fit in registers");
    return layouts;
}

}  // namespace

std::vector<ConvOption> register_options(const ConvRequest &request) {
    const bool in_image = request.problem.weights_in_image;
    const auto facts = std::make_shared<const DeviceFacts>(request.facts);
    std::vector<ConvOption> options;
    Status status;
    for (const RegisterLayout &layout : (request.problem.depthwise ? separable_layouts : register_layouts)(request)) {
        if (in_image) status = Status::of([&] { layout.fold_into_image(*facts); });
        if (!status) continue;
        const auto plan = [facts, tile = RegisterTile(layout), addressing = request.addressing,
                           standalone = request.standalone](const ConvProblem &problem) {
            const ConvRequest actual{problem, *facts, addressing, standalone};
            return RegisterLayout(actual, tile).plan(actual);
        };
        const std::string team = layout.depthwise ? fmt::format(" team={} passes={}", layout.team, layout.passes) : "";
        options.push_back(
            {fmt::format("registers {}x{}x{}{}{}", layout.m0, layout.n0, layout.k0, team, in_image ? " image" : ""),
             layout.predict_us(request),
             plan,
             {"registers",
              {{"pixels", layout.m0},
               {"filters", layout.n0},
               {"terms", layout.k0},
               {"image", in_image},
               {"team", layout.team},
               {"passes", layout.passes}}}});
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
    // Elsewhere only timing can tell whether that pays, so each tile ranks behind its form with a buffer. So it
    // does for a depthwise layer, whose weights are too few to matter.
    const DeviceFacts &facts = request.facts;
    const bool preferred =
        request.problem.channels() * request.problem.filters() > 1 &&
        (facts.target == GPUTarget::ADRENO || (facts.target == GPUTarget::VALHALL && facts.image_pitch > 0));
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
