#pragma once

#include <optional>

#include "src/kernels/layers/View.h"

namespace arm_like {

/// softmax(scale * query x key + mask) x value, for each head. The axes of the views are a token's elements, the
/// tokens, the heads and the batch. A query that sees no key gives zeros.
struct AttentionProblem {
    /// The most elements that a token of one head may have.
    static constexpr int64_t max_size = 256;

    /// Throws what is wrong.
    void check() const;

    int64_t size() const { return query.axes[0].size; }
    int64_t value_size() const { return value.axes[0].size; }
    int64_t queries() const { return query.axes[1].size; }
    int64_t keys() const { return key.axes[1].size; }
    /// The queries' heads in the whole batch.
    int64_t heads() const { return query.axes[2].size * query.axes[3].size; }
    DataType type() const { return query.info.data_type(); }
    /// Of the keys, the share that the average query sees.
    double seen_share() const;
    double bytes() const;
    /// The heads whose work-groups take turns; see own_head in attention/problem.h.
    int64_t heads_at_once() const;

    /// The parameters of attention/problem.h, for accesses of at most so many elements.
    CLBuildOptions options(int64_t widest) const;
    std::string describe() const;

    /// Of one float type. Neighbouring heads share their keys and values if those have fewer.
    View dst, query, key, value;
    /// Its first two axes are the keys and the queries. BOOL says which are seen, and a float is added to the scores.
    std::optional<View> mask;
    float scale = 1;
    /// Query i sees only the keys up to i plus this.
    std::optional<int64_t> causal_offset;
    /// Unless it is zero, a score becomes softcap * tanh(score / softcap) before the mask is added.
    float softcap = 0;
};

}  // namespace arm_like
