#include "src/graph/MapFusion.h"

#include "src/graph/ByteEpilogue.h"
#include "src/graph/Filters.h"
#include "src/graph/Movements.h"

namespace arm_like::graph {
namespace {

/// Each source holds registers for a whole run of elements. A constant of one element is a literal, and holds none.
constexpr int most_sources = 6;
constexpr size_t most_steps = 96;

using Merger = std::optional<Node>(const Program &, const Node &producer, const Node &reader);

bool is_literal(const Program &program, Value value) {
    return program[value].constant && count_of(program[value].shape) == 1;
}

/// The inputs of a node that is being put together from others.
struct MergedInputs {
    Expression source_for(Value value) {
        const size_t index = std::ranges::find(values, value) - values.begin();
        if (index == values.size()) {
            values.push_back(value);
            sources.push_back(Expression::source(index, on_device(program[value].type)));
        }
        return sources[index];
    }

    /// An expression of a node's inputs as one of these. `result` stands for the input `replaced`.
    Expression taken(const Expression &expression, const Node &node, Value replaced = {},
                     const Expression &result = {}) {
        std::vector<Expression> operands(node.inputs.size());
        std::ranges::transform(node.inputs, operands.begin(),
                               [&](Value input) { return input == replaced ? result : source_for(input); });
        return expression.with_sources(operands);
    }

    /// Nothing if it would be too large.
    std::optional<Node> node(const Node::Op &operation, size_t steps, const Node &producer, const Node &reader) const {
        const auto is_loaded = [&](Value input) { return !is_literal(program, input); };
        if (std::ranges::count_if(values, is_loaded) > most_sources || steps > most_steps) return {};
        Node both{operation, values, reader.outputs, producer.name, reader.precision};
        both.add_name(reader.name);
        return both;
    }

