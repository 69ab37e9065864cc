#include <fmt/format.h>

#include <deque>
#include <future>

#include "src/core/Text.h"
#include "src/operators/LstmSelection.h"
#include "tests/validation/reference/Lstm.h"
#include "tests/validation/support/Harness.h"

using namespace arm_like;
using namespace arm_like::test;

TEST_SUITE_BEGIN("Lstm");

namespace {

using reference::Lstm;
using reference::Sequences;
using TensorFit = GuardedTensor::Fit;

double lstm_tolerance(bool reduced) {
    return reduced ? reference::lstm_reduced_tolerance : reference::lstm_f32_tolerance;
}

ActivationLayerInfo lstm_activation(const Lstm &lstm) {
    return {lstm.activation.name == "tanh" ? ActivationFunction::TANH : ActivationFunction::RELU};
}

/// Guarded tensors that stay where they are.
struct GuardedStore {
    TensorFit fit;
    std::deque<GuardedTensor> tensors;

    GuardedTensor *make(const TensorInfo &info, const std::vector<float> &values = {}) {
        return &tensors.emplace_back(info, values, fit);
    }
    /// Null for no values.
    GuardedTensor *matrix(const std::vector<float> &values, size_t rows, DataType type) {
        return values.empty() ? nullptr : make(TensorInfo::matrix(rows, values.size() / rows, type), values);
    }
};

TensorInfo sequences_info(const Sequences &s, size_t width, DataType type) {
    const size_t steps = s.steps, batch = s.batch();
    if (s.layout == Sequences::PACKED) return TensorInfo::matrix(steps * batch, width, type);
    return {s.layout == Sequences::TIME_MAJOR ? TensorShape(width, batch, steps) : TensorShape(width, steps, batch), 1,
            type};
}

/// A tensor's values, with `padding` wherever no sequence has a step.
std::vector<float> lay_out(const Sequences &s, const std::vector<std::vector<reference::Vector>> &data, size_t width,
                           float padding) {
    std::vector<float> values(s.steps * s.batch() * width, padding);
    for (int64_t n = 0; n < s.batch(); ++n)
        for (int time = 0; time < s.lengths[n]; ++time)
            std::ranges::copy(data[n][time], &values[s.row(n, time) * width]);
    return values;
}

std::vector<std::vector<reference::Vector>> random_steps(const Sequences &s, size_t width, reference::Random &random) {
    std::vector<std::vector<reference::Vector>> data(s.batch());
    for (int64_t n = 0; n < s.batch(); ++n) {
        for (int time = 0; time < s.lengths[n]; ++time) {
            const std::vector<float> step = random.values(width, true);
            data[n].emplace_back(step.begin(), step.end());
        }
    }
    return data;
}

double lstm_error(GuardedTensor &actual, const std::vector<float> &expected) {
    return relative_error(actual.read(), [&](size_t i) { return expected[i]; });
}

struct LstmSetup {
    DataType type = DataType::F32;
    TensorFit fit = TensorFit::DENSE;
    enum { NO_STATES, SEPARATE, IN_PLACE } states = SEPARATE;
    bool fast_math = false, constant_weights = true;
};

/// A network on guarded tensors. Padding in the source is NaN, so reading it spoils the result.
class LstmTrial {
public:
    LstmTrial(Lstm lstm, Sequences sequences, const LstmSetup &setup = {})
        : _lstm(std::move(lstm)), _sequences(std::move(sequences)), _setup(setup), _store{setup.fit} {
        _lstm.randomise(_random, true);
        const auto given = [&](std::vector<float> &values, size_t rows) {
            GuardedTensor *tensor = _store.matrix(values, rows, setup.type);
            if (tensor)
                _parameters.emplace_back(tensor, &values),
                    tensor->info()->set_are_values_constant(setup.constant_weights);
            return tensor;
        };
        std::vector<LSTMWeights<ICLTensor>> weights(_lstm.planes.size());
        std::ranges::transform(_lstm.planes, weights.begin(), [&](reference::LstmPlane &p) -> LSTMWeights<ICLTensor> {
            return {given(p.weight_ih, 4 * _lstm.units),
                    given(p.weight_hh, 4 * _lstm.units),
                    given(p.bias_ih, 1),
                    given(p.bias_hh, 1),
                    given(p.weight_hr, _lstm.projection),
                    given(p.bias_hr, 1),
                    given(p.peepholes, 1),
                    given(p.layer_norm, 1)};
        });
        _src = _store.make(sequences_info(_sequences, _lstm.inputs, setup.type));
        _dst = _store.make(sequences_info(_sequences, width(), setup.type));
        for (int i = 0; i < 2 && setup.states != LstmSetup::NO_STATES; ++i) {
            const TensorInfo info(TensorShape(i ? _lstm.units : _lstm.outputs(), _sequences.batch(), weights.size()), 1,
                                  i ? DataType::F32 : setup.type);
            // An initial hidden state need not lie in [-1, 1].
            _initial[i] = _store.make(info, _random.values(info.tensor_shape().total_size(), true));
            _final[i] = setup.states == LstmSetup::IN_PLACE ? _initial[i] : _store.make(info);
        }
        layer.configure(_src, weights, _dst,
                        {SequenceLayout(_sequences.layout), _sequences.lengths, _lstm.directions == 2, _lstm.coupled,
                         lstm_activation(_lstm), float(_lstm.cell_clip), float(_lstm.projection_clip), setup.fast_math},
                        {_initial[0], _initial[1], _final[0], _final[1]});
    }

