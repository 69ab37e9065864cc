#include "src/operators/LstmSelection.h"

#include "src/core/DataTypes.h"
#include "src/kernels/lstm/SequenceCopyKernel.h"
#include "src/operators/LstmCost.h"

namespace arm_like {
namespace {

std::string tiling_name(const StepTiling &t) {
    return fmt::format("units {} parts {} sequences {}", t.group_units, t.parts, t.sequences);
}

Traits tiling_traits(std::string_view kernel, const StepTiling &t) {
    return {kernel, {{"units", t.group_units}, {"parts", t.parts}, {"sequences", t.sequences}}};
}

Traits resident_traits(const LstmShape &shape, const ResidentTiling &t) {
    return tiling_traits("resident", {t.group_units, t.parts, t.sequences})
        .with({{"groups", t.groups(shape)},
               {"clusters", t.clusters},
               {"stacked", shape.stacked},
               {"mma", shape.tensor_cores}});
}

std::string resident_name(const LstmShape &shape, const ResidentTiling &t) {
    return fmt::format("resident {}{} {} groups {} clusters {} {}", t.groups(shape) > 1 ? "cluster" : "solo",
                       shape.stacked ? " stacked" : "", shape.tensor_cores ? "mma" : "fma", t.groups(shape), t.clusters,
                       tiling_name({t.group_units, t.parts, t.sequences}));
}

}  // namespace

Selection select_lstm_cell(const LstmCellProblem &problem, const DeviceFacts &facts) {
    const auto shared = std::make_shared<const LstmCellProblem>(problem);
    Selection selection{
        .problem = fmt::format("lstm-cell {} inputs {}", problem.shape.describe(), problem.shape.inputs),
        .allows_in_place = true};
    selection.again = [=](const DeviceFacts &other) { return select_lstm_cell(*shared, other); };
    for (const auto &timed : step_tilings(problem.shape, facts)) {
        const auto make = [shared, tiling = timed.tiling](const CLCompileContext &context) {
            using enum Workspace::Lifetime;
            const LstmShape &shape = shared->shape;
            auto op = std::make_unique<ClOperator>();
            if (shape.normalised) op->reserve(lstm_role::raw, LstmStepKernel::raw_info(shape), RUN);
            op->reserve(lstm_role::staged, LstmStepKernel::staged_info(shape), RUN);
            op->reserve(lstm_role::tickets, TensorInfo::vector(shape.batch, DataType::S32), FUNCTION);
            append_lstm_parameters(*op, context, shape, 0, shared->parameters);
            op->add<LstmCellKernel>(ClOperator::Stage::RUN, context, shape, shared->tensors, tiling);
            return op;
        };
        selection.candidates.push_back({.name = "cell " + tiling_name(timed.tiling),
                                        .predicted_us = timed.us,
                                        .make = make,
                                        .traits = tiling_traits("cell", timed.tiling)});
    }
    return selection;
}

Selection select_lstm_sequence(const LstmSequenceProblem &problem, const DeviceFacts &facts,
                               const std::shared_ptr<RecoveryLog> &log) {
    const auto shared = std::make_shared<const LstmSequenceProblem>(problem);
    const LstmShape &layer = problem.top.shape;
    Selection selection{.problem = problem.describe(), .allows_in_place = true, .fast_math = problem.fast_math};
    selection.again = [=](const DeviceFacts &other) { return select_lstm_sequence(*shared, other, log); };

    // Lengths may change, so padded sequences are taken to be full.
    const int64_t steps =
        std::max<int64_t>(1, problem.src.is_packed() ? problem.schedule->longest() : problem.src.steps);
    const auto products = std::make_shared<const LstmProducts>(shared, facts);
    const auto products_us = [&](LstmParameter::Kind kind, int of_layer) {
        return double(layer.planes) * products->predicted_us(kind, of_layer * layer.planes);
    };
    const double first_us = products_us(LstmParameter::INPUT_WEIGHTS, 0);
    const double later_us = problem.layers > 1 ? products_us(LstmParameter::INPUT_WEIGHTS, 1) : 0;
    const auto offer = [&](std::string name, Traits traits, const LstmShape &shape, const LstmNetwork::Tiling &tiling,
                           double sweep_us) {
        const int later_sweeps = shape.stacked ? 0 : problem.layers - 1;
        const auto make = [=](const CLCompileContext &context) {
            return std::make_unique<LstmNetwork>(context, *shared, *products, shape, tiling, log);
        };
        selection.candidates.push_back({.name = std::move(name),
                                        .predicted_us = first_us + sweep_us + later_sweeps * (later_us + sweep_us),
                                        .make = make,
                                        .traits = std::move(traits)});
    };

    const auto offer_resident = [&](bool tensor_cores, bool stacked) {
        LstmShape shape = layer;
        if (tensor_cores) {
            require(facts.tensor_cores != TensorCores::NONE, "the device has no tensor cores");
            require(is_narrow_float(layer.type) || problem.fast_math, "strict F32 uses no tensor cores");
        }
        shape.tensor_cores = tensor_cores;
        shape.operand = tensor_cores ? layer.type : DataType::F32;
        if (stacked) {
            require(layer.planes == 1, "a bidirectional layer needs all of the one below");
            shape.stacked = true, shape.planes = problem.layers, shape.inputs = layer.outputs;
        }
        // A box for every step that the lengths may ever have should cost no more than the gates do, or else little.
        const size_t mail_limit =
            std::min(facts.max_allocation, std::max<size_t>(problem.top.gates_info().total_size(), 32 << 20));
        for (const auto &[tiling, us] : resident_tilings(shape, steps + (stacked ? problem.layers : 0), facts))
            if (size_t(16 * tiling.mail_letters(shape, problem.schedule->most_steps())) <= mail_limit)
                offer(resident_name(shape, tiling), resident_traits(shape, tiling), shape, tiling, us);
    };
    for (const bool tensor_cores : {true, false}) {
        const std::string engine = tensor_cores ? "mma" : "fma";
        selection.consider("resident " + engine, [&] { offer_resident(tensor_cores, false); });
        if (problem.layers > 1)
            selection.consider("resident stacked " + engine, [&] { offer_resident(tensor_cores, true); });
    }
    for (const auto &[tiling, us] : step_tilings(layer, facts))
        offer("stepwise " + tiling_name(tiling), tiling_traits("stepwise", tiling), layer, tiling, steps * us);

    LstmShape apart = layer;
    apart.product_apart = true;
    const auto [tiling, us] = std::ranges::min(
        step_tilings(apart, facts, products_us(LstmParameter::RECURRENT_WEIGHTS, 0)), {}, &Timed<StepTiling>::us);
    offer("gemm " + tiling_name(tiling), tiling_traits("gemm", tiling), apart, tiling, steps * us);
    return selection;
}

Selection select_sequence_copy(const SequenceCopyProblem &problem) {
    const auto make = [problem](const CLCompileContext &context) {
        auto op = std::make_unique<ScheduledOperator>(problem.schedule);
        op->add<SequenceCopyKernel>(ClOperator::Stage::RUN, context, problem.src, problem.dst, lstm_role::dst,
                                    problem.schedule);
        return op;
    };
    return {
        .problem = fmt::format("sequences {} {} to {} {}", layout_name(problem.src.layout), problem.src.info.describe(),
                               layout_name(problem.dst.layout), problem.dst.info.describe()),
        .candidates = {{"copy", 0, make}}};
}

}  // namespace arm_like
