#include "src/graph/ViewLowering.h"

#include "src/core/CL/Replay.h"
#include "src/core/CL/RunTimeSizes.h"
#include "src/core/DataTypes.h"
#include "src/operators/AttentionSelection.h"
#include "src/operators/IndexingSelection.h"
#include "src/operators/LinkSelection.h"
#include "src/operators/MapSelection.h"
#include "src/operators/MatMulSelection.h"
#include "src/operators/ReduceSelection.h"

namespace arm_like::graph {
namespace {

TensorShape fastest_first(const Shape &shape) {
    TensorShape sizes(1);
    for (size_t d = 0; d < shape.size(); ++d) sizes.set(d, shape[shape.size() - 1 - d]);
    return sizes;
}

View in_role(ITensorPack &pack, int role, ICLTensor *operand) {
    pack.add_tensor(role, operand);
    return {role, *operand->info()};
}

/// The same elements with these sizes and steps, in reading order.
View with_steps(View view, const Shape &shape, const Shape &strides) {
    const Shape steps = broadcast_strides(shape, strides, shape);
    view.axes = {};
    for (size_t d = 0; d < shape.size(); ++d) view.axes[d] = {shape[shape.size() - 1 - d], steps[shape.size() - 1 - d]};
    return view;
}

}  // namespace

// ---- Tensors ----

ICLTensor *ViewLowerer::view(const Place &where, const Shape &shape, DataType element, const Order &order,
                             DataLayout layout) {
    const Home &home = homes[where.storage];
    const int64_t offset = home.offset_in_bytes / data_size_from_type(element) + where.offset;
    return &step.views.emplace_back(
        home.buffer, info_in(order, shape, where.strides, element, offset, layout).set_are_values_constant(false));
}

ICLTensor *ViewLowerer::tensor(Value value, const Order &order, DataLayout layout,
                               std::optional<DataType> constant_type) {
    if (!value) return nullptr;
    const Tensor &given = program[value];
    if (!given.constant) return view(place(value), given.shape, given.type, order, layout);
    return &step.constants.emplace_back(
        info_in(order, given.shape, place(value).strides, constant_type.value_or(type_for(*given.constant)), 0, layout),
        *given.constant);
}

ICLTensor *ViewLowerer::tensor(Value value, std::optional<DataType> constant_type) {
    return value ? tensor(value, reading_order(program[value].shape.size()), DataLayout::NCHW, constant_type) : nullptr;
}

ICLTensor *ViewLowerer::quantized(ICLTensor *operand, QuantizationInfo Node::Quantization::*part) const {
    if (!operand || !node.quantization || !is_byte(operand->info()->data_type())) return operand;
    TensorInfo &info = *operand->info();
    const DataType named = byte_range(info.data_type()).first < 0 ? DataType::QASYMM8_SIGNED : DataType::QASYMM8;
    info.init(info.tensor_shape(), 1, named, info.strides_in_bytes(), info.offset_first_element_in_bytes(),
              info.total_size());
    info.set_quantization_info((*node.quantization).*part);
    return operand;
}

View ViewLowerer::packed(ITensorPack &pack, int role, Value value, std::optional<DataType> constant_type) {
    return in_role(pack, role, tensor(value, constant_type.value_or(on_device(program[value].type))));
}

std::unique_ptr<CLFunction> ViewLowerer::selected(Selection selection, const ITensorPack &pack) const {
    if (may_link()) selection = select_for_linking(std::move(selection), facts());
    return std::make_unique<SelectedFunction>(workspace, std::move(selection), pack);
}

bool ViewLowerer::may_link() { return Replay::may_link(facts()) && !RunTimeSizes::current(); }

/// A constant of one element becomes a literal, and an input that occurs twice is loaded once.
ViewLowerer::Sources ViewLowerer::sources(ITensorPack &pack, const std::vector<Value> &inputs, const Shape &shape) {
    const auto is_literal = [&](Value input) {
        return program[input].constant && program[input].constant->size() == 1;
    };
    const bool has_tensor = !std::ranges::all_of(inputs, is_literal);  // A kernel needs one
    Sources found;
    for (const Value input : inputs) {
        if (const size_t first = std::ranges::find(inputs, input) - inputs.begin(); first < found.operands.size()) {
            found.operands.push_back(found.operands[first]);
        } else if (has_tensor && is_literal(input)) {
            found.operands.push_back(Expression::constant(*program[input].constant));
        } else {
            found.operands.push_back(Expression::source(found.views.size(), on_device(program[input].type)));
            found.views.push_back(
                packed(pack, ACL_SRC_0 + int(found.views.size()), input).broadcast(fastest_first(shape)));
        }
    }
    return found;
}

// ---- Expressions ----

std::unique_ptr<CLFunction> ViewLowerer::mapped(const Expression &expression, const std::vector<Value> &inputs) {
    ITensorPack pack;
    const View dst = packed(pack, ACL_DST, result());
    const auto [views, operands] = sources(pack, inputs, program[result()].shape);
    return selected(select_mappings({{dst, views, expression.with_sources(operands)}}, facts()), pack);
}

void ViewLowerer::operator()(const op::Map &map) { step.usual = mapped(map.expression, node.inputs); }

void ViewLowerer::operator()(const op::Blend &) {
    const Value x = node.inputs[0], alpha = node.inputs[1], beta = node.inputs[2];
    const auto source = [](size_t i) { return Expression::source(i, DataType::F32); };
    step.beta = scalar(beta);
    step.usual = mapped(source(0) * source(1) + source(2) * source(3), {x, alpha, result(), beta});
    step.without_beta = mapped(source(0) * source(1), {x, alpha});
}

// ---- Lines ----

void ViewLowerer::operator()(const op::Reduce &reduce) {
    ITensorPack pack;
    const View dst = packed(pack, ACL_DST, result());
    const auto [views, operands] = sources(pack, node.inputs, reduce.domain);
    Reduction reduction{
        dst, views, {}, reduce.reducer, reduce.before.with_sources(operands), reduce.after.with_sources(operands)};
    for (const int64_t axis : reduce.axes) reduction.axes.set(rank() - 1 - axis);
    if (reduce.is_softmax) reduction.name = "softmax";
    step.usual = selected(select_reduction(reduction, facts()), pack);
}

void ViewLowerer::operator()(const op::LocalResponse &response) {
    ITensorPack pack;
    const View dst = packed(pack, ACL_DST, result()), src = packed(pack, ACL_SRC, node.inputs[0], type());
    const LocalResponse views{dst, src, {rank() - 2}, response.size, response.bias, response.scale, response.power};
    step.usual = selected(select_local_response(views, facts()), pack);
}

void ViewLowerer::operator()(const op::Scan &scan) {
    ITensorPack pack;
    const size_t axis = rank() - 1 - scan.axis;
    const int64_t length = program[result()].shape[scan.axis];
    const auto in_order = [&](const View &line) {
        return scan.reverse ? line.sliced(axis, length - 1, length, -1) : line;
    };
    const View dst = packed(pack, ACL_DST, result()), src = packed(pack, ACL_SRC, node.inputs[0], type());
    step.usual =
        selected(select_scan({in_order(dst), in_order(src), axis, scan.operation, scan.exclusive}, facts()), pack);
}

void ViewLowerer::operator()(const op::TopK &top) {
    ITensorPack pack;
    const TopK tensors{packed(pack, ACL_DST_0, result()), packed(pack, ACL_DST_1, node.outputs[1]),
                       packed(pack, ACL_SRC, node.inputs[0], type()), rank() - 1 - top.axis, top.largest};
    step.usual = selected(select_top_k(tensors, facts()), pack);
}

// ---- Products ----

void ViewLowerer::operator()(const op::MatMul &matmul) {
    using enum op::MatMul::Input;
    ITensorPack pack;
    using Part = Node::Quantization;
    const View dst = in_role(pack, ACL_DST, quantized(tensor(result()), &Part::dst));
    const auto operand = [&](int role, Value value, QuantizationInfo Part::*part) {
        View matrices = in_role(pack, role, quantized(tensor(value), part));
        const View batches = matrices.broadcast(dst.shape());
        std::copy(batches.axes.begin() + 2, batches.axes.end(), matrices.axes.begin() + 2);
        return matrices;
    };
    MatMulProblem problem{.dst = dst,
                          .a = operand(ACL_SRC_0, node.inputs[A], &Part::src),
                          .b = operand(ACL_SRC_1, node.inputs[B], &Part::weights),
                          .epilogue = matmul.epilogue,
                          .fast_math = matmul.fast_math};
    if (const Value addend = node.inputs[ADDEND])
        problem.addend =
            in_role(pack, ACL_SRC_2, quantized(tensor(addend, on_device(program[addend].type)), &Part::residual))
                .broadcast(dst.shape());
    step.usual = selected(select_matmul(problem, facts()), pack);
}

void ViewLowerer::operator()(const op::Attention &attention) {
    using enum op::Attention::Input;
    static_assert(AttentionInfo::largest_head == AttentionProblem::max_size);
    ITensorPack pack;
    AttentionProblem problem{.dst = packed(pack, ACL_DST, result()),
                             .query = packed(pack, ACL_SRC_0, node.inputs[QUERY], type()),
                             .key = packed(pack, ACL_SRC_1, node.inputs[KEY], type()),
                             .value = packed(pack, ACL_SRC_2, node.inputs[VALUE], type()),
                             .scale = *attention.info.scale,
                             .causal_offset = attention.info.causal_offset,
                             .softcap = attention.info.softcap};
    if (node.inputs[MASK]) {
        TensorShape scores = problem.dst.shape();
        scores.set(0, problem.key.axes[1].size);
        problem.mask = packed(pack, ACL_SRC_3, node.inputs[MASK]).broadcast(scores);
    }
    step.usual = selected(select_attention(problem, facts()), pack);
}

// ---- Copies ----

void ViewLowerer::operator()(const op::Indexed &indexed) {
    using enum op::Indexed::Input;
    using enum op::Indexed::Kind;
    ITensorPack pack;
    const bool scatters = indexed.kind == SCATTER, has_taps = indexed.kind == INTERPOLATE;
    const View dst = packed(pack, ACL_DST, result()), src = packed(pack, ACL_SRC_0, node.inputs[TABLE], type());
    const Value table = scatters ? result() : node.inputs[TABLE];
    const Shape &sequence = program[scatters ? node.inputs[OTHER] : result()].shape, &strides = place(table).strides;
    Shape steps;
    for (const int64_t axis : indexed.sources) steps.push_back(axis < 0 ? 0 : strides[axis]);
    IndexedCopy copy{.sequence = scatters ? packed(pack, ACL_SRC_1, node.inputs[OTHER], type()) : dst,
                     .table = with_steps(scatters ? dst : src, sequence, steps),
                     .scatters = scatters,
                     .wraps = !has_taps};

    // Takes the taps out of a view, and gives their step.
    const auto without_taps = [&](View &taps) {
        const int64_t tap_step = has_taps ? std::exchange(taps.axes[sequence.size()], {}).step : 0;
        taps = taps.broadcast(fastest_first(sequence));
        return tap_step;
    };
    if (has_taps) {
        copy.taps = program[node.inputs[OTHER]].shape[0];
        copy.weight_tap_step = without_taps(copy.weights.emplace(packed(pack, ACL_SRC_1, node.inputs[OTHER])));
    }
    for (int i = 0; const int64_t axis : indexed.axes) {
        IndexedCopy::Index &index = copy.indices.emplace_back();
        index = {packed(pack, ACL_SRC_VEC + i, node.inputs[INDICES + i]), {program[table].shape[axis], strides[axis]}};
        index.tap_step = without_taps(index.view);
        ++i;
    }
    step.usual =
        selected(select_indexed_copy(copy, scatters ? std::optional(Mapping{dst, {src}}) : std::nullopt), pack);
}

void ViewLowerer::operator()(const op::Resample &resample) {
    // The kernel walks the dimensions in the order in which they are listed.
    Order order = reading_order(rank());
    std::ranges::sort(order, {}, [&](int axis) { return place(result()).strides[axis]; });
    const ICLTensor *src = quantized(tensor(node.inputs[0], order), &Node::Quantization::src);
    ICLTensor *dst = quantized(tensor(result(), order), &Node::Quantization::dst);
    Resampling resampling{{ACL_DST, *dst->info()}, {ACL_SRC, *src->info()}, {}, resample.border, resample.fill};
    for (size_t d = 0; d < order.size(); ++d) resampling.axes[d] = resample.axes[order[d]];
    const std::string problem =
        fmt::format("resample {} to {}", program[node.inputs[0]].shape, program[result()].shape);
    step.usual =
        selected(only_kernel<ResampleKernel>(problem, "resample", resampling), {{ACL_SRC, src}, {ACL_DST, dst}});
}

void ViewLowerer::operator()(const op::Concatenate &) {
    const std::vector<Place> parts = placement.parts(program, node);
    std::vector<Mapping> copies;
    ITensorPack pack;
    for (int i = 0; i < std::ssize(parts); ++i) {
        const Value input = node.inputs[i];
        const Shape &shape = program[input].shape;
        if (place(input).holds_the_same(parts[i], shape)) continue;
        ICLTensor *part = view(parts[i], shape, type(), reading_order(rank()));
        copies.push_back(
            {.dst = in_role(pack, ACL_DST_VEC + i, part), .sources = {packed(pack, ACL_SRC_VEC + i, input, type())}});
    }
    step.usual = selected(select_mappings(copies, facts()), pack);
}

void ViewLowerer::copy(const op::Pick *pick) {
    ITensorPack pack;
    Mapping mapping{.dst = packed(pack, ACL_DST, result()), .sources = {packed(pack, ACL_SRC, node.inputs[0], type())}};
    if (pick) {
        const Shape &strides = place(node.inputs[0]).strides;
        mapping.sources[0] = with_steps(mapping.sources[0], program[result()].shape, pick->strides(strides));
        mapping.sources[0].origin = pick->offset(strides);
    }
    step.usual = selected(select_mappings({mapping}, facts()), pack);
}

}  // namespace arm_like::graph