    /// Takes the best-predicted candidate with all these words in its name. False if there is none.
    bool use(std::initializer_list<std::string> words) {
        for (const CandidateInfo &candidate : layer.candidates()) {
            if (!std::ranges::all_of(words, [&](const auto &word) { return contains(candidate.name, word); })) continue;
            layer.use_candidate(candidate.name);
            return true;
        }
        return false;
    }

    /// Runs on new random data. With states in place, that continues the sequences.
    void check(const std::function<void(std::vector<std::vector<reference::Vector>> &)> &edit = {}) {
        INFO(layer.describe());
        auto data = random_steps(_sequences, _lstm.inputs, _random);
        if (edit) edit(data);
        write_tensor(*_src, lay_out(_sequences, data, _lstm.inputs, NAN));
        std::array<std::vector<float>, 2> states;
        for (int i = 0; i < 2 && _initial[i]; ++i) states[i] = _initial[i]->read();
        _dst->poison();
        layer.run();

        for (int64_t n = 0; n < _sequences.batch(); ++n) {
            auto own = _lstm.zero_states();
            const auto each_value = [&](const auto &visit) {
                for (int64_t p = 0; p < std::ssize(own) && _initial[0]; ++p)
                    for (int i = 0; reference::Vector * state : {&own[p].hidden, &own[p].cell})
                        for (float *given = &states[i++][(p * _sequences.batch() + n) * state->size()];
                             double &value : *state)
                            visit(value, *given++);
            };
            each_value([](double &value, float given) { value = given; });
            data[n] = _lstm.run(data[n], own);
            each_value([](double value, float &expected) { expected = float(value); });
        }
        const double tolerance = lstm_tolerance(_setup.type == DataType::F16 || _setup.fast_math);
        const float padding = _sequences.layout == Sequences::PACKED ? NAN : 0;
        CHECK(lstm_error(*_dst, lay_out(_sequences, data, width(), padding)) <= tolerance);
        for (int i = 0; i < 2 && _final[i]; ++i) CHECK(lstm_error(*_final[i], states[i]) <= tolerance);
    }

    void check_lengths(const std::vector<int> &lengths) {
        layer.set_lengths(_sequences.lengths = lengths);
        check();
    }

    void negate_weights() {
        for (const auto &[tensor, values] : _parameters) {
            std::ranges::transform(*values, values->begin(), std::negate{});
            write_tensor(*tensor, *values);
        }
    }

