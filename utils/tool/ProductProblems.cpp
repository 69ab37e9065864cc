#include "utils/tool/ProductProblems.h"

#include "utils/tool/FormulaWorkload.h"

namespace arm_like::tool {
namespace {

class MatMulFlags final : public Problem {
public:
    void add_options(CLI::App &app) override {
        app.add_flag("--transpose-a", _transposes_a, "The first operand lies as [depth, rows]");
        app.add_flag("--transpose-b", _transposes_b,
                     "The second operand lies as [columns, depth], like a layer's weights");
    }

    void add_shapes(CLI::App &app) override {
        add_count(app, "--batch", _batch, "Default: 1");
        add_count(app, "--rows", _rows, "Of the result: M")->required();
        add_count(app, "--columns", _columns, "Of the result: N")->required();
        add_count(app, "--depth", _depth, "The terms of each sum: K")->required();
        app.add_flag("--shared-b", _shares_b, "The whole batch has one second operand");
    }

    std::unique_ptr<Workload> random_workload(const Settings &settings) const override {
        auto work = std::make_unique<FormulaWorkload>(settings, true);
        if (settings.is_int8()) work->dst.info()->set_quantization_info({std::sqrt(float(_depth)) / 32, 5});
        const auto matrices = [&](size_t batch, size_t rows, size_t columns, bool transposed) -> auto & {
            return work->input({batch, transposed ? columns : rows, transposed ? rows : columns});
        };
        const auto &a = matrices(_batch, _rows, _depth, _transposes_a),
                   &b = matrices(_shares_b ? 1 : _batch, _depth, _columns, _transposes_b);
        const MatMulInfo info = MatMulInfo().adj_lhs(_transposes_a).adj_rhs(_transposes_b);
        work->configure<CLMatMul>(&a.tensor, &b.tensor, &work->dst, info, GpuMatMulSettings{settings.fast_math()});
        work->terms = 8 * _depth;
        work->multiplies = true;
        work->operations = 2. * double(a.values.size()) * double(_columns);
        work->expected = [&, info](const reference::Place &at) {
            return reference::matrix_product(a, info.adj_lhs(), b, info.adj_rhs(), at);
        };
        return work;
    }

private:
    size_t _batch = 1, _rows = 1, _columns = 1, _depth = 1;
    bool _transposes_a = false, _transposes_b = false, _shares_b = false;
};

class AttentionFlags final : public Problem {
public:
    void add_options(CLI::App &app) override {
        app.add_flag("--causal", _causal, "Each query sees the keys up to its own. The last query's is the last key");
        add_choice(app, "--mask", _mask, {{"padding", PADDING}, {"bias", BIAS}},
                   "Random BOOLs for each item's keys, or floats for each head's queries and keys");
    }

    void add_shapes(CLI::App &app) override {
        add_count(app, "--batch", _batch, "Default: 1");
        add_count(app, "--heads", _heads, "Default: 1");
        add_count(app, "--key-heads", _key_heads, "Those of the keys and values. Default: --heads");
        add_count(app, "--tokens", _tokens, "The queries")->required();
        add_count(app, "--keys", _keys, "Default: --tokens");
        add_count(app, "--width", _width, "Of one head. Default: 64");
    }

    std::unique_ptr<Workload> random_workload(const Settings &settings) const override {
        auto work = std::make_unique<FormulaWorkload>(settings);
        const size_t keys = _keys ? _keys : _tokens;
        const std::vector<size_t> shared{_batch, _key_heads ? _key_heads : _heads, keys, _width};
        const auto &query = work->input({_batch, _heads, _tokens, _width}), &key = work->input(shared),
                   &value = work->input(shared);
        const auto *mask = _mask == PADDING ? &work->integers({_batch, 1, 1, keys}, DataType::BOOL, 0, 1)
                           : _mask == BIAS  ? &work->input({_heads, _tokens, keys})
                                            : nullptr;
        const int64_t offset = int64_t(keys) - int64_t(_tokens);
        work->configure<CLAttention>(&query.tensor, &key.tensor, &value.tensor, mask ? &mask->tensor : nullptr,
                                     &work->dst, AttentionInfo{.causal = _causal, .causal_offset = offset});
        // A causal mask hides a triangle of the scores.
        const auto seeing = double(std::min(_tokens, keys));
        const double scores = _causal ? seeing * (double(keys) - (seeing - 1) / 2) : double(_tokens) * double(keys);
        work->operations = 4 * double(_batch * _heads * _width) * scores;
        work->terms = keys * _width;
        work->expected = [attention =
                              reference::Attention{query, key, value, 1 / std::sqrt(double(_width)), mask,
                                                   _mask == PADDING, _causal ? std::optional(offset) : std::nullopt}](
                             const reference::Place &at) { return attention[at]; };
        return work;
    }

private:
    size_t _batch = 1, _heads = 1, _key_heads = 0, _tokens = 1, _keys = 0, _width = 64;
    bool _causal = false;
    enum Mask { NONE, PADDING, BIAS } _mask = NONE;
};

}  // namespace

std::shared_ptr<Problem> make_matmul_problem() { return std::make_shared<MatMulFlags>(); }
std::shared_ptr<Problem> make_attention_problem() { return std::make_shared<AttentionFlags>(); }

}  // namespace arm_like::tool
