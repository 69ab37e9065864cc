#include "src/operators/DeconvSelection.h"

#include "src/kernels/layers/MapKernel.h"
#include "src/operators/ConvSelection.h"

namespace arm_like {

Selection select_deconv(DeconvProblem problem, const DeviceFacts &facts) {
    Selection selection{.problem = "transposed " + problem.user.describe(), .fast_math = problem.user.fast_math};
    selection.again = [=](const DeviceFacts &other) { return select_deconv(problem, other); };
    // The bias is copied, so that the caller's is read only when the weights are. If the convolution adds it, each
    // phase has a copy.
    std::optional<Mapping> keep_bias;
    if (std::optional<ConvTensor> &bias = problem.user.bias) {
        const int64_t copies = problem.phases.bias ? product(problem.user.geometry.stride) : 1;
        const int64_t filters = problem.user.filters(), step = bias->stride.channel;
        const TensorInfo copy = TensorInfo::vector(copies * bias->size.channel, bias->type);
        View from(bias->role, bias->info), to(ACL_INT_2, copy);
        from.axes = {{{filters, step}, {copies, 0}, {problem.user.groups, filters * step}}};
        to.axes = {{{filters, 1}, {copies, filters}, {problem.user.groups, filters * copies}}};
        keep_bias = {.dst = to, .sources = {from}};
        bias = {Volume(copy, DataLayout::NHWC, "biases"), copy, ACL_INT_2};
        if (problem.phases.bias) bias.reset();
    }

    const auto shared = std::make_shared<const DeconvProblem>(problem);
    for (ConvOption &option : direct_options(problem.phases, facts)) {
        const auto make = [shared, keep_bias, plan = std::move(option.plan)](const CLCompileContext &context) {
            using enum Workspace::Lifetime;
            const ConvProblem &phases = shared->phases;
            const ClOperator::Stage packing = ClOperator::stage_for(phases.weights.info);
            auto op = std::make_unique<ClOperator>();
            op->reserve(phases.weights.role, phases.weights.info, FUNCTION);
            if (!shared->is_direct) op->reserve(phases.dst.role, phases.dst.info, RUN);
            op->add<PhaseKernel>(packing, context, *shared, PhaseKernel::Job::SPLIT_FILTERS);
            if (keep_bias) {
                op->reserve(keep_bias->dst.role, keep_bias->dst.info, FUNCTION);
                op->add<MapKernel>(packing, context, *keep_bias);
            }
            append_conv(*op, context, plan(phases));
            if (!shared->is_direct)
                op->add<PhaseKernel>(ClOperator::Stage::RUN, context, *shared, PhaseKernel::Job::INTERLEAVE);
            return op;
        };
        selection.candidates.push_back(
            {"phases " + option.name, option.predicted_us, make, option.is_last_resort, option.traits});
    }
    return selection;
}

}  // namespace arm_like