    CLLSTMSequenceLayer layer;

private:
    size_t width() const { return _lstm.directions * _lstm.outputs(); }

    Lstm _lstm;
    Sequences _sequences;
    LstmSetup _setup;
    reference::Random _random{7};
    GuardedStore _store;
    std::vector<std::pair<GuardedTensor *, std::vector<float> *>> _parameters;
    GuardedTensor *_src, *_dst;
    std::array<GuardedTensor *, 2> _initial{}, _final{};
};

enum class CellState { SEPARATE, IN_PLACE };

/// Three steps of CLLSTMLayer against the reference.
void check_cell(Lstm lstm, size_t batch, DataType type, TensorFit fit, CellState state) {
    reference::Random random(3);
    lstm.randomise(random, true);
    reference::LstmPlane &w = lstm.planes[0];
    w.bias_hh.clear();
    GuardedStore store{fit};
    const auto gate = [&](const std::vector<float> &all, size_t g, size_t gates = 4) {
        const size_t count = all.size() / gates;
        return store.matrix({all.begin() + g * count, all.begin() + (g + 1) * count},
                            count == size_t(lstm.units) ? 1 : lstm.units, type);
    };
    LSTMParams<ICLTensor> params;
    if (!lstm.coupled)
        params.set_cifg_params(gate(w.weight_ih, 0), gate(w.weight_hh, 0), gate(w.peepholes, 0, 3), gate(w.bias_ih, 0));
    if (lstm.peepholes) params.set_peephole_params(gate(w.peepholes, 1, 3), gate(w.peepholes, 2, 3));
    if (lstm.projection)
        params.set_projection_params(store.matrix(w.weight_hr, lstm.projection, type),
                                     store.matrix(w.bias_hr, 1, type));
    if (lstm.normalised)
        params.set_layer_normalization_params(gate(w.layer_norm, 0), gate(w.layer_norm, 1), gate(w.layer_norm, 2),
                                              gate(w.layer_norm, 3));

    const auto rows = [&](size_t width) { return store.matrix(std::vector<float>(batch * width), batch, type); };
    GuardedTensor *input = rows(lstm.inputs), *hidden = rows(lstm.outputs()), *cell = rows(lstm.units);
    GuardedTensor *output = rows(lstm.outputs()), *scratch = rows((4 - lstm.coupled) * lstm.units);
    GuardedTensor *hidden_out = state == CellState::IN_PLACE ? hidden : rows(lstm.outputs());
    GuardedTensor *cell_out = state == CellState::IN_PLACE ? cell : rows(lstm.units);
    CLLSTMLayer layer;
    layer.configure(input, gate(w.weight_ih, 1), gate(w.weight_ih, 2), gate(w.weight_ih, 3), gate(w.weight_hh, 1),
                    gate(w.weight_hh, 2), gate(w.weight_hh, 3), gate(w.bias_ih, 1), gate(w.bias_ih, 2),
                    gate(w.bias_ih, 3), hidden, cell, scratch, hidden_out, cell_out, output, params,
                    lstm_activation(lstm), float(lstm.cell_clip), float(lstm.projection_clip));
    INFO(layer.describe());

    std::vector states(batch, lstm.zero_states()[0]);
    for (int step = 0; step < 3; ++step) {
        const std::vector<float> x = random.values(batch * lstm.inputs, true);
        write_tensor(*input, x);
        layer.run();
        std::vector<float> hiddens, cells, gates;
        const auto append = [](std::vector<float> &to, const reference::Vector &from) {
            to.insert(to.end(), from.begin(), from.end());
        };
        for (auto row = x.begin(); reference::LstmState & s : states) {
            lstm.step(w, {row, row + lstm.inputs}, s);
            row += lstm.inputs;
            append(hiddens, s.hidden), append(cells, s.cell);
            if (!lstm.coupled) append(gates, s.input_gate);
            append(gates, s.cell), append(gates, s.forget_gate), append(gates, s.output_gate);
        }
        for (const auto &[tensor, expected] :
             {std::pair{output, hiddens}, {hidden_out, hiddens}, {cell_out, cells}, {scratch, gates}})
            CHECK(lstm_error(*tensor, expected) <= lstm_tolerance(type == DataType::F16));
        if (state == CellState::SEPARATE) write_tensor(*hidden, hiddens), write_tensor(*cell, cells);
    }
}

const Lstm with_every_option{.inputs = 5,
                             .units = 19,
                             .projection = 7,
                             .peepholes = true,
                             .normalised = true,
                             .cell_clip = 0.4,
                             .projection_clip = 0.3};
const std::vector<int> mixed_lengths{3, 0, 7, 1, 7, 5, 2};

/// The names of the candidates for a plain network, best first.
std::vector<std::string> lstm_choices(const DeviceFacts &facts, DataType type, size_t batch, size_t units,
                                      size_t layers = 1) {
    const TensorInfo src(TensorShape(units, batch, 100), 1, type), matrix = TensorInfo::matrix(4 * units, units, type),
                                                                   dst;
    Selection selection = select_lstm_sequence({&src, {layers, {&matrix, &matrix}}, &dst, {}, {}}, facts);
    selection.rank();
    std::vector<std::string> names(selection.candidates.size());
    std::ranges::transform(selection.candidates, names.begin(), &Candidate::name);
    return names;
}

}  // namespace

