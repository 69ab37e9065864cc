// Images lie channels-last from the first convolution on. A backward pass lets producers write straight into outputs
// and concatenations, and so too the residuals that are added there. A forward pass then makes views where it can, and
// storage where it cannot.
#include "src/graph/Placement.h"

#include <ranges>

#include "src/core/Arithmetic.h"

namespace arm_like::graph {
namespace {

/// Whether it makes [batch, channels, pixels...] of [batch, pixels..., channels].
bool brings_channels_forward(const op::Pick &pick) {
    Shape order = all_axes(pick.sources.size());
    if (order.size() < 4) return false;
    std::rotate(order.begin() + 1, order.end() - 1, order.end());
    return pick.is_transposition && pick.sources == order;
}

/// Whether its output may be its input's memory at other strides.
bool is_view(const Node &node) { return node.as<op::Reshape>() || node.as<op::Pick>(); }

/// The tensor that a node's kernel adds to its result, and that must have the result's strides; or none.
Value residual_of(const Node &node) {
    return node.as<op::Convolution>() || node.as<op::Separable>() ? node.inputs[op::Convolution::RESIDUAL] : Value{};
}

class Placer {
public:
    explicit Placer(Program &program)
        : _program(program), _channels_last(program.tensors.size()), _last_read(program.tensors.size()) {
        _result.places.resize(program.tensors.size());
    }

    Placement run() {
        for (int i = 0; i < std::ssize(_program.tensors); ++i) place_given({i});
        std::vector<Node> &nodes = _program.nodes;
        for (size_t i = 0; i < nodes.size(); ++i) survey(nodes[i], i);
        _producers = _program.producers();
        _reads = _program.read_counts();
        for (const Node &node : std::views::reverse(nodes)) offer_places(node);
        for (size_t i = 0; i < nodes.size(); ++i) schedule(nodes[i], i);
        nodes = std::move(_scheduled);
        return std::move(_result);
    }

private:
    Place &place(Value value) { return _result.places[value.index]; }
    bool is_placed(Value value) { return place(value).storage >= 0; }
    const Shape &shape(Value value) const { return _program[value].shape; }

    int new_storage(size_t bytes, Value port = {}) {
        _result.storages.push_back({bytes, port});
        return int(_result.storages.size()) - 1;
    }

    void allocate(Value value, bool channels_last) {
        const size_t bytes = checked_product(count_of(shape(value)), data_size_from_type(_program[value].type));
        place(value) = {new_storage(bytes), 0, packed_strides(shape(value), channels_last)};
    }

    /// Packs a value with its axes in the order in which those of another lie.
    void allocate_like(Value value, Value model) {
        allocate(value, false);
        Shape axes = all_axes(shape(value).size());
        std::ranges::sort(axes, {}, [&](int64_t axis) { return std::pair(place(model).strides[axis], -axis); });
        for (int64_t stride = 1; const int64_t axis : axes)
            place(value).strides[axis] = std::exchange(stride, stride * shape(value)[axis]);
    }

    void place_given(Value value) {
        const Tensor &tensor = _program[value];
        if (tensor.constant) place(value).strides = packed_strides(tensor.shape);
        if (!tensor.port) return;
        const TensorInfo &info = tensor.port->info();
        Place &port = place(value) = {new_storage(info.total_size(), value)};
        for (const int d : reading_order(tensor.shape.size()))
            port.strides.push_back(info.strides_in_bytes()[d] / info.element_size());
        _channels_last[value.index] = tensor.shape.size() > 2 && tensor.shape[1] > 1 && port.strides[1] == 1;
    }

    /// Whether a reshape keeps the batch and the channels of an image that lies channels-last, and so is a view of it.
    bool only_merges_pixels(const Node &reshape) const {
        const Shape &from = shape(reshape.inputs[0]), &to = shape(reshape.outputs[0]);
        return _channels_last[reshape.inputs[0].index] && from.size() > 2 && to.size() > 2 && from[0] == to[0] &&
               from[1] == to[1];
    }

    /// Notes what a node reads, and the layout in which it would rather write.
    void survey(const Node &node, size_t position) {
        const Shape &result = shape(node.outputs[0]);
        bool inherited = false;
        for (const Value input : node.inputs) {
            if (!input) continue;
            _last_read[input.index] = position;
            inherited |= _channels_last[input.index] && shape(input).size() == result.size();
        }
        if (const auto *convolution = node.as<op::Convolution>()) inherited = !convolution->dense;
        if (const auto *pick = node.as<op::Pick>())
            inherited = inherited ? pick->sources == all_axes(result.size()) : brings_channels_forward(*pick);
        if (node.as<op::Reshape>()) inherited = only_merges_pixels(node);
        if (node.as<op::Recurrence>() || node.as<op::MatMul>() || node.as<op::Attention>()) inherited = false;
        for (const Value output : node.outputs)
            _channels_last[output.index] = inherited || node.as<op::Deconvolution>() || node.as<op::Separable>();
    }

