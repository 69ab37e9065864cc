#include "src/graph/Branches.h"

#include <cmath>

#include "src/graph/Filters.h"
#include "src/graph/Folding.h"
#include "src/graph/Precision.h"

namespace arm_like::graph {
namespace {

using Inputs = op::Convolution::Input;

/// A convolution's constants, and how it moves over its input.
struct Filters {
    Array weights, bias;
    Conv3dInfo info;
};

Filters filters_of(const Program &program, const Node &convolution) {
    return {*program[convolution.inputs[Inputs::WEIGHTS]].constant, bias_of(program, convolution),
            convolution.as<op::Convolution>()->info};
}

void set_constants(Program &program, Node &convolution, const Array &weights, const Array &bias) {
    convolution.inputs[Inputs::WEIGHTS] = program.add_folded(weights.shape, [&] { return weights; });
    convolution.inputs[Inputs::BIAS] = program.add_folded(bias.shape, [&] { return bias; });
}

/// Whether a node does nothing but convolve with constants, and then perhaps activate or add a residual.
bool is_simple(const Program &program, const Node *node) {
    return node && has_constant_filters(program, *node) && !node->inputs[Inputs::ALPHA] &&
           !node->as<op::Convolution>()->combination;
}

/// Whether its sums could be added to those of `other` before they are rounded.
bool is_addend_for(const Program &program, const Node *node, const Node &other) {
    if (!is_simple(program, node) || node->inputs[Inputs::RESIDUAL]) return false;
    const op::Convolution &own = *node->as<op::Convolution>(), &theirs = *other.as<op::Convolution>();
    return !own.info.act_info.enabled() && own.dense == theirs.dense && node->precision == other.precision &&
           own.info.enable_fast_math == theirs.info.enable_fast_math && own.info.num_groups == theirs.info.num_groups &&
           program[node->outputs[0]].shape == program[other.outputs[0]].shape;
}

/// The sum of two biases or two sets of weights, unless the type cannot hold it.
std::optional<Array> sum_within(DataType type, const Array &a, const Array &b) {
    const Array sum = combined(Operation::ADD, {a, b}, DataType::F32);
    return weights_fit(std::max(1.F, largest_magnitudes(sum)[0]), type) ? std::optional(sum) : std::nullopt;
}

/// Whether a tensor's channels fill whole sectors of memory, so that they cost no more beside those of another.
bool fills_sectors(const Program &program, Value value, const op::Convolution &convolution) {
    const Tensor &tensor = program[value];
    return tensor.shape[channel_axis(convolution, tensor.shape.size())] * data_size_from_type(tensor.type) % 32 == 0;
}

// ---- Sums of branches from one tensor ----

/// The filters that make `value` of the input of `other`.
std::optional<Filters> branch_to(const Program &program, Value value, const Node &other,
                                 const SoleProducer &sole_producer, int depth = 0) {
    const Value src = other.inputs[Inputs::SRC];
    if (program[value].shape != program[other.outputs[0]].shape) return {};
    if (value == src) {
        const Shape &like = program[other.inputs[Inputs::WEIGHTS]].shape;
        return Filters{identity_filters(like), Array::of({like[0]}, std::vector<float>(like[0]))};
    }
    const Node *node = depth < 4 ? sole_producer(value) : nullptr;
    if (is_addend_for(program, node, other) && node->inputs[Inputs::SRC] == src) return filters_of(program, *node);

    const std::optional<PerChannel> step = node ? PerChannel::of(program, *node, 1) : std::nullopt;
    std::optional<Filters> filters =
        step ? branch_to(program, node->inputs[0], other, sole_producer, depth + 1) : std::nullopt;
    if (!filters) return {};
    if (step->scales()) filters->weights = step->on_filters(filters->weights, DataType::F32);
    filters->bias = step->on_filters(filters->bias, DataType::F32);
    return filters;
}

/// The weights of `inner` among zeros in the window of `outer`, if each of its taps is one of those.
std::optional<Array> within_window(const Filters &inner, const Filters &outer) {
    const auto axes_of = [](const Conv3dInfo &info) {
        return std::array{std::pair(info.padding.left, info.dilation.width),
                          std::pair(info.padding.top, info.dilation.height),
                          std::pair(info.padding.front, info.dilation.depth)};
    };
    if (inner.info.stride != outer.info.stride) return {};
    const Shape &own = inner.weights.shape, &whole = outer.weights.shape;
    Shape corner(whole.size());
    for (size_t axis = 2; axis < whole.size(); ++axis) {
        const auto [pad, dilation] = axes_of(inner.info)[whole.size() - 1 - axis];
        const auto [outer_pad, outer_dilation] = axes_of(outer.info)[whole.size() - 1 - axis];
        if (pad > outer_pad || (outer_pad - pad) % outer_dilation != 0) return {};
        corner[axis] = int64_t((outer_pad - pad) / outer_dilation);
        if (corner[axis] + own[axis] > whole[axis] || (own[axis] > 1 && dilation != outer_dilation)) return {};
    }
    return among_zeros(inner.weights, whole, corner);
}

// ---- Readers of one tensor ----

/// Their results are all live from the first on, so there are only a few.
constexpr size_t most_joined_readers = 4;

class ReaderJoiner {
public:
    explicit ReaderJoiner(Program &program) : _program(program), _readers(program.tensors.size()) {
        for (Node &node : program.nodes)
            for (const Value input : node.inputs)
                if (input) _readers[input.index].push_back(&node);
    }