TEST_CASE("a plain cell updates its state in place") {
    check_cell({.inputs = 8, .units = 72}, 5, DataType::F32, TensorFit::DENSE, CellState::IN_PLACE);
    const PretendDevice without_fence([](DeviceFacts &facts) {
        facts.target = GPUTarget::VALHALL, facts.ptx = 0, facts.tensor_cores = TensorCores::NONE;
    });
    check_cell({.inputs = 3, .units = 37, .coupled = true, .peepholes = true, .activation = {"relu"}}, 3, DataType::F16,
               TensorFit::RAGGED, CellState::IN_PLACE);
}

TEST_CASE("a cell with every option") {
    check_cell(with_every_option, 3, DataType::F32, TensorFit::RAGGED, CellState::SEPARATE);
}

TEST_CASE("the cell names a tensor that does not fit") {
    const auto matrix = [](size_t rows, size_t columns) { return TensorInfo::matrix(rows, columns, DataType::F32); };
    const TensorInfo x = matrix(2, 3), w = matrix(4, 3), r = matrix(4, 4), b = matrix(1, 4), state = matrix(2, 4),
                     empty;
    const auto validate = [&](const TensorInfo &cell_bias, const TensorInfo &scratch,
                              const LSTMParams<TensorInfo> &params, float clip) {
        return CLLSTMLayer::validate(&x, &w, &w, &w, &r, &r, &r, &b, &cell_bias, &b, &state, &state, &scratch, &empty,
                                     &empty, &empty, params, {}, clip);
    };
    CHECK(validate(b, matrix(2, 12), {}, 0));
    CHECK_REFUSED(validate(x, empty, {}, 0), "cell_bias is");
    CHECK_REFUSED(validate(b, matrix(2, 16), {}, 0), "scratch_buffer is");
    CHECK_REFUSED(validate(b, empty, LSTMParams<TensorInfo>().set_cifg_params(&w, nullptr, nullptr, &b), 0),
                  "recurrent_to_input_weights is null");
    CHECK_REFUSED(validate(b, empty, {}, -1), "zero or more");
}

TEST_CASE("each method runs bidirectional batch-major sequences whose lengths change") {
    LstmTrial trial({.inputs = 6, .units = 22, .directions = 2, .coupled = true, .peepholes = true, .cell_clip = 0.7},
                    {Sequences::BATCH_MAJOR, 7, mixed_lengths}, {.states = LstmSetup::IN_PLACE});
    for (const char *method : {"stepwise", "gemm", "resident solo"}) {
        REQUIRE(trial.use({method}));
        for (const auto &lengths :
             {mixed_lengths, std::vector(7, 7), std::vector(7, 0), std::vector(7, 1), {6, 5, 0, 0, 1, 2, 6}})
            trial.check_lengths(lengths);
    }
}

