#pragma once

#include "arm_like/graph/Runner.h"

namespace arm_like::graph {

/// By their names.
using NamedSizes = std::map<std::string, int64_t>;
using SizeRanges = std::map<std::string, SizeRange>;

/// Throws unless there is a sound range for each named size, and no other.
void require_ranges_for(const InputPatterns &patterns, const SizeRanges &ranges);

/// The sizes that these inputs give the patterns' names. Throws if one lies outside its range.
NamedSizes named_sizes(const InputPatterns &patterns, const Operands &inputs, const SizeRanges &ranges);

/// Throws if one of the pattern's names has no size.
Shape shape_from(const InputPattern &pattern, const NamedSizes &sizes);

/// The sizes at which a runner looks at its model beforehand, for each RangedLayer::Purpose. The largest come first.
struct SizeSamples {
    explicit SizeSamples(const SizeRanges &ranges);

    std::vector<NamedSizes> lessons, anchors, covers;
};

}  // namespace arm_like::graph
