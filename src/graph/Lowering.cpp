#include "src/graph/Lowering.h"

#include <cmath>

#include "arm_like/runtime/CL/functions/CLLSTMSequenceLayer.h"
#include "arm_like/runtime/CL/functions/CLPooling3dLayer.h"
#include "arm_like/runtime/CL/functions/CLSoftmaxLayer.h"
#include "src/operators/ConvSelection.h"
#include "src/operators/MapSelection.h"
#include "src/operators/SeparableSelection.h"

namespace arm_like::graph {
namespace {

/// A function for any selection, for the forms of an operator that no public layer offers.
class SelectedFunction : public CLFunction {
public:
    SelectedFunction(std::shared_ptr<IMemoryManager> workspace, Selection selection, const ITensorPack &tensors)
        : CLFunction(std::move(workspace)) {
        adopt(std::move(selection), tensors);
    }
};

template <typename Element>
void upload_as(const CLTensor &tensor, const Array &array) {
    std::vector<Element> elements(array.values.size());
    std::ranges::transform(array.values, elements.begin(), [](double value) {
        using Limits = std::numeric_limits<Element>;
        if constexpr (Limits::is_integer) value = std::fmin(std::fmax(value, Limits::min()), Limits::max());
        return Element(value);
    });
    check_cl(CLScheduler::get().queue().enqueueWriteBuffer(tensor.cl_buffer(), CL_TRUE, 0,
                                                           elements.size() * sizeof(Element), elements.data()),
             "uploading a constant");
}

void upload(const CLTensor &tensor, const Array &array) {
    switch (tensor.info()->data_type()) {
        case DataType::F16: return upload_as<half>(tensor, array);
        case DataType::F32: return upload_as<float>(tensor, array);
        case DataType::S32: return upload_as<int32_t>(tensor, array);
        case DataType::U32: return upload_as<uint32_t>(tensor, array);
        default: return upload_as<uint8_t>(tensor, array);
    }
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

/// Visits a node's operation, and fills in the step.
class Lowerer {
public:
    const Node &node;
    const Program &program;
    const Placement &placement;
    const std::vector<Home> &homes;
    const std::shared_ptr<IMemoryManager> &workspace;
    Step &step;

    void operator()(const op::Convolution &convolution) {
        using enum op::Convolution::Input;
        const Order order = convolution.dense ? rows_order(rank()) : volume_order(rank(), DataLayout::NDHWC);
        const Order filters = convolution.dense ? Order{-1, -1, -1, 1, 0} : volume_order(rank(), DataLayout::NCDHW);
        const ICLTensor *src = tensor(node.inputs[SRC], order, DataLayout::NDHWC), *bias = tensor(node.inputs[BIAS]),
                        *weights = tensor(node.inputs[WEIGHTS], filters, DataLayout::NCDHW);
        const ICLTensor *residual =
            tensor(node.inputs[ALPHA] ? result() : node.inputs[RESIDUAL], order, DataLayout::NDHWC);
        ICLTensor *dst = tensor(result(), order, DataLayout::NDHWC);

        ConvProblem problem =
            ConvProblem::of(src->info(), weights->info(), info_of(bias), dst->info(), convolution.info);
        problem.residual = as_residual(residual);
        if (node.inputs[ALPHA]) {
            step.alpha = scalar(node.inputs[ALPHA]);
            step.beta = scalar(node.inputs[BETA]);
            problem.blend = step.scales = std::make_shared<std::array<float, 2>>(std::array{1.F, 1.F});
        }
        Selection selection = select_conv(problem, facts());
        selection.allows_in_place = residual != nullptr;
        step.usual = selected(
            std::move(selection),
            {{ACL_SRC_0, src}, {ACL_SRC_1, weights}, {ACL_SRC_2, bias}, {ACL_SRC_3, residual}, {ACL_DST, dst}});
    }

    void operator()(const op::Separable &separable) {
        using enum op::Convolution::Input;
        const ICLTensor *src = volume(node.inputs[SRC], DataLayout::NDHWC),
                        *residual = volume(node.inputs[RESIDUAL], DataLayout::NDHWC);
        ICLTensor *dst = volume(result(), DataLayout::NDHWC);
        SeparableProblem problem = separable.problem(*src->info(), *dst->info());
        problem.pointwise.residual = as_residual(residual);
        CLTensor &parameters = step.constants.emplace_back(problem.parameters());
        upload(parameters, *program[node.inputs[WEIGHTS]].constant);
        Selection selection = select_separable(problem, facts());
        selection.allows_in_place = residual != nullptr;
        step.usual = selected(std::move(selection),
                              {{ACL_SRC_0, src}, {ACL_SRC_1, &parameters}, {ACL_SRC_3, residual}, {ACL_DST, dst}});
    }

    void operator()(const op::Deconvolution &deconvolution) {
        using enum DataLayout;
        configure<CLDeconvolutionLayer>(volume(node.inputs[0], NDHWC), volume(node.inputs[1], NCDHW),
                                        tensor(node.inputs[2]), volume(result(), NDHWC), deconvolution.info);
    }

    void operator()(const op::Pooling &pooling) {
        // Indices count in the order of the layout.
        const Value indices = node.outputs.size() > 1 ? node.outputs[1] : Value{};
        const DataLayout layout =
            !indices && place(node.inputs[0]).strides[1] == 1 ? DataLayout::NDHWC : DataLayout::NCDHW;
        configure<CLPooling3dLayer>(volume(node.inputs[0], layout), volume(result(), layout), pooling.info,
                                    volume(indices, layout));
    }

    void operator()(const op::Recurrence &recurrence) {
        using enum op::Recurrence::Input;
        const auto input = [&](size_t i) { return tensor(node.inputs[i], i == CELL ? DataType::F32 : type()); };
        configure<CLLSTMSequenceLayer>(
            input(SRC), op::Recurrence::weights<ICLTensor>(node.inputs.size(), input), tensor(result()),
            recurrence.info,
            LSTMStates<ICLTensor>{input(HIDDEN), input(CELL), tensor(node.outputs[1]), tensor(node.outputs[2])});
    }

    void operator()(const op::Map &map) { step.usual = mapped(map, node.inputs); }

    void operator()(const op::Blend &) {
        const Value x = node.inputs[0], alpha = node.inputs[1], beta = node.inputs[2];
        step.beta = scalar(beta);
        step.usual = mapped({"blend"}, {x, alpha, result(), beta});
        step.without_beta = mapped({"multiply"}, {x, alpha});
    }

    void operator()(const op::Softmax &softmax) {
        const ICLTensor *src = tensor(node.inputs[0]);
        const auto axis = int32_t(rank() - 1 - softmax.axis);
        if (softmax.logarithm) return configure<CLLogSoftmaxLayer>(src, tensor(result()), 1.F, axis);
        configure<CLSoftmaxLayer>(src, tensor(result()), 1.F, axis);
    }

    void operator()(const op::Resample &resample) {
        // The kernel walks the dimensions in the order in which they are listed.
        Order order = reading_order(rank());
        std::ranges::sort(order, {}, [&](int axis) { return place(result()).strides[axis]; });
        const ICLTensor *src = tensor(node.inputs[0], order);
        ICLTensor *dst = tensor(result(), order);
        Resampling resampling{{ACL_DST, *dst->info()}, {ACL_SRC, *src->info()}, {}, resample.border, resample.fill};
        for (size_t d = 0; d < order.size(); ++d) resampling.axes[d] = resample.axes[order[d]];
        const std::string problem =
            fmt::format("resample {} to {}", program[node.inputs[0]].shape, program[result()].shape);
        step.usual =
            selected(only_kernel<ResampleKernel>(problem, "resample", resampling), {{ACL_SRC, src}, {ACL_DST, dst}});
    }

    void operator()(const op::Concatenate &) {
        const std::vector<Place> parts = placement.parts(program, node);
        std::vector<Mapping> copies;
        ITensorPack pack;
        for (int i = 0; i < std::ssize(parts); ++i) {
            const Value input = node.inputs[i];
            const Shape &shape = program[input].shape;
            if (place(input).holds_the_same(parts[i], shape)) continue;
            ICLTensor *part = view(parts[i], shape, type(), reading_order(rank()));
            copies.push_back({.dst = packed(pack, ACL_DST_VEC + i, part),
                              .sources = {packed(pack, ACL_SRC_VEC + i, tensor(input))}});
        }
        step.usual = selected(select_mappings(copies, facts()), pack);
    }

    void operator()(const op::Reshape &) { copy(nullptr); }
    void operator()(const op::Pick &pick) { copy(&pick); }

private:
    static const DeviceFacts &facts() { return CLScheduler::get().facts(); }
    Value result() const { return node.outputs[0]; }
    size_t rank() const { return program[result()].shape.size(); }
    DataType type() const { return program[result()].type; }
    const Place &place(Value value) const { return placement.places[value.index]; }
    const std::optional<float> *scalar(Value value) const { return &homes[place(value).storage].value; }

    ICLTensor *view(const Place &where, const Shape &shape, DataType element, const Order &order,
                    DataLayout layout = DataLayout::NCHW) {
        const Home &home = homes[where.storage];
        const int64_t offset = home.offset_in_bytes / data_size_from_type(element) + where.offset;
        return &step.views.emplace_back(
            home.buffer, info_in(order, shape, where.strides, element, offset, layout).set_are_values_constant(false));
    }

    /// A constant is uploaded as `constant_type`, which defaults to the result's. None gives null.
    ICLTensor *tensor(Value value, const Order &order, DataLayout layout = DataLayout::NCHW,
                      std::optional<DataType> constant_type = {}) {
        if (!value) return nullptr;
        const Tensor &given = program[value];
        if (!given.constant) return view(place(value), given.shape, given.type, order, layout);
        CLTensor &constant = step.constants.emplace_back(
            info_in(order, given.shape, place(value).strides, constant_type.value_or(type()), 0, layout));
        upload(constant, *given.constant);
        return &constant;
    }
    ICLTensor *tensor(Value value, std::optional<DataType> constant_type = {}) {
        return value ? tensor(value, reading_order(program[value].shape.size()), DataLayout::NCHW, constant_type)
                     : nullptr;
    }
    ICLTensor *volume(Value value, DataLayout layout) { return tensor(value, volume_order(rank(), layout), layout); }

    static View packed(ITensorPack &pack, int role, ICLTensor *operand) {
        pack.add_tensor(role, operand);
        return {role, *operand->info()};
    }

    template <typename Layer, typename... Arguments>
    void configure(Arguments &&...arguments) {
        auto layer = std::make_unique<Layer>(workspace);
        layer->configure(std::forward<Arguments>(arguments)...);
        step.usual = std::move(layer);
    }

    std::unique_ptr<CLFunction> selected(Selection selection, const ITensorPack &pack) const {
        return std::make_unique<SelectedFunction>(workspace, std::move(selection), pack);
    }

    std::unique_ptr<CLFunction> mapped(const op::Map &map, const std::vector<Value> &inputs) {
        ITensorPack pack;
        Mapping mapping{map.operation, packed(pack, ACL_DST, tensor(result())), {}, map.activation, 1};
        // Constants stay F32: a scale need not be within F16's range for its products to be.
        for (int i = 0; i < std::ssize(inputs); ++i)
            mapping.sources[i] =
                packed(pack, ACL_SRC_0 + i, tensor(inputs[i], DataType::F32)).broadcast(mapping.dst.shape());
        return selected(select_mappings({mapping}, facts()), pack);
    }

    void copy(const op::Pick *pick) {
        ITensorPack pack;
        Mapping mapping{.dst = packed(pack, ACL_DST, tensor(result())),
                        .sources = {packed(pack, ACL_SRC, tensor(node.inputs[0]))}};
        if (pick) {
            const Shape &shape = program[result()].shape, &strides = place(node.inputs[0]).strides;
            const Shape steps = broadcast_strides(shape, pick->strides(strides), shape);
            View &source = mapping.sources[0];
            source.origin = pick->offset(strides);
            source.axes = {};
            for (size_t d = 0; d < rank(); ++d) source.axes[d] = {shape[rank() - 1 - d], steps[rank() - 1 - d]};
        }
        step.usual = selected(select_mappings({mapping}, facts()), pack);
    }
};

}  // namespace

std::unique_ptr<Step> lower(const Node &node, const Program &program, const Placement &placement,
                            const std::vector<Home> &homes, const std::shared_ptr<IMemoryManager> &workspace) {
    auto step = std::make_unique<Step>();
    const Status status =
        Status::of([&] { std::visit(Lowerer{node, program, placement, homes, workspace, *step}, node.operation); });
    require(bool(status), "{}{}{}", node.name, node.name.empty() ? "" : ": ", status.error_description());
    return step;
}

}  // namespace arm_like::graph