    /// Whether these strides keep together the elements that a value's producer would rather write together.
    bool suits(Value value, const Shape &strides) const {
        const Shape wanted = packed_strides(shape(value), _channels_last[value.index]);
        for (size_t axis = 0; axis < wanted.size(); ++axis)
            if (wanted[axis] == 1 && shape(value)[axis] > 1 && strides[axis] != 1) return false;
        return true;
    }

    /// Where the input of a reshape or a transposition must lie for the output to be a view at this place, if anywhere.
    std::optional<Place> place_before(const Node &view, const Place &target) const {
        const op::Pick *pick = view.as<op::Pick>();
        if (pick && !pick->is_transposition) return {};
        const std::optional<Shape> strides =
            pick ? op::Pick::transposition(inverse_order(pick->sources)).strides(target.strides)
                 : reshaped_strides(shape(view.outputs[0]), target.strides, shape(view.inputs[0]));
        return strides ? std::optional(Place{target.storage, target.offset, *strides}) : std::nullopt;
    }

    /// Lets the kernel behind some views write to a place, if its strides suit that. Returns whether it does.
    bool offer_through_views(Value value, std::optional<Place> target) {
        const DataType type = _program[value].type;
        const Node *producer = _producers[value.index];
        for (; producer && is_view(*producer) && target && !is_placed(value); producer = _producers[value.index]) {
            target = place_before(*producer, *target);
            value = producer->inputs[0];
            if (_program[value].type != type) return false;
        }
        if (!producer || !target || is_placed(value) || !suits(value, target->strides)) return false;
        place(value) = *target;
        return true;
    }

    /// Lets a producer write to a place within `whole`.
    void offer(Value value, Value whole, const Place &target) {
        const Node *producer = _producers[value.index];
        if (!producer || is_placed(value) || _program[value].type != _program[whole].type) return;
        if (is_view(*producer)) {
            // A reshape of a transposition, as in a pixel shuffle, is likely a copy itself.
            const Node *before = _producers[producer->inputs[0].index];
            const bool copies = producer->as<op::Reshape>() && before && before->as<op::Pick>();
            if (offer_through_views(value, target) || !copies) return;
        }
        if (!producer->as<op::Recurrence>() || target.strides.back() == 1) place(value) = target;
    }

    /// Lets a product write its rows where they lie once they are transposed, as the heads of an attention are. The
    /// reshape that follows is then a view.
    void offer_transposed(Value transposed) {
        const Node *node = _producers[transposed.index];
        const op::Pick *pick = node ? node->as<op::Pick>() : nullptr;
        if (!pick || !pick->is_transposition || pick->sources.back() + 1 != std::ssize(pick->sources)) return;
        const Value rows = node->inputs[0];
        const Node *product = _producers[rows.index];
        if (!product || is_placed(rows) || !(product->as<op::Attention>() || product->as<op::MatMul>())) return;
        allocate(rows, false);
        place(rows) = *place_before(*node, {place(rows).storage, 0, packed_strides(shape(transposed))});
    }

    void offer_places(const Node &node) {
        if (node.as<op::Reshape>()) offer_transposed(node.inputs[0]);
        const Value output = node.outputs[0];
        if (node.as<op::Pick>() && _program[output].port) offer(node.inputs[0], output, place(output));
        if (const Value residual = residual_of(node); residual && is_placed(output) && _reads[residual.index] == 1)
            if (const Node *producer = _producers[residual.index]; producer && !is_view(*producer))
                offer(residual, output, place(output));
        if (!node.as<op::Concatenate>()) return;
        if (!is_placed(output)) allocate(output, _channels_last[output.index]);
        const std::vector<Place> parts = _result.parts(_program, node);
        for (size_t i = 0; i < parts.size(); ++i) offer(node.inputs[i], output, parts[i]);
    }

    /// The place of a node's output within its input, if there is one.
    std::optional<Place> place_as_view(const Node &node) {
        if (_program[node.inputs[0]].type != _program[node.outputs[0]].type || !is_placed(node.inputs[0])) return {};
        const Shape &to = shape(node.outputs[0]);
        Place view = place(node.inputs[0]);
        if (const auto *pick = node.as<op::Pick>()) {
            view = {view.storage, view.offset + pick->offset(view.strides), pick->strides(view.strides)};
            if (std::ranges::all_of(view.strides, [](int64_t stride) { return stride > 0; })) return view;
        } else if (node.as<op::Reshape>()) {
            if (auto strides = reshaped_strides(shape(node.inputs[0]), view.strides, to))
                return Place{view.storage, view.offset, std::move(*strides)};
        }
        return std::nullopt;
    }