TEST_CASE("projected and normalised layers, packed, with gaps in every tensor") {
    Lstm lstm = with_every_option;
    lstm.layers = 2, lstm.directions = 2, lstm.inputs = 14;
    LstmTrial trial(lstm, {Sequences::PACKED, 7, mixed_lengths}, {.fit = TensorFit::RAGGED});
    for (const char *method : {"stepwise", "gemm"}) {
        REQUIRE(trial.use({method}));
        trial.check_lengths(mixed_lengths);
        trial.check_lengths({1, 20, 0, 3, 3, 2, 1});
    }
}

TEST_CASE("weights are read once, unless they are reloaded or not constant") {
    for (const bool constant : {true, false}) {
        LstmTrial trial({.inputs = 4, .units = 8}, {Sequences::TIME_MAJOR, 3, {3}}, {.constant_weights = constant});
        trial.check();
        trial.negate_weights();
        if (constant) trial.layer.reload_weights();
        trial.check();
    }
}

TEST_CASE("dst may be src, but not an initial state") {
    const auto filled = [](size_t rows) {
        return GuardedTensor(TensorInfo::matrix(rows, 2, DataType::F32), std::vector(2 * rows, 0.5F));
    };
    GuardedTensor weights = filled(8), x = filled(1), y = filled(1);
    CLLSTMSequenceLayer layer;
    layer.configure(&x, {{&weights, &weights}}, &x);
    layer.run();
    const double gate = 1 / (1 + std::exp(-0.5));
    CHECK(x.read()[1] == doctest::Approx(gate * std::tanh(gate * std::tanh(0.5))));
    layer.configure(&x, {{&weights, &weights}}, &y, {}, {.initial_hidden = &y});
    CHECK_FAILS(layer.run(), "dst shares its memory with an initial state");
}

TEST_CASE("stacked layers overlap, and a NaN stays in its sequence") {
    LstmTrial trial({.inputs = 4, .units = 21, .layers = 2}, {Sequences::TIME_MAJOR, 7, mixed_lengths},
                    {.type = DataType::F16});
    if (!trial.use({"stacked"})) return report_skipped("work-groups cannot exchange state here");
    trial.check();
    trial.check([](auto &data) { data[2][3][0] = NAN; });
    trial.check_lengths(std::vector(7, 7));
}

TEST_CASE("a team stays accurate over 2000 steps") {
    for (const DataType type : {DataType::F32, DataType::F16}) {
        LstmTrial trial({.inputs = 4, .units = 16}, {Sequences::TIME_MAJOR, 2000, {2000, 1500, 1999}},
                        {.type = type, .states = LstmSetup::NO_STATES});
        if (!trial.use({"resident team", "groups 2 ", "sequences 2"}))
            return report_skipped("work-groups cannot exchange state here");
        trial.check();
        trial.check([](auto &data) { data[1][700][0] = NAN; });
    }
}

TEST_CASE("a launch whose work-groups do not fit on the device together is done again") {
    const int compute_units = CLScheduler::get().facts().compute_units;
    const PretendDevice larger([](DeviceFacts &facts) { facts.compute_units *= 20; });
    for (const int layers : {1, 2}) {
        LstmTrial trial({.inputs = 4, .units = 20 * compute_units, .layers = layers, .directions = 3 - layers},
                        {Sequences::TIME_MAJOR, 4, {2, 4}}, {.states = LstmSetup::IN_PLACE});
        if (!trial.use({layers == 1 ? "team fma" : "team stacked fma", "teams 2 units 4 "}))
            return report_skipped("work-groups cannot exchange state here");
        trial.check();
        trial.check();
        CHECK(trial.layer.recoveries() == 2);
    }
}

