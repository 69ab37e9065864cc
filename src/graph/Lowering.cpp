#include "src/graph/Lowering.h"

#include "arm_like/runtime/CL/functions/CLRecurrentLayer.h"
#include "src/core/ThreadPool.h"
#include "src/graph/Filters.h"
#include "src/graph/ViewLowering.h"
#include "src/operators/ConvSelection.h"
#include "src/operators/GateSelection.h"
#include "src/operators/LinkSelection.h"
#include "src/operators/PoolSelection.h"
#include "src/operators/SeparableSelection.h"

namespace arm_like::graph {
namespace {

/// The same elements in the order in which they lie in memory, if they leave no gaps there.
std::optional<Array> in_memory_order(const Array &array) {
    Shape axes = all_axes(array.shape.size());
    std::ranges::sort(axes, std::greater{}, [&](int64_t axis) { return array.strides[axis]; });
    Array sorted = array;
    for (size_t i = 0; i < axes.size(); ++i)
        sorted.shape[i] = array.shape[axes[i]], sorted.strides[i] = array.strides[axes[i]];
    return sorted.is_packed() ? std::optional(sorted) : std::nullopt;
}

/// The rows of a matrix product as the pixels of an NDHWC volume.
Order rows_order(size_t rank) {
    Order order = reading_order(rank);
    order.resize(5, -1);
    return order;
}

std::optional<ConvTensor> as_residual(const ICLTensor *tensor) {
    if (!tensor) return std::nullopt;
    return ConvTensor(Volume(*tensor->info(), DataLayout::NDHWC, "residual"), *tensor->info(), ACL_SRC_3);
}

/// A selection that another thread makes, and the tensors of the function that will adopt it.
struct Search {
    std::future<Selection> selection;
    ITensorPack tensors;
};

/// Visits a node's operation, and fills in the step. It leaves the function of a convolution to `search`.
class Lowerer : public ViewLowerer {
public:
    ThreadPool &pool;
    Search &search;

    using ViewLowerer::operator();
    using Part = Node::Quantization;

    void operator()(const op::Convolution &convolution) {
        using enum op::Convolution::Input;
        const Order order = convolution.dense ? rows_order(rank()) : volume_order(rank(), DataLayout::NDHWC);
        const Order filters = convolution.dense ? Order{-1, -1, -1, 1, 0} : volume_order(rank(), DataLayout::NCDHW);
        const ICLTensor *src = quantized(tensor(node.inputs[SRC], order, DataLayout::NDHWC), &Part::src),
                        *weights = quantized(weights_as_they_lie(node.inputs[WEIGHTS], filters), &Part::weights),
                        *bias = tensor(node.inputs[BIAS], node.quantization ? DataType::S32 : type());
        const Value second = node.inputs[ALPHA] ? result() : node.inputs[RESIDUAL];
        const ICLTensor *residual = second && program[second].constant
                                        ? one_pixel(*program[second].constant)
                                        : quantized(tensor(second, order, DataLayout::NDHWC), &Part::residual);
        ICLTensor *dst = quantized(tensor(result(), order, DataLayout::NDHWC), &Part::dst);

        const std::optional<ConvProblem> first =
            convolution.depthwise ? std::optional(depthwise_problem(*convolution.depthwise, *src->info()))
                                  : std::nullopt;
        ConvProblem problem = ConvProblem::of(first ? &first->dst.info : src->info(), weights->info(), info_of(bias),
                                              dst->info(), convolution.info, ConvProblem::Weights::FILTERS, type());
        problem.residual = as_residual(residual);
        problem.combination = convolution.combination;
        const ICLTensor *factors = nullptr;
        if (first) {
            problem = problem.after_depthwise(*first);
            factors = &step.constants.emplace_back(problem.factors->info, *program[node.inputs[FACTORS]].constant);
        } else if (node.inputs[FACTORS]) {
            factors = volume(node.inputs[FACTORS], DataLayout::NDHWC);
            problem = problem.with_gates(*factors->info());
        }
        if (node.inputs[ALPHA]) {
            step.alpha = scalar(node.inputs[ALPHA]);
            step.beta = scalar(node.inputs[BETA]);
            problem.blend = step.scales = std::make_shared<std::array<float, 2>>(std::array{1.F, 1.F});
        }
        search = {pool.start([problem, &device = facts(), links = may_link()] {
                      Selection selection = select_conv(problem, device);
                      selection.allows_in_place = problem.residual.has_value();
                      if (links) return select_for_linking(std::move(selection), device);
                      selection.rank();
                      return selection;
                  }),
                  {{ACL_SRC_0, src},
                   {ACL_SRC_1, weights},
                   {ACL_SRC_2, bias},
                   {ACL_SRC_3, residual},
                   {ACL_SRC_4, factors},
                   {ACL_DST, dst}}};
    }

