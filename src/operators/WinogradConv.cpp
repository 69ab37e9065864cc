#include "src/operators/WinogradConv.h"

#include "src/device/DeviceModel.h"
#include "src/kernels/conv/WinogradKernels.h"
#include "src/operators/ChunkedOperator.h"
#include "src/operators/ConvSelection.h"

namespace arm_like {
namespace {

/// For each chunk of tiles: inputs to points, their products, and points to outputs.
class WinogradConv : public ChunkedOperator {
public:
    WinogradConv(const CLCompileContext &context, const ConvProblem &problem, const WinogradLayout &layout,
                 const ConvPlan &products)
        : ChunkedOperator(layout.tiles, layout.chunk) {
        using enum WinogradTransformKernel::Of;
        const ConvPlan plan = layout.plan(problem);
        for (const ConvTensor &points : {layout.products.weights, layout.products.src})
            reserve(points.role, points.info, Workspace::Lifetime::RUN);
        add<WinogradTransformKernel>(stage_for(problem.weights.info), context, plan, layout, FILTERS);
        _inputs = &add<WinogradTransformKernel>(Stage::RUN, context, plan, layout, INPUTS);
        append_conv(*this, context, products, ACL_INT_VEC + int{ConvPlan::NUM_ROLES});
        _outputs = &append_conv(*this, context, plan);
    }

private:
    void aim_at(int64_t first, int64_t count) override {
        _inputs->set_first_tile(first);
        _outputs->set_pixels(first, count);
    }

    WinogradTransformKernel *_inputs;
    opencl::kernels::ClConvKernel *_outputs;
};

/// One chunk's transform of `tensor` to or from `points`, which is bound by memory.
double predict_transform(const Volume &tensor, const Volume &points, int64_t chunks, const DeviceFacts &facts) {
    const double bytes = double(tensor.elements() * tensor.element_bytes()) / chunks + 4.0 * points.elements();
    return predict_items(
        {.items = points.elements() / 36.0, .instructions = 450, .cache_cycles = 72, .round_trips = 8, .registers = 64},
        bytes, facts);
}

}  // namespace

void propose_winograd_conv(const std::shared_ptr<const ConvProblem> &problem, const DeviceFacts &facts,
                           std::vector<Candidate> &candidates) {
    constexpr size_t options_kept = 12;
    const WinogradLayout layout(*problem, facts, std::min<size_t>(facts.max_allocation / 8, 256 << 20));
    const int64_t chunks = layout.chunks();
    const double transforms = predict_transform(problem->src, layout.products.src, chunks, facts) +
                              predict_transform(problem->dst, layout.products.dst, chunks, facts);
    std::vector<ConvOption> options = direct_options(layout.products, facts);
    options.resize(std::min(options.size(), options_kept));
    for (ConvOption &option : options) {
        const auto make = [problem, layout, plan = std::move(option.plan)](const CLCompileContext &context) {
            return std::make_unique<WinogradConv>(context, *problem, layout, plan(layout.products));
        };
        candidates.push_back({"winograd " + option.name,
                              chunks * DeviceModel(facts).paced(3, transforms + option.predicted_us), make,
                              option.is_last_resort, option.traits_under("winograd")});
    }
}

}  // namespace arm_like
