// The attention kernels. A device without tensor cores runs their twins.
#include <cfloat>

#include "src/operators/AttentionSelection.h"
#include "tests/validation/support/ConvFixture.h"
#include "tests/validation/support/Selected.h"

using namespace arm_like;
using namespace arm_like::test;

namespace {

struct AttentionCase {
    size_t queries, keys, size, value_size = size;
    size_t heads = 1, key_heads = heads, batch = 1;
    DataType type = F16;
    bool masked = false;  ///< Its second query then sees no key, and its third only ones with the lowest score
    std::optional<int64_t> causal_offset;
    float scale = 0.25, softcap = 0;
    GuardedTensor::Fit fit = DENSE;
};

Operand random_mask(const AttentionCase &c) {
    Floats values = reference::Random(5).values(c.keys * c.queries, false);
    for (size_t i = 0; i < values.size(); ++i)
        values[i] = i / c.keys == 2 ? -FLT_MAX : i / c.keys == 1 || values[i] < -0.5 ? -INFINITY : values[i];
    return {TensorInfo(TensorShape(c.keys, c.queries), 1, F32), values};
}

void check_attention(const AttentionCase &c, const char *word) {
    const auto tokens = [&](size_t size, size_t count, size_t heads, uint64_t seed) {
        return Operand(TensorInfo(TensorShape(size, count, heads, c.batch), 1, c.type), c.fit, seed);
    };
    const Operand query = tokens(c.size, c.queries, c.heads, 1), key = tokens(c.size, c.keys, c.key_heads, 2),
                  value = tokens(c.value_size, c.keys, c.key_heads, 3), mask = random_mask(c);
    Operand dst = tokens(c.value_size, c.queries, c.heads, 4);
    AttentionProblem problem{.dst = {ACL_DST, *dst.info()},
                             .query = {ACL_SRC_0, *query.info()},
                             .key = {ACL_SRC_1, *key.info()},
                             .value = {ACL_SRC_2, *value.info()},
                             .scale = c.scale,
                             .causal_offset = c.causal_offset,
                             .softcap = c.softcap};
    if (c.masked) problem.mask = View(ACL_SRC_3, *mask.info()).broadcast({c.keys, c.queries, c.heads, c.batch});
    Selected attention(
        select_attention(problem, CLScheduler::get().facts()),
        {{ACL_SRC_0, &query}, {ACL_SRC_1, &key}, {ACL_SRC_2, &value}, {ACL_SRC_3, &mask}, {ACL_DST, &dst}});

    std::vector<double> weights(c.keys);
    attention.check(word, dst, [&](const Coordinates &at) {
        const auto of_key = [&](int i, int k) { return Coordinates(i, k, at[2] / int(c.heads / c.key_heads), at[3]); };
        for (int k = 0; at[0] == 0 && k < int(c.keys); ++k) {
            double score = 0;
            for (int i = 0; i < int(c.size); ++i)
                score += c.scale * query[{i, at[1], at[2], at[3]}] * key[of_key(i, k)];
            if (c.softcap != 0) score = c.softcap * std::tanh(score / c.softcap);
            if (c.masked) score += mask[{k, at[1]}];
            weights[k] = c.causal_offset && k > at[1] + *c.causal_offset ? -INFINITY : score;
        }
        const double highest = std::ranges::max(weights);
        double total = 0, sum = 0;
        for (int k = 0; k < int(c.keys); ++k) {
            total += std::exp(weights[k] - highest);
            sum += std::exp(weights[k] - highest) * value[of_key(at[0], k)];
        }
        return std::isinf(highest) ? 0 : sum / total;
    });
}

}  // namespace

TEST_SUITE_BEGIN("AttentionKernels");

TEST_CASE("portable attention takes masks, causality, shared heads and odd sizes") {
    check_attention({.queries = 37, .keys = 70, .size = 32, .heads = 4, .key_heads = 2, .batch = 2, .type = F32},
                    "fma");
    check_attention(
        {.queries = 19, .keys = 45, .size = 7, .value_size = 41, .masked = true, .softcap = 2, .fit = RAGGED}, "fma");
    check_attention({.queries = 80, .keys = 64, .size = 8, .type = F32, .causal_offset = -20, .scale = -1}, "fma");
}

TEST_CASE("attention on tensor cores does the same") {
    for (const TensorCores cores : {TensorCores::MMA, TensorCores::WGMMA}) {
        const PretendDevice device = desktop_gpu(cores);
        if (CLScheduler::get().facts().local_bytes < 100 << 10)
            return report_skipped("the twin needs 100 KiB of local memory");
        if (cores == TensorCores::WGMMA || !runs_on_cpu())
            check_attention({.queries = 70, .keys = 200, .size = 80, .heads = 2, .key_heads = 1, .causal_offset = 90},
                            "mma");
        if (cores == TensorCores::MMA || !runs_on_cpu())
            check_attention({.queries = 37, .keys = 75, .size = 22, .value_size = 9, .batch = 2, .masked = true},
                            "mma");
    }
}

TEST_CASE("a later step may raise the highest score a little, or by far") {
    check_attention({.queries = 130, .keys = 600, .size = 16, .heads = 3, .causal_offset = 470, .scale = 6}, "");
}

TEST_CASE("scores far beyond the range of F16 pick one value") {
    check_attention({.queries = 20, .keys = 150, .size = 16, .scale = 1e9}, "");
}

TEST_SUITE_END();