    void operator()(const op::Separable &separable) {
        using enum op::Convolution::Input;
        const ICLTensor *src = volume(node.inputs[SRC], DataLayout::NDHWC),
                        *residual = volume(node.inputs[RESIDUAL], DataLayout::NDHWC);
        ICLTensor *dst = volume(result(), DataLayout::NDHWC);
        SeparableProblem problem = separable.problem(*src->info(), *dst->info());
        problem.pointwise.residual = as_residual(residual);
        ICLTensor &parameters =
            step.constants.emplace_back(problem.parameters(), *program[node.inputs[WEIGHTS]].constant);
        Selection selection = select_separable(problem, facts());
        selection.allows_in_place = residual != nullptr;
        step.usual = selected(std::move(selection),
                              {{ACL_SRC_0, src}, {ACL_SRC_1, &parameters}, {ACL_SRC_3, residual}, {ACL_DST, dst}});
    }

    void operator()(const op::Gate &gate) {
        using enum op::Gate::Input;
        const auto image = [&](Value value) {
            return value ? tensor(value, op::Gate::order(program[value].shape.size()), DataLayout::NDHWC) : nullptr;
        };
        const ICLTensor *src = image(node.inputs[SRC]), *scaled = image(node.inputs[SCALED]);
        ICLTensor *dst = image(result());
        const GateProblem problem{*src->info(),          scaled ? std::optional(*scaled->info()) : std::nullopt,
                                  *dst->info(),          gate.hidden,
                                  gate.inner_activation, gate.activation};
        ICLTensor *parameters =
            &step.constants.emplace_back(problem.parameters(), *program[node.inputs[PARAMETERS]].constant);
        step.usual = selected(select_gate(problem, facts()),
                              {{ACL_SRC_0, src}, {ACL_SRC_1, parameters}, {ACL_SRC_2, scaled}, {ACL_DST, dst}});
    }

    void operator()(const op::Deconvolution &deconvolution) {
        using enum DataLayout;
        configure<CLDeconvolutionLayer>(quantized(volume(node.inputs[0], NDHWC), &Part::src),
                                        quantized(volume(node.inputs[1], NCDHW), &Part::weights),
                                        tensor(node.inputs[2]), quantized(volume(result(), NDHWC), &Part::dst),
                                        deconvolution.info);
    }

    void operator()(const op::Pooling &pooling) {
        // Indices count in the order of the layout.
        const Value indices = node.outputs.size() > 1 ? node.outputs[1] : Value{};
        const DataLayout layout =
            !indices && place(node.inputs[0]).strides[1] == 1 ? DataLayout::NDHWC : DataLayout::NCDHW;
        const ICLTensor *src = quantized(volume(node.inputs[0], layout), &Part::src);
        ICLTensor *dst = quantized(volume(result(), layout), &Part::dst), *places = volume(indices, layout);
        const PoolProblem problem(src->info(), dst->info(), pooling.info, info_of(places), layout,
                                  dst->info()->data_type());
        step.usual = selected(select_pool(problem, facts()), {{ACL_SRC, src}, {ACL_DST_0, dst}, {ACL_DST_1, places}});
    }

