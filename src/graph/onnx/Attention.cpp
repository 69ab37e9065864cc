#include <cmath>

#include "src/graph/onnx/Call.h"

namespace arm_like::graph {
namespace {

/// An input as [batch, heads, tokens, size]. One with three axes has its heads side by side in the last.
Value with_heads_apart(const Call &call, size_t input, const char *count) {
    const Shape shape = call.shape(input);
    if (shape.size() == 4) return call[input];
    const int64_t heads = call.integer(count, 0);
    require(shape.size() == 3 && heads > 0 && shape[2] % heads == 0, "{} does not have {} heads", shape, heads);
    return call.graph.transpose(call.graph.reshape(call[input], {shape[0], shape[1], heads, shape[2] / heads}),
                                {0, 2, 1, 3});
}

/// Undoes that for a result, if the first input needed it.
Value with_heads_as_given(const Call &call, Value x) {
    const Shape shape = call.graph.shape(x);
    if (call.shape().size() == 4) return x;
    return call.graph.reshape(call.graph.transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

/// A mask to add: `mask` or else zero where `visible` is true, and minus infinity elsewhere.
Value hiding(const Call &call, Value visible, Value mask = {}) {
    return call.graph.select(visible, mask ? mask : call.scalar(0, call.type()), call.scalar(-INFINITY, call.type()));
}

Value as_additive(const Call &call, Value mask) {
    return mask && call.graph.data_type(mask) == DataType::BOOL ? hiding(call, mask) : mask;
}

/// The mask of an Attention for all of its keys, without causality.
Value attention_mask(const Call &call, int64_t keys) {
    enum { MASK = 3, LENGTHS = 6 };
    Graph &graph = call.graph;
    Value mask = call.optional(MASK);
    if (Shape after(mask ? call.shape(MASK).size() : 0); !after.empty() && call.shape(MASK).back() < keys) {
        after.back() = keys - call.shape(MASK).back();
        mask = graph.pad(as_additive(call, mask), Shape(after.size()), after, PaddingMode::CONSTANT, -INFINITY);
    }
    if (!call.optional(LENGTHS)) return mask;
    const Value lengths = graph.reshape(call[LENGTHS], {count_of(call.shape(LENGTHS)), 1, 1, 1});
    return hiding(call, graph.compare(Comparison::LESS, call.coordinates({keys}, 0), lengths), as_additive(call, mask));
}

/// The same steps one by one, for what the kernel does not take. Gives the result, and the scores after the step that
/// qk_matmul_output_mode names.
std::pair<Value, Value> attention_in_steps(const Call &call, Value query, Value key, Value value, Value mask,
                                           const AttentionInfo &info) {
    Graph &graph = call.graph;
    const Shape q = graph.shape(query), k = graph.shape(key);
    require(k[1] > 0 && q[1] % k[1] == 0, "{} heads of keys do not divide {} of queries", k[1], q[1]);
    const auto for_each_head = [&](Value x) {
        const Shape s = graph.shape(x);
        const Value groups = graph.reshape(x, {s[0], s[1], 1, s[2], s[3]});
        return graph.reshape(graph.broadcast(groups, {s[0], s[1], q[1] / k[1], s[2], s[3]}), {s[0], q[1], s[2], s[3]});
    };
    mask = as_additive(call, mask);
    if (info.causal_offset) {
        const Value last =
            graph.add(call.coordinates({q[2], k[2]}, 0), call.scalar(double(*info.causal_offset), DataType::S32));
        mask = hiding(call, graph.compare(Comparison::LESS_EQUAL, call.coordinates({k[2]}, 0), last), mask);
    }

    const Value product =
        graph.matmul(query, graph.transpose(for_each_head(key), {0, 1, 3, 2}), call.options.enable_fast_math);
    Values steps{graph.multiply(product, call.scalar(info.scale.value_or(1 / std::sqrt(float(q[3])))))};
    steps.push_back(mask ? graph.add(steps.back(), mask) : steps.back());
    steps.push_back(info.softcap > 0
                        ? graph.activation(steps.back(), {ActivationFunction::TANH, info.softcap, 1 / info.softcap})
                        : steps.back());
    steps.push_back(graph.softmax(steps.back(), -1));
    return {graph.matmul(steps.back(), for_each_head(value), call.options.enable_fast_math),
            steps.at(call.integer("qk_matmul_output_mode", 0))};
}

Values import_attention(const Call &call) {
    enum { QUERY, KEY, VALUE, PAST_KEY = 4, PAST_VALUE };
    Graph &graph = call.graph;
    const auto after_past = [&](size_t past, size_t input) {
        const Value now = with_heads_apart(call, input, "kv_num_heads");
        return call.optional(past) ? graph.concatenate({call[past], now}, 2) : now;
    };
    const Value query = with_heads_apart(call, QUERY, "q_num_heads"), key = after_past(PAST_KEY, KEY),
                value = after_past(PAST_VALUE, VALUE);
    const Value mask = attention_mask(call, graph.shape(key)[2]);
    AttentionInfo info{.softcap = call.real("softcap", 0)};
    if (call.find("scale")) info.scale = call.real("scale", 1);
    if (call.integer("is_causal", 0)) info.causal_offset = call.optional(PAST_KEY) ? call.shape(PAST_KEY)[2] : 0;

    // This operator caps the scores after it has masked them, and Graph::attention before.
    const bool in_steps = call.wants_output(3) || (info.softcap > 0 && (mask || info.causal_offset)) ||
                          std::max(graph.shape(key)[3], graph.shape(value)[3]) > AttentionInfo::largest_head;
    const auto [result, scores] = in_steps ? attention_in_steps(call, query, key, value, mask, info)
                                           : std::pair(graph.attention(query, key, value, mask, info), Value{});
    return {with_heads_as_given(call, result), key, value, scores};
}

Values import_rotary_embedding(const Call &call) {
    enum { X, COSINES, SINES, POSITIONS };
    Graph &graph = call.graph;
    const Value x = with_heads_apart(call, X, "num_heads");
    const Shape shape = graph.shape(x);
    const int64_t given = call.integer("rotary_embedding_dim", 0), pairs = (given ? given : shape[3]) / 2;
    const auto for_each_token = [&](size_t table) {
        const Value rows = call.optional(POSITIONS) ? graph.gather(call[table], call[POSITIONS], 0) : call[table];
        const Shape sizes = graph.shape(rows);
        require(sizes.size() == 3, "its table is {}, but must be [batch, tokens, pairs] without positions", sizes);
        return graph.reshape(graph.slice(rows, 2, 0, pairs), {sizes[0], 1, sizes[1], pairs});
    };

    // The two elements of each pair lie along an axis of their own. Each takes the other, times -sine or sine.
    const int64_t side = call.integer("interleaved", 0) ? 4 : 3;
    const auto with_sides = [&](Shape sizes, int64_t size) {
        sizes.insert(sizes.begin() + side, size);
        return sizes;
    };
    const auto for_both = [&](Value angles) { return graph.reshape(angles, with_sides(graph.shape(angles), 1)); };
    const Value own =
        graph.reshape(graph.slice(x, 3, 0, 2 * pairs), with_sides({shape[0], shape[1], shape[2], pairs}, 2));
    const Value is_first = graph.constant({with_sides({1, 1, 1, 1}, 2), DataType::BOOL, {1, 0}});
    const Value minus_second = graph.multiply(graph.slice(own, side, 1, 1), graph.constant({{}, DataType::F32, {-1}}));
    const Value other = graph.select(is_first, minus_second, graph.slice(own, side, 0, 1));
    const Value across = graph.multiply(other, for_both(for_each_token(SINES)));
    const Value turned = graph.reshape(graph.add(graph.multiply(own, for_both(for_each_token(COSINES))), across),
                                       {shape[0], shape[1], shape[2], 2 * pairs});
    return {
        with_heads_as_given(call, graph.concatenate({turned, graph.slice(x, 3, 2 * pairs, shape[3] - 2 * pairs)}, 3))};
}

}  // namespace

Operators attention_operators() {
    return {
        // The softmax is F32, whatever softmax_precision asks for.
        {"Attention",
         {"is_causal kv_num_heads q_num_heads qk_matmul_output_mode=0|1|2|3 scale softcap softmax_precision",
          import_attention}},
        {"RotaryEmbedding", {"interleaved num_heads rotary_embedding_dim", import_rotary_embedding}},
    };
}

}  // namespace arm_like::graph