    /// Whether a node's results are in their places without it.
    bool is_free(const Node &node) {
        const Value output = node.outputs[0];
        if (const std::optional<Place> view = place_as_view(node)) {
            if (!is_placed(output)) place(output) = *view;
            return place(output).holds_the_same(*view, shape(output));
        }
        if (!node.as<op::Concatenate>()) return false;
        return std::ranges::equal(node.inputs, _result.parts(_program, node), [&](Value input, const Place &part) {
            return place(input).holds_the_same(part, shape(input));
        });
    }

    /// Schedules a copy of a value to this place, or else to packed storage.
    Value copy(Value value, DataType type, const std::string &name, const std::optional<Place> &target = {}) {
        const Value twin = _program.add(Tensor{shape(value), type});
        _result.places.push_back(target.value_or(Place{}));
        _last_read.push_back(_last_read[value.index]);
        if (!target) allocate(twin, false);
        _scheduled.push_back({op::Pick(shape(value).size()), {value}, {twin}, name});
        return twin;
    }

    /// Schedules a copy of a residual with the strides of the result: in its place, unless that has other bytes.
    Value laid_out_like(Value result, Value residual, const Node &node) {
        const DataType type = _program[node.quantization ? residual : result].type;
        Place target = place(result);
        if (type != _program[result].type)
            target = {
                new_storage(
                    info_in(reading_order(shape(result).size()), shape(result), target.strides, type).total_size()),
                0, target.strides};
        return copy(residual, type, node.name, target);
    }

    /// Whether a convolution may overwrite its residual: it is a whole storage, which nothing else needs any more.
    bool can_overwrite(const Node &node, Value residual, size_t position) {
        const Place &own = place(residual);
        if (own.storage < 0 || _program[residual].type != _program[node.outputs[0]].type ||
            _result.storages[own.storage].port ||
            _result.storages[own.storage].bytes !=
                count_of(shape(residual)) * data_size_from_type(_program[residual].type) ||
            !same_strides(shape(residual), own.strides,
                          packed_strides(shape(residual), _channels_last[node.outputs[0].index])))
            return false;
        const auto shares = [&](Value value) { return value && place(value).storage == own.storage; };
        for (int i = 0; i < std::ssize(_result.places); ++i)
            if (shares({i}) && _last_read[i] > position) return false;
        return std::ranges::count_if(node.inputs, shares) == 1;
    }

    void schedule(Node node, size_t position) {
        if (is_free(node)) return;
        const Value first = node.outputs[0];
        const Value residual = residual_of(node);
        if (residual && !is_placed(first) && can_overwrite(node, residual, position)) place(first) = place(residual);
        if (const auto *reduce = node.as<op::Reduce>())
            for (const Value input : node.inputs)
                if (!is_placed(first) && is_placed(input) && shape(input) == reduce->domain)
                    allocate_like(first, input);
        for (const Value output : node.outputs)
            if (!is_placed(output)) allocate(output, _channels_last[output.index]);

        if (residual && is_placed(residual) &&
            !same_strides(shape(first), place(first).strides, place(residual).strides))
            node.inputs[op::Convolution::RESIDUAL] = laid_out_like(first, residual, node);
        if (node.as<op::Recurrence>())
            for (Value &input : node.inputs)
                if (input && is_placed(input) && shape(input).back() > 1 && place(input).strides.back() != 1)
                    input = copy(input, _program[input].type, node.name);
        _scheduled.push_back(std::move(node));
    }

    Program &_program;
    Placement _result;
    std::vector<bool> _channels_last;
    std::vector<size_t> _last_read;
    std::vector<Node *> _producers;
    std::vector<int> _reads;
    std::vector<Node> _scheduled;
};

}  // namespace

std::vector<Place> Placement::parts(const Program &program, const Node &concatenation) const {
    const size_t axis = concatenation.as<op::Concatenate>()->axis;
    Place next = places[concatenation.outputs[0].index];
    std::vector<Place> found;
    for (const Value input : concatenation.inputs) {
        found.push_back(next);
        next.offset += program[input].shape[axis] * next.strides[axis];
    }
    return found;
}

Placement place_tensors(Program &program) { return Placer(program).run(); }

}  // namespace arm_like::graph