    void operator()(const op::Recurrence &recurrence) {
        using enum op::Recurrence::Input;
        const auto input = [&](size_t i) { return tensor(node.inputs[i], op::Recurrence::type_of(i, type())); };
        ICLTensor *final_cell = node.outputs.size() > 2 ? tensor(node.outputs[2]) : nullptr;
        configure<CLRecurrentLayer>(input(SRC), op::Recurrence::weights<ICLTensor>(node.inputs.size(), input),
                                    tensor(result()), recurrence.info,
                                    RecurrentStates<ICLTensor>{input(HIDDEN), input(CELL), tensor(node.outputs[1]),
                                                               final_cell, input(LENGTHS)});
    }

private:
    /// A transposed constant is not put in order on the host, since the kernel that packs it takes any strides.
    ICLTensor *weights_as_they_lie(Value value, const Order &order) {
        const auto constant = program[value].constant;
        const std::optional<Array> elements =
            constant && !constant->is_packed() ? in_memory_order(*constant) : std::nullopt;
        if (!elements) return tensor(value, order, DataLayout::NCDHW);
        return &step.constants.emplace_back(
            info_in(order, constant->shape, constant->strides, type_for(*constant), 0, DataLayout::NCDHW), *elements);
    }
    /// A residual that has one value for each filter.
    ICLTensor *one_pixel(const Array &values) {
        return &step.constants.emplace_back(TensorInfo::ndhwc(1, 1, 1, 1, values.size(), DataType::F32), values);
    }
    ICLTensor *volume(Value value, DataLayout layout) { return tensor(value, volume_order(rank(), layout), layout); }

    template <typename Layer, typename... Arguments>
    void configure(Arguments &&...arguments) {
        auto layer = std::make_unique<Layer>(workspace);
        layer->configure(std::forward<Arguments>(arguments)...);
        step.usual = std::move(layer);
    }
};

/// Puts the node's name before the message of an error.
void on_behalf_of(const Node &node, const std::function<void()> &work) {
    const Status status = Status::of(work);
    require(bool(status), "{}{}{}", node.name, node.name.empty() ? "" : ": ", status.error_description());
}

}  // namespace

void Step::free_packed() {
    for (ConstantTensor &constant : constants)
        if (usual->has_packed(&constant)) constant.allocator()->free();
}

void Step::shift_views(const CLTensor &buffer, int64_t bytes) {
    for (CLSubTensor &view : views)
        if (TensorInfo &info = *view.info(); view.parent() == &buffer)
            info.init(info.tensor_shape(), 1, info.data_type(), info.strides_in_bytes(),
                      info.offset_first_element_in_bytes() + bytes, info.total_size() + bytes);
}

std::vector<std::unique_ptr<Step>> lower(std::span<const Node> nodes, const Program &program,
                                         const Placement &placement, const std::vector<Home> &homes,
                                         const std::shared_ptr<IMemoryManager> &workspace) {
    ThreadPool pool(nodes.size() > 1);
    std::vector<std::unique_ptr<Step>> steps(nodes.size());
    std::vector<Search> searches(nodes.size());
    for (size_t i = 0; i < nodes.size(); ++i) {
        steps[i] = std::make_unique<Step>();
        on_behalf_of(nodes[i], [&] {
            std::visit(Lowerer{{nodes[i], program, placement, homes, workspace, *steps[i]}, pool, searches[i]},
                       nodes[i].op);
        });
    }
    for (size_t i = 0; i < nodes.size(); ++i)
        if (Search &search = searches[i]; search.selection.valid())
            on_behalf_of(nodes[i], [&] {
                steps[i]->usual = std::make_unique<SelectedFunction>(workspace, search.selection.get(), search.tensors);
            });
    return steps;
}

}  // namespace arm_like::graph