    const Program &program;
    std::vector<Value> values;
    std::vector<Expression> sources;
};

std::optional<Node> map_into_map(const Program &program, const Node &producer, const Node &reader) {
    if (!producer.as<op::Map>() || !reader.as<op::Map>()) return {};
    MergedInputs inputs{program};
    const Expression inner = inputs.taken(producer.as<op::Map>()->expression, producer);
    const Expression whole = inputs.taken(reader.as<op::Map>()->expression, reader, producer.outputs[0], inner);
    return inputs.node(op::Map{whole}, whole.steps().size(), producer, reader);
}

/// Maps do not merge across bytes until the products before those have taken on their quantising.
std::optional<Node> float_map_into_map(const Program &program, const Node &producer, const Node &reader) {
    const bool quantizes =
        producer.as<op::Map>() && producer.as<op::Map>()->expression.operation() == Operation::QUANTIZE;
    return quantizes ? std::nullopt : map_into_map(program, producer, reader);
}

/// A map that gives floats comes last, since the reduction after it would rather read the bytes.
std::optional<Node> byte_map_into_product(const Program &program, const Node &producer, const Node &reader) {
    return is_byte(program[reader.outputs[0]].type) ? map_into_byte_product(program, producer, reader) : std::nullopt;
}

/// The reducer whose totals include those of both, if there is one.
std::optional<Reducer> common_reducer(Reducer a, Reducer b) {
    using enum Reducer;
    const auto [less, more] = std::minmax(a, b);
    const bool includes = less == more || (less == MEAN && more == MOMENTS) || (less == MAX && more == EXPONENTIALS);
    return includes ? std::optional(more) : std::nullopt;
}

/// The reducer that serves two nodes, if they reduce the same lines.
std::optional<Reducer> shared_reducer(const Node &first, const Node &second) {
    const op::Reduce &a = *first.as<op::Reduce>(), &b = *second.as<op::Reduce>();
    const auto reduced = [](const Node &node) {
        const Expression &before = node.as<op::Reduce>()->before;
        for (size_t i = 0; i < node.inputs.size() && before.is(Operation::SOURCE); ++i)
            if (before.reads(i)) return node.inputs[i];
        return Value{};
    };
    if (a.domain != b.domain || a.axes != b.axes || !reduced(first) || reduced(first) != reduced(second)) return {};
    return common_reducer(a.reducer, b.reducer);
}

std::optional<Node> with_reduction(const Program &program, const Node &producer, const Node &reader) {
    const op::Reduce *first = producer.as<op::Reduce>(), *second = reader.as<op::Reduce>();
    if ((!first && !producer.as<op::Map>()) || (!second && !reader.as<op::Map>())) return {};
    if (!first && !second) return map_into_map(program, producer, reader);
    op::Reduce both = second ? *second : *first;
    const Value link = producer.outputs[0];
    const Shape &result = program[reader.outputs[0]].shape;
    if (first && result != both.domain && result != program[link].shape) return {};
    if (first && second) {
        const std::optional<Reducer> reducer = shared_reducer(producer, reader);
        if (!reducer) return {};
        both.reducer = *reducer;
    }

    MergedInputs inputs{program};
    const Expression inner = inputs.taken(first ? first->after : producer.as<op::Map>()->expression, producer);
    both.before = first ? inputs.taken(first->before, producer) : inputs.taken(second->before, reader, link, inner);
    both.after = inputs.taken(second ? second->after : reader.as<op::Map>()->expression, reader, link, inner);
    both.is_softmax = false;
    return inputs.node(both, both.before.steps().size() + both.after.steps().size(), producer, reader);
}

/// A product's epilogue can read one tensor besides its sum: a convolution's residual, or a MatMul's addend.
std::optional<Node> map_into_product(const Program &program, const Node &producer, const Node &reader) {
    const op::Convolution *convolution = producer.as<op::Convolution>();
    const op::MatMul *matmul = producer.as<op::MatMul>();
    if ((!convolution && !matmul) || producer.quantization || !reader.as<op::Map>()) return {};
    const Tensor &result = program[reader.outputs[0]];
    if ((convolution && producer.inputs[op::Convolution::ALPHA]) ||
        result.shape != program[producer.outputs[0]].shape ||
        (result.type != producer.precision && result.type != DataType::F32))
        return {};

    const Value bias = convolution ? producer.inputs[op::Convolution::BIAS] : Value{};
    if (bias && !program[bias].constant && program[bias].type != result.type) return {};

    Node both = producer;
    Value &other = both.inputs[convolution ? size_t{op::Convolution::RESIDUAL} : size_t{op::MatMul::ADDEND}];
    const Expression sum = Expression::source(0, DataType::F32), second = Expression::source(1, DataType::F32);
    const Expression so_far =
        matmul ? matmul->epilogue
               : convolution->combination.value_or(other ? sum + second : sum).activated(convolution->info.act_info);
    std::vector<Expression> operands;
    for (const Value input : reader.inputs) {
        const bool is_sum = input == producer.outputs[0], literal = is_literal(program, input);
        operands.push_back(is_sum ? so_far : literal ? Expression::constant(*program[input].constant) : second);
        if (is_sum || literal) continue;
        if ((other && other != input) || !is_data_type_float(program[input].type)) return {};
        other = input;
    }
    if (const Tensor *residual = convolution && other ? &program[other] : nullptr;
        residual && !is_per_filter(*residual, *convolution, result.shape))
        if (residual->constant || residual->shape != result.shape ||
            (residual->type != producer.precision && residual->type != result.type))
            return {};
    const Expression whole = reader.as<op::Map>()->expression.with_sources(operands);
    if (whole.has_long() || whole.steps().size() > most_steps / 3) return {};

    if (matmul) both.as<op::MatMul>()->epilogue = whole;
    if (convolution) both.as<op::Convolution>()->combination = whole, both.as<op::Convolution>()->info.act_info = {};
    both.outputs = reader.outputs;
    both.add_name(reader.name);
    return both;
}

/// Offers each node and the producer of each input that only it reads.
void merge_pairs(Program &program, Merger &merge) {
    const std::vector<Node *> producers = program.producers();
    std::vector<int> reads = program.read_counts();
    const auto count_reads = [&](const Node &node, int change) {
        for (const Value input : node.inputs)
            if (input) reads[input.index] += change;
    };
    for (Node &node : program.nodes) {
        // A merge may leave this node the only reader of an earlier input, so each starts the search again.
        for (size_t next = 0; next < node.inputs.size();) {
            const Value input = node.inputs[next++];
            const Node *producer = input ? producers[input.index] : nullptr;
            if (!producer || reads[input.index] != std::ranges::count(node.inputs, input)) continue;
            const std::optional<Node> both = merge(program, *producer, node);
            if (!both) continue;
            count_reads(*producer, -1), count_reads(node, -1), count_reads(*both, 1);
            node = *both;
            next = 0;
        }
    }
    program.prune();
}

/// A mean over the pixels of images is a pooling, which a gate can take.
void find_global_means(Program &program) {
    for (Node &node : program.nodes) {
        const op::Reduce *mean = node.as<op::Reduce>();
        if (!mean || !mean->is_plain(Reducer::MEAN) || !is_data_type_float(node.precision)) continue;
        const size_t rank = mean->domain.size();
        if (rank < 3 || rank > 5 || mean->axes.size() != rank - 2 || mean->axes[0] != 2) continue;
        node.op = op::Pooling{Pooling3dLayerInfo(PoolingType::AVG)};
        node.precision = on_device(program[node.inputs[0]].type);
    }
}

}  // namespace

void merge_maps(Program &program) {
    merge_pairs(program, float_map_into_map);
    Rewriter::apply(program, select_halves);
    for (Merger *merge : {map_into_product, byte_map_into_product, map_into_map, byte_map_into_product, with_reduction,
                          map_into_byte_product})
        merge_pairs(program, *merge);
    find_global_means(program);
}

}  // namespace arm_like::graph
