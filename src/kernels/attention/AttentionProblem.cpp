#include "src/kernels/attention/AttentionProblem.h"

#include <cmath>

#include "src/core/Arithmetic.h"
#include "src/core/Checks.h"
#include "src/core/DataTypes.h"
#include "src/kernels/Defines.h"

namespace arm_like {
namespace {

std::string sizes_of(const View &view) {
    const auto &axes = view.axes;
    return fmt::format("{}x{}x{}x{}", axes[3].size, axes[2].size, axes[1].size, axes[0].size);
}

std::string steps_of(const View &view) {
    const auto &axes = view.axes;
    return fmt::format("{}:{}:{}:{}", axes[3].step, axes[2].step, axes[1].step, axes[0].step);
}

}  // namespace

void AttentionProblem::check() const {
    require_float_tensor(&query.info, "the queries");
    const int64_t key_heads = key.axes[2].size, query_heads = query.axes[2].size, batch = query.axes[3].size;
    const auto expect = [&](const View &view, const char *name, int64_t length, int64_t tokens, int64_t head_count) {
        require(view.shape() == TensorShape(length, tokens, head_count, batch),
                "{} must be {}x{}x{}x{}, as batch x heads x tokens x size, not {}", name, batch, head_count, tokens,
                length, sizes_of(view));
        require(view.info.data_type() == type() || (mask && &view == &*mask), "the queries are {}, but {} {}",
                string_from_data_type(type()), name, string_from_data_type(view.info.data_type()));
    };
    expect(query, "the queries", size(), queries(), query_heads);
    expect(key, "the keys", size(), keys(), key_heads);
    expect(value, "the values", value_size(), keys(), key_heads);
    expect(dst, "dst", value_size(), queries(), query_heads);
    require(query_heads % key_heads == 0, "the queries' {} heads cannot share the keys' {}", query_heads, key_heads);
    require(std::max(size(), value_size()) <= max_size, "a head has {} elements a token; the limit is {}",
            std::max(size(), value_size()), max_size);
    require(std::max(queries(), keys()) <= 1 << 29, "there are over 2^29 tokens");
    require(std::isfinite(scale) && std::isfinite(softcap),
            "the scale is {} and the softcap {}, but both must be finite", scale, softcap);
    if (!mask) return;
    expect(*mask, "the mask", keys(), queries(), query_heads);
    if (mask->info.data_type() != DataType::BOOL) require_float_tensor(&mask->info, "a mask that is not BOOL");
}

double AttentionProblem::seen_share() const {
    return causal_offset ? std::clamp((queries() / 2.0 + *causal_offset) / keys(), 0.0, 1.0) : 1;
}

double AttentionProblem::bytes() const {
    return double(dst.elements() + query.elements() + key.elements() + value.elements()) * dst.info.element_size();
}

int64_t AttentionProblem::heads_at_once() const {
    constexpr double cached_bytes = 8 << 20;
    const double head_bytes = double(key.elements() + value.elements()) * key.info.element_size() / heads();
    return causal_offset ? largest_divisor(heads(), int64_t(cached_bytes / head_bytes)) : 1;
}

CLBuildOptions AttentionProblem::options(int64_t widest) const {
    CLBuildOptions options;
    const View &masking = mask ? *mask : dst;
    // A work-group's queries and keys overhang the last.
    const auto reach = [](const View &view) {
        return view.span() + max_size * (std::abs(view.axes[0].step) + std::abs(view.axes[1].step));
    };
    define_elements(options, type(), {reach(dst), reach(query), reach(key), reach(value), masking.span()});
    for (const auto &[name, view] :
         {std::pair("DST", &dst), {"QUERY", &query}, {"KEY", &key}, {"VALUE", &value}, {"MASK", &masking}}) {
        const auto &axes = view->axes;
        define_axes(options, fmt::format("{}_STEP", name),
                    {{axes[1].step, axes[2].step, 0}, axes[0].step, axes[3].step});
        if (std::string_view(name) != "MASK")
            options.define(fmt::format("{}_PIECE", name), view->width_along(0, widest));
    }
    const DataType mask_type = masking.info.data_type();
    return options.define("QUERIES", queries())
        .define("KEYS", keys())
        .define("HEADS", query.axes[2].size)
        .define("SHARING_HEADS", query.axes[2].size / key.axes[2].size)
        .define("HEADS_AT_ONCE", heads_at_once())
        .define("SIZE", size())
        .define("VALUE_SIZE", value_size())
        .define("SCALE", scale)
        .define("SOFTCAP", softcap)
        .define("IS_PLAIN", !mask && softcap == 0 && scale >= 0x1p-60F)
        .define("HAS_SOFTCAP", softcap != 0)
        .define("HAS_MASK", mask.has_value())
        .define_token("MASK", mask_type == DataType::BOOL ? "flag" : traits_of(mask_type).header)
        .define("CAUSAL", causal_offset.has_value())
        .define("CAUSAL_OFFSET", std::clamp(causal_offset.value_or(0), -queries(), keys()));
}

std::string AttentionProblem::describe() const {
    return fmt::format(
        "attention {} queries={} keys={} values={}{}{}{} query={} key={} value={} dst={}",
        string_from_data_type(type()), sizes_of(query), sizes_of(key), sizes_of(value),
        causal_offset ? fmt::format(" causal={}", *causal_offset) : "", softcap != 0 ? " softcap" : "",
        mask ? fmt::format(" mask={}:{}", string_from_data_type(mask->info.data_type()), steps_of(*mask)) : "",
        steps_of(query), steps_of(key), steps_of(value), steps_of(dst));
}

}  // namespace arm_like
