#include "src/core/Text.h"
#include "src/graph/onnx/Call.h"

namespace arm_like::graph {
namespace {

/// The functions that a node lists, for one direction after the other, each with its share of the alphas and betas.
std::vector<ActivationLayerInfo> listed_activations(const Call &call) {
    struct Function {
        ActivationFunction function;
        int parameters;
    };
    using enum ActivationFunction;
    const std::map<std::string, Function> by_name{{"sigmoid", {LOGISTIC, 0}},
                                                  {"tanh", {TANH, 0}},
                                                  {"relu", {RELU, 0}},
                                                  {"softplus", {SOFT_RELU, 0}},
                                                  {"leakyrelu", {LEAKY_RELU, 1}},
                                                  {"elu", {ELU, 1}},
                                                  {"hardsigmoid", {HARD_SIGMOID, 2}},
                                                  {"scaledtanh", {TANH, 2}},
                                                  {"affine", {LINEAR, 2}}};
    const auto next = [&](const char *list, size_t &used) -> std::optional<float> {
        const proto::Attribute *values = call.find(list);
        return values && used < values->reals.size() ? std::optional(values->reals[used++]) : std::nullopt;
    };

    std::vector<ActivationLayerInfo> activations;
    size_t alphas = 0, betas = 0;
    for (const proto::Text name : call.find("activations")->texts) {
        const auto found = by_name.find(lower_case(std::string(name)));
        require(found != by_name.end(), "its activation {} is not supported", name);
        const auto [function, parameters] = found->second;
        activations.emplace_back(function, parameters > 0 ? next("activation_alpha", alphas) : std::nullopt,
                                 parameters > 1 ? next("activation_beta", betas) : std::nullopt);
    }
    return activations;
}

/// ONNX has a function for the gates, one for the candidate and one for the cell state.
void set_activations(const Call &call, LSTMSequenceInfo &info) {
    if (!call.find("activations")) return;
    const std::vector<ActivationLayerInfo> listed = listed_activations(call);
    require(listed.size() == 3 || listed.size() == 6, "it lists {} activations, not three for each direction",
            listed.size());
    info.gate_activation = listed[0];
    info.activation = listed[1];
    for (size_t i = 0; i < listed.size(); ++i)
        require(listed[i] == listed[i % 3 == 0 ? 0 : 1],
                "activations that differ between the candidate and the cell state, or between directions, are not "
                "supported");

    const ActivationLayerInfo &gate = info.gate_activation;
    const bool symmetric = gate.activation() == ActivationFunction::LOGISTIC ||
                           (gate.activation() == ActivationFunction::HARD_SIGMOID && gate.b() == 0.5F);
    require(symmetric || !call.integer("input_forget", 0), "input_forget is not supported with this activation");
}

/// One direction's part of an LSTM's parameter, or none.
Value lstm_direction(const Call &call, size_t input, int64_t direction) {
    if (!call.optional(input)) return {};
    const Value part = call.graph.slice(call[input], 0, direction, 1);
    const Shape shape = call.graph.shape(part);
    return call.graph.reshape(part, {shape.begin() + 1, shape.end()});
}

/// Takes gates from among `count`. ONNX's order is input, output, forget, cell.
Value lstm_gates(const Call &call, Value all, int64_t count, const Shape &gates) {
    if (!all) return {};
    Graph &graph = call.graph;
    const Shape shape = graph.shape(all);
    require(!shape.empty() && shape[0] % count == 0, "a parameter is {}, which is not {} gates", shape, count);
    Values parts;
    for (const int64_t gate : gates) parts.push_back(graph.slice(all, 0, gate * shape[0] / count, shape[0] / count));
    // A coupled forget gate is 1 - sigmoid(x), which is sigmoid(-x).
    if (call.integer("input_forget", 0)) parts[1] = graph.multiply(parts[0], call.scalar(-1, graph.data_type(all)));
    return graph.concatenate(parts, 0);
}

Values import_lstm(const Call &call) {
    enum { X, W, R, B, LENGTHS, HIDDEN, CELL, PEEPHOLES };
    Graph &graph = call.graph;
    const std::string direction = call.text("direction", "forward");
    const bool batch_major = call.integer("layout", 0), reversed = direction == "reverse";
    LSTMSequenceInfo info{.layout = batch_major ? SequenceLayout::BATCH_MAJOR : SequenceLayout::TIME_MAJOR,
                          .bidirectional = direction == "bidirectional",
                          .enable_fast_math = call.options.enable_fast_math};
    set_activations(call, info);
    for (const int64_t length : call.integers("", LENGTHS))
        info.lengths.push_back(int(std::clamp<int64_t>(length, -1, INT32_MAX)));

    const Shape x = call.shape(X), recurrent = call.shape(R);
    const int64_t directions = info.bidirectional ? 2 : 1;
    require(x.size() == 3 && recurrent.size() == 3 && recurrent[0] == directions &&
                recurrent[2] == call.integer("hidden_size", recurrent[2]),
            "X is {} and R is {}, which do not fit its direction and hidden_size", x, recurrent);
    // Only the second direction of a layer runs backward, and it takes care of the lengths.
    info.bidirectional |= reversed;
    std::vector<LSTMDirection> weights;
    for (int64_t d = 0; d < directions; ++d) {
        const Value bias = lstm_direction(call, B, d);
        weights.push_back({lstm_gates(call, lstm_direction(call, W, d), 4, {0, 2, 3, 1}),
                           lstm_gates(call, lstm_direction(call, R, d), 4, {0, 2, 3, 1}),
                           lstm_gates(call, bias, 8, {0, 2, 3, 1}), lstm_gates(call, bias, 8, {4, 6, 7, 5}),
                           lstm_gates(call, lstm_direction(call, PEEPHOLES, d), 3, {0, 2, 1})});
    }
    if (reversed) weights.push_back(weights.front());

    const auto reordered = [&](Value state) { return batch_major ? graph.transpose(state, {1, 0, 2}) : state; };
    const auto initial = [&](size_t i) {
        if (!call.optional(i)) return Value{};
        return graph.concatenate(Values(reversed ? 2 : 1, reordered(call[i])), 0);
    };
    const LSTMResults results = graph.lstm(call[X], weights, info, initial(HIDDEN), initial(CELL));
    const auto kept = [&](Value value, int64_t axis) { return graph.slice(value, axis, reversed, directions); };
    const Value y = kept(graph.reshape(results.sequence, {x[0], x[1], std::ssize(weights), recurrent[2]}), 2);
    return {batch_major ? y : graph.transpose(y, {0, 2, 1, 3}), reordered(kept(results.final_hidden, 0)),
            reordered(kept(results.final_cell, 0))};
}

}  // namespace

Operators recurrent_operators() {
    return {{"LSTM",
             {"hidden_size direction=forward|reverse|bidirectional layout=0|1 input_forget output_sequence activations "
              "activation_alpha activation_beta",
              import_lstm}}};
}

}  // namespace arm_like::graph
