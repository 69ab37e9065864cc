#include "src/graph/Movements.h"

namespace arm_like::graph {
namespace {

/// The transposition of `from` that has these strides, as seen in the packed elements of `from`, if there is one.
std::optional<op::Pick> as_transposition(const Shape &from, const Shape &to, const Shape &strides) {
    if (from.size() != to.size()) return {};
    const Shape packed = packed_strides(from);
    Shape unused = all_axes(from.size()), order;
    for (size_t axis = 0; axis < to.size(); ++axis) {
        const auto found = std::ranges::find_if(unused, [&](int64_t other) {
            return from[other] == to[axis] && (to[axis] == 1 || packed[other] == strides[axis]);
        });
        if (found == unused.end()) return {};
        order.push_back(*found);
        unused.erase(found);
    }
    return op::Pick::transposition(order);
}

void shorten(Rewriter &r, Node &node, bool may_become_reshape) {
    if (!is_rearrangement(&node)) return;
    const Shape to = r.shape(node.outputs[0]);
    std::vector<const Node *> chain{&node};
    for (const Node *before = nullptr; chain.size() < 8 && is_rearrangement(before = r.producer(chain[0]->inputs[0]));)
        chain.insert(chain.begin(), before);

    for (auto first = chain.begin(); first + 1 < chain.end(); ++first) {
        const Value origin = (*first)->inputs[0];
        std::optional<Shape> strides = packed_strides(r.shape(origin));
        for (auto link = first; strides && link < chain.end(); ++link) {
            const op::Pick *pick = (*link)->as<op::Pick>();
            strides = pick ? pick->strides(*strides)
                           : reshaped_strides(r.shape((*link)->inputs[0]), *strides, r.shape((*link)->outputs[0]));
        }
        const std::optional<op::Pick> pick = strides ? as_transposition(r.shape(origin), to, *strides) : std::nullopt;
        if (!pick && !(may_become_reshape && strides && same_strides(to, *strides, packed_strides(to)))) continue;
        node.op = pick ? Node::Op(*pick) : op::Reshape{};
        node.inputs = {origin};
        return;
    }
}

/// A tensor that holds some neighbouring parts of a concatenation, and how many.
struct Whole {
    Value value;
    size_t parts = 0;
};

/// The tensor that is cut into the first of these parts, along the axis that joins them.
Whole sliced_into(const Rewriter &r, std::span<const Value> parts, size_t axis) {
    Value whole;
    int64_t covered = 0;
    for (size_t i = 0; i < parts.size(); ++i) {
        const Node *slice = r.producer(parts[i]);
        const op::Pick *pick = slice ? slice->as<op::Pick>() : nullptr;
        if (!pick || !pick->is_copy() || pick->first[axis] != covered || (whole && slice->inputs[0] != whole)) break;
        whole = slice->inputs[0];
        Shape so_far = r.shape(parts[i]);
        so_far[axis] = covered += so_far[axis];
        if (so_far == r.shape(whole)) return {whole, i + 1};
    }
    return {};
}

/// An earlier concatenation of the first of these parts.
Whole joined_from(const Rewriter &r, std::span<const Value> parts, size_t axis) {
    const Node *earlier = r.concatenation_from(parts.front());
    if (!earlier || earlier->as<op::Concatenate>()->axis != axis || earlier->inputs.size() > parts.size() ||
        !std::ranges::equal(earlier->inputs, parts.first(earlier->inputs.size())))
        return {};
    return {earlier->outputs[0], earlier->inputs.size()};
}

/// Exporters flatten the rows of a fully connected layer for ONNX's Gemm, and part them again after it. The layer takes
/// them apart instead, so that it has the shape of the residual that may follow.
void part_rows(Rewriter &r, Node &node) {
    const Node *layer = node.as<op::Reshape>() ? r.sole_producer(node.inputs[0]) : nullptr;
    if (!layer || !layer->as<op::Convolution>() || layer->quantization) return;
    const Shape flat = r.shape(node.inputs[0]);
    Shape rows = r.shape(node.outputs[0]);
    if (flat.size() != 2 || rows.size() <= 2 || rows.size() == MAX_DIMS || rows.back() != flat.back()) return;
    Node parted = *layer;
    Value &src = parted.inputs[op::Convolution::SRC];
    rows.back() = r.shape(src).back();
    src = r.program.reshaped(src, rows);
    parted.outputs = node.outputs;
    node = std::move(parted);
}

/// Whether only maps and rearrangements lie between a value and a kernel that can take on maps.
bool follows_epilogue(const Rewriter &r, Value value) {
    const Node *producer = r.sole_producer(value);
    for (int depth = 0; producer && (producer->as<op::Map>() || is_rearrangement(producer)) && depth < 8; ++depth)
        producer = r.sole_producer(producer->inputs[0]);
    return producer && (producer->as<op::Convolution>() || producer->as<op::MatMul>() || producer->as<op::Reduce>());
}

/// Whether a reshape only splits axes, and so is a view of a tensor however that lies.
bool only_splits(const Shape &from, const Shape &to) {
    auto next = to.begin();
    return std::ranges::all_of(from, [&](int64_t size) {
        int64_t covered = 1;
        while (covered < size && next != to.end()) covered *= *next++;
        return covered == size;
    });
}

/// An operand of a map as it would be before the rearrangement `view`; none if that takes a copy.
Value before_rearranging(Rewriter &r, Value operand, const Node &view) {
    const Shape from = r.shape(view.inputs[0]), to = r.shape(view.outputs[0]);
    Shape shape = r.shape(operand);
    if (count_of(shape) == 1) return r.program.reshaped(operand, {});
    shape.insert(shape.begin(), to.size() - shape.size(), 1);
    if (const op::Pick *pick = view.as<op::Pick>())
        return r.program.transposed(r.program.reshaped(operand, shape), inverse_order(pick->sources));

    const auto strides = reshaped_strides(to, broadcast_strides(shape, packed_strides(shape), to), from);
    if (!strides || !(r[operand].constant || only_splits(to, from))) return {};
    shape = from;
    for (size_t axis = 0; axis < from.size(); ++axis)
        if ((*strides)[axis] == 0) shape[axis] = 1;
    return r.program.reshaped(operand, shape);
}

/// Moves a map before the rearrangement that makes one of its inputs, and those before that. Returns whether it could.
bool hoist_past(Rewriter &r, Node &map, Value input) {
    const Value result = map.outputs[0];
    if (!is_rearrangement(r.sole_producer(input)) || r.shape(input) != r.shape(result) || !follows_epilogue(r, input))
        return false;
    const Node view = *r.producer(input);
    const Value origin = view.inputs[0];
    Node hoisted = map;
    for (Value &operand : hoisted.inputs) operand = operand == input ? origin : before_rearranging(r, operand, view);
    if (std::ranges::count(hoisted.inputs, Value{}) > 0) return false;
    // The result whose kernel is to take it comes first where it may, since follows_epilogue looks there.
    if ((map.is_map(Operation::ADD) || map.is_map(Operation::MULTIPLY)) && hoisted.inputs[1] == origin)
        std::swap(hoisted.inputs[0], hoisted.inputs[1]);
    hoisted.outputs = {r.program.add(Tensor{r.shape(origin), r[result].type})};
    hoist_past(r, hoisted, origin);
    map.op = view.op;
    map.inputs = hoisted.outputs;
    r.program.nodes.push_back(std::move(hoisted));
    return true;
}

/// Whether a node joins two parts of one size along the last axis, and would have to copy one of them.
bool copies_halves(const Rewriter &r, const Node *node) {
    const op::Concatenate *joining = node ? node->as<op::Concatenate>() : nullptr;
    if (!joining || node->inputs.size() != 2) return false;
    const Shape part = r.shape(node->inputs[0]);
    const auto is_slice = [&](Value value) { return r.producer(value) && r.producer(value)->as<op::Pick>(); };
    return joining->axis + 1 == part.size() && part.size() < MAX_DIMS && part == r.shape(node->inputs[1]) &&
           std::ranges::any_of(node->inputs, is_slice);
}

/// A view of a value with its last axis cut into pieces of this length, or repeated over them.
Value in_pieces(Rewriter &r, Value value, int64_t length) {
    Shape shape = r.shape(value);
    if (count_of(shape) == 1) return value;
    length = std::min(length, shape.back());
    shape.back() /= length;
    shape.push_back(length);
    return r.program.reshaped(value, shape);
}

/// Adds a map like `map` of other inputs, in whatever shape those give.
Value mapped_again(Rewriter &r, const Node &map, const std::vector<Value> &inputs) {
    Shape shape;
    for (const Value input : inputs) shape = broadcast_shape(shape, r.shape(input));
    const Value result = r.program.add(Tensor{shape, r[map.outputs[0]].type});
    r.program.nodes.push_back({map.op, inputs, {result}, map.name, map.precision});
    return result;
}

/// A concatenation of halves, in two pieces. A map that makes a half moves after the cut, so that all can merge.
Value selected_halves(Rewriter &r, const Node &concatenation) {
    const int64_t length = r.shape(concatenation.inputs[0]).back();
    std::vector<Value> operands{r.program.add_given({{2, 1}, DataType::BOOL, {1, 0}})};
    for (const Value part : concatenation.inputs) {
        const Node *map = r.sole_producer(part);
        std::vector<Value> cut = map && map->as<op::Map>() ? map->inputs : std::vector{part};
        for (Value &value : cut) value = in_pieces(r, value, length);
        operands.push_back(map && map->as<op::Map>() ? mapped_again(r, *map, cut) : cut[0]);
    }
    return r.program.mapped(Operation::SELECT, operands, r[concatenation.outputs[0]].type);
}

}  // namespace

void find_transpositions(Rewriter &r, Node &node) { shorten(r, node, false); }

void shorten_rearrangements(Rewriter &r, Node &node) {
    part_rows(r, node);
    shorten(r, node, true);
}

void drop_copies(Rewriter &r, Node &node) {
    const size_t first = node.as<op::Map>()         ? 0
                         : node.as<op::Attention>() ? size_t{op::Attention::MASK}
                         : node.as<op::Indexed>()   ? size_t{op::Indexed::INDICES}
                                                    : node.inputs.size();
    for (size_t i = 0; i < node.inputs.size(); ++i) {
        const Node *copy = r.producer(node.inputs[i]);
        const op::Pick *pick = copy ? copy->as<op::Pick>() : nullptr;
        if (pick && (pick->is_transposition ? pick->is_copy() : pick->is_broadcast && i >= first))
            node.inputs[i] = copy->inputs[0];
    }
}

void join_parts(Rewriter &r, Node &node) {
    if (!node.as<op::Concatenate>()) return;
    const size_t axis = node.as<op::Concatenate>()->axis;
    std::vector<Value> &parts = node.inputs;
    for (auto first = parts.begin(); first != parts.end();) {
        Whole whole = sliced_into(r, {first, parts.end()}, axis);
        if (whole.parts < 2) whole = joined_from(r, {first, parts.end()}, axis);
        if (whole.parts < 2)
            ++first;
        else
            *(first = parts.erase(first, first + whole.parts - 1)) = whole.value;
    }
}

void hoist_maps(Rewriter &r, Node &node) {
    shorten(r, node, true);  // So that the next map finds few before it
    if (!node.as<op::Map>() || r.is_copied_out(node.outputs[0])) return;
    for (size_t i = 0; i < node.inputs.size(); ++i)
        if (hoist_past(r, node, node.inputs[i])) return;
}

void select_halves(Rewriter &r, Node &node) {
    const auto is_halves = [&](Value input) { return copies_halves(r, r.sole_producer(input)); };
    if (!node.as<op::Map>() || r.shape(node.outputs[0]).size() == MAX_DIMS ||
        std::ranges::none_of(node.inputs, is_halves))
        return;
    const int64_t length = r.shape(node.outputs[0]).back() / 2;
    std::vector<Value> inputs = node.inputs;
    for (Value &input : inputs)
        input = is_halves(input) ? selected_halves(r, *r.producer(input)) : in_pieces(r, input, length);
    node.inputs = {mapped_again(r, node, inputs)};
    node.op = op::Reshape{};
}

}  // namespace arm_like::graph