TEST_CASE("two threads run teams on one device") {
    const CLCompileContext &context = CLScheduler::get().compile_context();
    if (!context.facts().has_device_fence() || context.facts().compute_units < 2)
        return report_skipped("work-groups cannot exchange state here");
    const auto work = [&] {
        CLScheduler scheduler;
        scheduler.init(context);
        const CLScheduler::Scope scope(scheduler);
        // Each wants nearly all of the compute units.
        const int units = std::min(8 * context.facts().compute_units, 1024);
        LstmTrial trial({.inputs = 4, .units = units}, {Sequences::TIME_MAJOR, 20, {20, 11}});
        CHECK(trial.use({"resident team", "units 8 "}));
        for (int round = 0; round < 3; ++round) {
            for (int i = 0; i < (context.facts().is_cpu() ? 3 : 300); ++i) trial.layer.run();
            trial.check();
        }
    };
    auto other = std::async(std::launch::async, work);
    work();
    other.get();
}

TEST_CASE("tensor cores, and weights beyond the registers") {
    if (CLScheduler::get().facts().ptx == 0) return report_skipped("the device has no inline PTX");
    std::vector<int> lengths(37);
    for (int i = 0; int &length : lengths) length = i++ * 5 % 7;
    for (const bool f16 : {true, false}) {
        LstmTrial trial({.inputs = 9, .units = 100, .layers = 2, .peepholes = true}, {Sequences::PACKED, 6, lengths},
                        {.type = f16 ? DataType::F16 : DataType::F32, .fast_math = !f16});
        for (const char *method : {"solo mma", "team mma", "team stacked mma", "team fma"})
            for (const char *sequences : {"sequences 1", "sequences 6", "sequences 12"})
                if (trial.use({method, sequences})) trial.check();
        REQUIRE(trial.use({"mma"}));
        LstmTrial large({.inputs = 8, .units = 2500}, {Sequences::TIME_MAJOR, 3, {3, 2, 3}},
                        {.type = f16 ? DataType::F16 : DataType::F32});
        REQUIRE(large.use({"resident"}));
        large.check();
    }
}

TEST_CASE("weights in local memory, as on a desktop GPU") {
    const PretendDevice desktop([](DeviceFacts &facts) {
        facts.target = GPUTarget::AMD, facts.ptx = 0, facts.tensor_cores = TensorCores::NONE, facts.local_bytes = 32768;
    });
    LstmTrial trial({.inputs = 6, .units = 80}, {Sequences::TIME_MAJOR, 7, mixed_lengths}, {.type = DataType::F16});
    for (const char *method : {"resident solo", "stepwise"}) {
        REQUIRE(trial.use({method}));
        trial.check();
    }
}

TEST_CASE("pack and unpack move every step, and nothing else") {
    reference::Random random(5);
    for (const auto layout : {Sequences::TIME_MAJOR, Sequences::BATCH_MAJOR}) {
        const DataType type = layout == Sequences::TIME_MAJOR ? DataType::F16 : DataType::F32;
        Sequences padded{layout, 7, mixed_lengths}, packed{Sequences::PACKED, 7, mixed_lengths};
        GuardedStore store{layout == Sequences::TIME_MAJOR ? TensorFit::DENSE : TensorFit::RAGGED};
        GuardedTensor *src = store.make(sequences_info(padded, 8, type)),
                      *dst = store.make(sequences_info(padded, 8, type));
        GuardedTensor *middle = store.make(sequences_info(packed, 8, type));
        CLPackSequences pack;
        CLUnpackSequences unpack;
        pack.configure(src, middle, SequenceLayout(layout), mixed_lengths);
        unpack.configure(middle, dst, SequenceLayout(layout), mixed_lengths);
        for (const auto &lengths : {mixed_lengths, {1, 2, 3, 4, 0, 2, 1}}) {
            pack.set_lengths(padded.lengths = lengths), unpack.set_lengths(packed.lengths = lengths);
            const auto data = random_steps(padded, 8, random);
            write_tensor(*src, lay_out(padded, data, 8, NAN));
            middle->poison();
            pack.run(), unpack.run();
            CHECK(lstm_error(*middle, lay_out(packed, data, 8, NAN)) == 0);
            CHECK(lstm_error(*dst, lay_out(padded, data, 8, 0)) == 0);
        }
        CHECK_FAILS(pack.set_lengths({1, 2, 3, 4, 8, 2, 1}), "sequence 4 has length 8");
    }
}