    void run() {
        std::vector<std::vector<Node>> slices(_program.nodes.size());
        for (size_t i = 0; i < slices.size(); ++i)
            if (const std::vector<Node *> team = joinable_with(_program.nodes[i]); team.size() > 1)
                slices[i] = join(team);
        std::vector<Node> nodes;
        for (size_t i = 0; i < slices.size(); ++i) {
            nodes.push_back(std::move(_program.nodes[i]));
            std::ranges::move(slices[i], std::back_inserter(nodes));
        }
        _program.nodes = std::move(nodes);
        _program.prune();
    }

private:
    /// Whether a value could lie at these strides, in a place that its readers did not choose, and need no more copies.
    bool serves_readers(Value value, const Shape &strides, int depth = 0) const {
        const auto is_served = [&](const Node *reader) {
            if (reader->as<op::Convolution>() || reader->as<op::Separable>())
                return reader->inputs[Inputs::RESIDUAL] != value;
            const Value result = reader->outputs[0];
            if (const op::Pick *pick = reader->as<op::Pick>())
                return pick->is_transposition ? serves_readers(result, pick->strides(strides), depth + 1)
                                              : !_program[result].port;
            if (!reader->as<op::Reshape>()) return !reader->as<op::Concatenate>();
            const auto view = reshaped_strides(_program[value].shape, strides, _program[result].shape);
            return view && serves_readers(result, *view, depth + 1);
        };
        return depth < 8 && std::ranges::all_of(_readers[value.index], is_served);
    }

    bool can_be_a_slice(const Node &node) const {
        const op::Convolution &convolution = *node.as<op::Convolution>();
        const Value result = node.outputs[0];
        if (node.inputs[Inputs::RESIDUAL] || convolution.info.num_groups != 1 || _program[result].port ||
            size_t(result.index) >= _readers.size() || !fills_sectors(_program, result, convolution))
            return false;
        Shape wider = _program[result].shape;
        wider[channel_axis(convolution, wider.size())] *= 2;
        return serves_readers(result, packed_strides(wider, !convolution.dense));
    }

    bool are_alike(const Node &a, const Node &b) const {
        const op::Convolution &first = *a.as<op::Convolution>(), &second = *b.as<op::Convolution>();
        const auto one_filter = [&](const Node &node) {
            return std::span(_program[node.inputs[Inputs::WEIGHTS]].shape).subspan(1);
        };
        return first.info == second.info && first.dense == second.dense && a.precision == b.precision &&
               a.inputs[Inputs::SRC] == b.inputs[Inputs::SRC] &&
               _program[a.outputs[0]].type == _program[b.outputs[0]].type &&
               std::ranges::equal(one_filter(a), one_filter(b));
    }

    /// The node and the later ones that can run with it.
    std::vector<Node *> joinable_with(Node &first) const {
        if (!is_simple(_program, &first)) return {};
        std::vector<Node *> team{&first};
        for (Node *other : _readers[first.inputs[Inputs::SRC].index])
            if (team.size() < most_joined_readers && other > &first && is_simple(_program, other) &&
                are_alike(first, *other) && can_be_a_slice(*other))
                team.push_back(other);
        return team.size() > 1 && can_be_a_slice(first) ? team : std::vector<Node *>{};
    }

