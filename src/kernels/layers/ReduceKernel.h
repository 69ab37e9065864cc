#pragma once

#include <optional>

#include "src/kernels/BoxKernel.h"
#include "src/kernels/layers/Reduction.h"

namespace arm_like {

/// How work-items share the lines of a reduction; see layers/lines.h.
struct ReduceTile {
    int64_t team, group, splits;
    /// Whether the fastest reduced axis is read as lines of its own, whose totals are merged later.
    bool has_siblings = false;
    /// Whether a work-item holds all its elements at once, though they are more than a usual batch.
    bool holds = false;
};

/// A reduction's tensors as lines, and the runs in which they are read.
struct ReduceLayout {
    ReduceLayout(const Reduction &reduction, const DeviceFacts &facts, bool has_siblings = false);

    int64_t run() const { return along * across; }
    /// The registers that one run of all the held_sources takes.
    int64_t held_words() const { return held_sources * ceil_div(run() * (element_bytes == 1 ? 4 : element_bytes), 4); }
    int64_t jobs() const { return count / across; }
    /// The runs that each work-item reads.
    int64_t steps(const ReduceTile &tile) const { return ceil_div(length / along, tile.team * tile.splits); }
    int64_t batches(const ReduceTile &tile) const { return tile.holds ? 1 : ceil_div(steps(tile), held_runs); }
    /// The totals that make up a line's.
    int64_t parts(const ReduceTile &tile) const { return tile.splits * siblings; }
    int64_t local_bytes(const ReduceTile &tile) const {
        return tile.team > 1 ? tile.group * across * fields * field_bytes : 0;
    }
    /// The workspace between the two passes of a split reduction.
    TensorInfo partials(const ReduceTile &tile) const {
        return TensorInfo::vector(tile.splits * count * 4 * field_bytes, DataType::U8);
    }

    /// For the destination and each source: the views that lead to a line, and to a place in it.
    std::vector<View> lines, places;
    int64_t count, length, siblings = 1;
    /// Of the largest tensor that is reduced, which decides the order and the runs.
    int64_t element_bytes;
    bool side_by_side;
    bool length_varies;   ///< Whether one program is to serve many lengths, so that no constant is fitted to this one
    bool leaves_gaps;     ///< Whether lines lie side by side, yet neighbours' runs do not touch
    bool suits_siblings;  ///< Whether there are siblings, and they are short runs of neighbouring lines
    bool is_ragged = false;  ///< Whether lines start anywhere within a run
    int64_t along, across;
    int64_t held_sources, held_runs;  ///< The sources that are reduced, and the runs of a usual batch
    int64_t fields, field_bytes;
};

class ReduceKernel : public BoxKernel {
public:
    /// A split reduction takes both halves, one after the other, with its partials in role ACL_INT_0.
    enum class Part { WHOLE, FIRST_HALF, SECOND_HALF };

    /// Only the whole window can run.
    void configure(const CLCompileContext &context, const Reduction &reduction, const ReduceTile &tile, Part part);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    std::optional<Reduction> _reduction;
    ReduceTile _tile{};
    Part _part = Part::WHOLE;
};

}  // namespace arm_like