TEST_CASE("sequences that do not fit are refused by name") {
    const TensorInfo src(TensorShape(3, 2, 5), 1, DataType::F16), flat = TensorInfo::matrix(6, 3, DataType::F16), empty;
    const TensorInfo ih = TensorInfo::matrix(16, 3, DataType::F16), hh = TensorInfo::matrix(16, 4, DataType::F16);
    const TensorInfo state = TensorInfo::matrix(2, 4, DataType::F16);
    const LSTMWeights<TensorInfo> plane{&ih, &hh};
    const auto validate = CLLSTMSequenceLayer::validate;
    constexpr SequenceLayout packed = SequenceLayout::PACKED;
    CHECK(validate(&src, {plane}, &empty, {.lengths = {0, 5}}, {.initial_hidden = &state}));
    CHECK_REFUSED(validate(&src, {plane}, &empty, {.lengths = {5}}, {}), "1 lengths for a batch of 2");
    CHECK_REFUSED(validate(&src, {plane}, &empty, {.lengths = {-1, 5}}, {}), "sequence 0 has length -1");
    CHECK_REFUSED(validate(&flat, {plane}, &empty, {.layout = packed}, {}), "need their lengths");
    CHECK_REFUSED(validate(&flat, {plane}, &empty, {.layout = packed, .lengths = {4, 3}}, {}), "add up to 7");
    CHECK_REFUSED(validate(&src, {plane}, &empty, {.layout = packed, .lengths = {1}}, {}), "at most 2 dimensions");
    CHECK_REFUSED(validate(&src, {plane}, &empty, {.bidirectional = true}, {}), "1 sets of weights");
    CHECK_REFUSED(validate(&src, {plane, plane}, &empty, {}, {}), "weight_ih_l1 is");
    CHECK_REFUSED(validate(&src, {plane, {&ih}}, &empty, {.bidirectional = true}, {}),
                  "weight_hh_l0_reverse is missing");
    CHECK_REFUSED(validate(&src, {plane}, &empty, {}, {.initial_cell = &state}), "must be F32");
    CHECK_REFUSED(validate(&src, {plane}, &src, {}, {}), "dst is");
    CHECK_REFUSED(CLPackSequences::validate(&src, &flat, SequenceLayout::TIME_MAJOR, {5, 2}), "has 6 rows");
    CHECK_REFUSED(CLUnpackSequences::validate(&flat, &src, SequenceLayout::BATCH_MAJOR, {1, 1}), "dst is");
    CHECK_FAILS(CLLSTMSequenceLayer().set_lengths({1}), "not configured");
}

TEST_CASE("the method follows the size and the device") {
    const DeviceFacts h100 = h100_facts();
    CHECK(contains(lstm_choices(h100, DataType::F32, 1, 48)[0], "resident solo"));
    CHECK(contains(lstm_choices(h100, DataType::F16, 1, 128, 3)[0], "stacked"));
    CHECK(contains(lstm_choices(h100, DataType::F16, 20, 650)[0], "resident team mma"));
    for (const std::string &name : lstm_choices(h100, DataType::F32, 20, 650)) REQUIRE_FALSE(contains(name, "mma"));

    DeviceFacts portable = h100;
    portable.ptx = 0, portable.tensor_cores = TensorCores::NONE, portable.local_bytes = 48 * 1024;
    for (const std::string &name : lstm_choices(portable, DataType::F32, 4, 650, 2))
        REQUIRE_FALSE((contains(name, "resident team") || contains(name, "stacked")));
}

TEST_SUITE_END();
