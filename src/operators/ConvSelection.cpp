#include "src/operators/ConvSelection.h"

#include "arm_like/kernels/ClIndirectConv2dAddressPrecalculationKernel.h"
#include "src/core/Arithmetic.h"
#include "src/core/CL/RunTimeSizes.h"
#include "src/device/DeviceModel.h"
#include "src/operators/ClBlastConv.h"
#include "src/operators/Im2ColConv.h"
#include "src/operators/ResizableConv.h"
#include "src/operators/WinogradConv.h"

namespace arm_like {
namespace {

constexpr std::array conv_method_names{"im2col", "direct", "indirect", "winograd"};

struct ConvImplementation {
    ConvolutionMethod method;
    const char *kernel;
    Addressing addressing;
    std::vector<ConvOption> (*options)(const ConvRequest &);
    bool has_prologues = false;
};

/// Of two equal predictions, the earlier wins.
constexpr ConvImplementation conv_implementations[] = {
    {ConvolutionMethod::DIRECT, "depthwise", Addressing::HALO, depthwise_options},
    {ConvolutionMethod::DIRECT, "strips", Addressing::HALO, strip_options},
    {ConvolutionMethod::DIRECT, "tiles", Addressing::HALO, tiled_options},
    {ConvolutionMethod::DIRECT, "registers", Addressing::HALO, register_options, true},
    {ConvolutionMethod::DIRECT, "image", Addressing::HALO, image_options, true},
    {ConvolutionMethod::INDIRECT, "tiles", Addressing::TABLE, tiled_options},
    {ConvolutionMethod::INDIRECT, "registers", Addressing::TABLE, register_options},
    {ConvolutionMethod::INDIRECT, "image", Addressing::TABLE, image_options},
    {ConvolutionMethod::GEMM, "tiles", Addressing::MATRIX, tiled_options},
    {ConvolutionMethod::GEMM, "registers", Addressing::MATRIX, register_options},
};

std::span<const ConvImplementation> implementations_in_scope() {
    static constexpr ConvImplementation resizable{ConvolutionMethod::DIRECT, "resizable", Addressing::HALO,
                                                  resizable_options};
    return RunTimeSizes::current() ? std::span(&resizable, 1) : conv_implementations;
}

void propose_conv(const ConvImplementation &implementation, const std::shared_ptr<const ConvProblem> &problem,
                  const DeviceFacts &facts, std::vector<Candidate> &candidates) {
    ConvRequest request{*problem, facts, implementation.addressing};
    const bool chunked = request.addressing == Addressing::MATRIX;
    if (chunked) request.pixels = im2col_chunk_rows(*problem, facts);
    if (request.addressing == Addressing::TABLE) {
        const size_t bytes = problem->table_info().total_size();
        require(bytes <= facts.max_allocation, "the offset table takes {} bytes; the limit is {}", bytes,
                facts.max_allocation);
    }
    const double launches = ceil_div(problem->pixels(), request.pixels);
    const double copying = chunked ? predict_im2col(*problem, facts, request.pixels) : 0;
    const double table_argument = request.addressing == Addressing::TABLE ? DeviceModel(facts).buffer_us : 0;

    for (ConvOption &option : implementation.options(request)) {
        auto make = [problem, chunked, rows = request.pixels,
                     plan = std::move(option.plan)](const CLCompileContext &context) {
            if (chunked) return make_im2col_conv(context, plan(*problem), rows);
            auto op = std::make_unique<ClOperator>();
            append_conv(*op, context, plan(*problem));
            return op;
        };
        candidates.push_back({fmt::format("{} {}", conv_method_names.at(size_t(implementation.method)), option.name),
                              copying + table_argument + launches * option.predicted_us, std::move(make),
                              option.is_last_resort,
                              option.traits_under(conv_method_names.at(size_t(implementation.method)))});
    }
}

}  // namespace

Selection select_conv(const ConvProblem &problem, const DeviceFacts &facts, std::optional<ConvolutionMethod> only) {
    Selection selection{.problem = problem.describe(), .fast_math = problem.fast_math};
    if (only) selection.problem += fmt::format(" method={}", conv_method_names.at(size_t(*only)));
    const auto shared = std::make_shared<const ConvProblem>(problem);
    selection.again = [=](const DeviceFacts &other) { return select_conv(*shared, other, only); };
    for (const ConvImplementation &implementation : implementations_in_scope()) {
        if ((only && implementation.method != only) || (problem.factors && !implementation.has_prologues)) continue;
        selection.consider(
            fmt::format("{} {}", conv_method_names.at(size_t(implementation.method)), implementation.kernel),
            [&] { propose_conv(implementation, shared, facts, selection.candidates); });
    }
    if (problem.factors) return selection;
    if (only ? only == ConvolutionMethod::WINOGRAD : problem.taps() > 1 && !on_tensor_cores(problem, facts))
        selection.consider("winograd", [&] {
            require(!problem.is_quantized(), "its sums would not be exact");
            require(only || problem.fast_math || problem.channels() * problem.geometry.kernel[2] <= 4096,
                    "its error nears that allowed for F32 over so many channels");
            propose_winograd_conv(shared, facts, selection.candidates);
        });
    if (only ? only == ConvolutionMethod::GEMM : !RunTimeSizes::current())
        selection.consider("im2col clblast", [&] { propose_clblast_conv(shared, facts, selection.candidates); });
    if (best_atom(facts, DataType::F16, false).is_fma())
        selection.declined.emplace_back("tensor cores: the device has none, or they are turned off");
    else if (facts.tensor_cores == TensorCores::NONE && !on_tensor_cores(problem, facts))
        selection.declined.emplace_back("matrix units: they take only F16, BF16 and bytes");
    else if (!on_tensor_cores(problem, facts))
        selection.declined.emplace_back("tensor cores: strict F32 does not use them; fast math would");
    return selection;
}

ConvolutionMethod conv_method_of(const std::string &candidate_name) {
    const std::string method = candidate_name.substr(0, candidate_name.find(' '));
    return ConvolutionMethod(std::ranges::find(conv_method_names, method) - conv_method_names.begin());
}

std::vector<ConvOption> direct_options(const ConvProblem &problem, const DeviceFacts &facts) {
    std::vector<ConvOption> all;
    for (const ConvImplementation &implementation : implementations_in_scope()) {
        if (implementation.method != ConvolutionMethod::DIRECT) continue;
        Status::of([&] {
            std::ranges::move(implementation.options({problem, facts, Addressing::HALO}), std::back_inserter(all));
        });
    }
    std::ranges::stable_sort(all, {}, [](const ConvOption &o) { return std::pair(o.is_last_resort, o.predicted_us); });
    return all;
}

opencl::kernels::ClConvKernel &append_conv(ClOperator &op, const CLCompileContext &context, ConvPlan plan,
                                           int first_role) {
    using namespace opencl::kernels;
    using enum Workspace::Lifetime;
    const ConvProblem &problem = plan.problem;
    plan.set_roles(first_role);
    if (plan.weights == WeightSource::PACKED)
        op.reserve(plan.role(ConvPlan::PACKED_WEIGHTS), plan.kept().info, FUNCTION);
    auto &packer = op.add<ClPackWeightsKernel>(ClOperator::stage_for(problem.weights.info), context, plan);
    if (plan.addressing == Addressing::TABLE) {
        op.reserve(plan.role(ConvPlan::TABLE), problem.table_info(), FUNCTION);
        op.add<ClIndirectConv2dAddressPrecalculationKernel>(ClOperator::Stage::PREPARE, context, problem,
                                                            plan.role(ConvPlan::TABLE));
    }
    if (plan.splits > 1)
        op.reserve(plan.role(ConvPlan::PARTIALS),
                   TensorInfo::matrix(plan.launch_tiles * plan.columns, plan.job_sums, DataType::F32), RUN);
    return op.add<ClConvKernel>(ClOperator::Stage::RUN, context, plan, &packer);
}

}  // namespace arm_like