    /// Gives the work of all to the first. Returns the nodes that slice its result.
    std::vector<Node> join(const std::vector<Node *> &team) {
        Node &first = *team.front();
        Tensor whole{_program[first.outputs[0]].shape, _program[first.outputs[0]].type};
        const size_t axis = channel_axis(*first.as<op::Convolution>(), whole.shape.size());
        std::vector<Array> weights, biases;
        std::vector<Node> slices;
        whole.shape[axis] = 0;
        for (Node *node : team) {
            const Filters filters = filters_of(_program, *node);
            weights.push_back(filters.weights), biases.push_back(filters.bias);
            op::Pick slice(whole.shape.size());
            slice.first[axis] = std::exchange(whole.shape[axis], whole.shape[axis] + filters.weights.shape[0]);
            slices.push_back({slice, {}, std::exchange(node->outputs, {}), node->name, whole.type});
            first.add_name(node->name);
        }
        set_constants(_program, first, stacked(weights, 0, first.precision), stacked(biases, 0, DataType::F32));
        first.outputs = {_program.add(whole)};
        for (Node &slice : slices) slice.inputs = first.outputs;
        return slices;
    }

    Program &_program;
    std::vector<std::vector<Node *>> _readers;
};

}  // namespace

bool add_branch(Program &program, Node &convolution, Value addend, const SoleProducer &sole_producer) {
    if (!is_addend_for(program, &convolution, convolution) || convolution.as<op::Convolution>()->dense) return false;
    std::optional<Filters> inner = branch_to(program, addend, convolution, sole_producer);
    if (!inner) return false;
    Filters outer = filters_of(program, convolution);
    if (inner->weights.size() > outer.weights.size()) std::swap(*inner, outer);
    const std::optional<Array> widened = within_window(*inner, outer);
    const auto weights = widened ? sum_within(convolution.precision, outer.weights, *widened) : std::nullopt;
    const auto bias = sum_within(convolution.precision, outer.bias, inner->bias);
    if (!weights || !bias) return false;
    set_constants(program, convolution, *weights, *bias);
    convolution.as<op::Convolution>()->info = outer.info;
    return true;
}

void join_shortcut(Rewriter &r, Node &node) {
    if (!is_simple(r.program, &node) || !node.inputs[Inputs::RESIDUAL]) return;
    const Node *shortcut = r.sole_producer(node.inputs[Inputs::RESIDUAL]);
    if (!is_addend_for(r.program, shortcut, node)) return;
    const op::Convolution &convolution = *node.as<op::Convolution>();
    const Value own = node.inputs[Inputs::SRC], other = shortcut->inputs[Inputs::SRC];
    const auto can_share = [&](const Node &layer) {
        const Value src = layer.inputs[Inputs::SRC];
        const Node *writer = r.producer(src);
        const Conv3dInfo &info = layer.as<op::Convolution>()->info;
        const Shape &weights = r[layer.inputs[Inputs::WEIGHTS]].shape;
        return writer && !writer->as<op::Reshape>() && !writer->as<op::Pick>() && !r.is_copied_out(src) &&
               r[src].type == layer.precision && fills_sectors(r.program, src, convolution) &&
               count_of(weights) == weights[0] * weights[1] && info.num_groups == 1 && info.stride == Size3D(1, 1, 1) &&
               info.padding == Padding3D();
    };
    if (own == other || !can_share(node) || !can_share(*shortcut)) return;
    const Filters first = filters_of(r.program, node), second = filters_of(r.program, *shortcut);
    const std::optional<Array> bias = sum_within(node.precision, first.bias, second.bias);
    if (!bias) return;

    node.add_name(shortcut->name);
    set_constants(r.program, node, stacked({first.weights, second.weights}, 1, node.precision), *bias);
    Shape both = r.shape(own);
    const size_t axis = channel_axis(convolution, both.size());
    both[axis] += second.weights.shape[1];
    node.inputs[Inputs::SRC] = r.program.emit(op::Concatenate{axis}, {own, other}, both, node.precision);
    node.inputs[Inputs::RESIDUAL] = {};
}

void join_readers(Program &program) { ReaderJoiner(program).run(); }

}  // namespace arm_like::graph
