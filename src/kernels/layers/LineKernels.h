#pragma once

#include <optional>

#include "src/kernels/BoxKernel.h"
#include "src/kernels/layers/Expression.h"
#include "src/kernels/layers/View.h"

/// The kernels in which the order along a line matters. Only their whole windows can run.
namespace arm_like {

/// Running totals along one axis, between tensors of one type and shape. Reversed views run backward.
struct Scan {
    View dst, src;
    size_t axis = 0;
    Operation operation = Operation::ADD;
    /// Whether a result leaves out its own element.
    bool exclusive = false;
};

/// How a line is shared: `team` work-items read `batch` runs each at a time, and cover `piece` elements in all.
struct LineTile {
    /// Teams for lines whose accesses are at most `run` elements, where a work-item holds up to `held` elements.
    LineTile(const View &src, size_t axis, int64_t run, int64_t held, const DeviceFacts &facts);
    LineTile() = default;

    /// The elements that a team holds at once.
    int64_t held() const { return team * batch * run; }

    int64_t run = 1, team = 1, batch = 1, group = 1, piece = 1;
    bool side_by_side = false;  ///< Whether neighbouring teams take neighbouring lines
};

class ScanKernel : public BoxKernel {
public:
    /// If the tile's piece is less than a line, a kernel that does not write must run first. Both then need a number
    /// for each piece in role ACL_INT_0.
    void configure(const CLCompileContext &context, const Scan &scan, const LineTile &tile, bool writes);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    Scan _scan;
    LineTile _tile;
    bool _writes = true;
};

/// The best elements along one axis, in order, and their places: as many as the destinations have room for.
struct TopK {
    View values, indices, src;
    size_t axis = 0;
    bool largest = true;
};

/// layers/best.cl, for elements of at most four bytes. The destinations get `kept` elements of each piece.
class BestKernel : public BoxKernel {
public:
    void configure(const CLCompileContext &context, const TopK &top, const LineTile &tile, int64_t kept);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    TopK _top;
    LineTile _tile;
    int64_t _kept = 0;
};

/// One round of layers/merge.cl.
struct MergeRound {
    TopK tensors;
    /// S32 places that go with the source's elements; none in the first round.
    std::optional<View> src_indices;
    int64_t list, fan, kept;
};

class MergeKernel : public BoxKernel {
public:
    void configure(const CLCompileContext &context, const MergeRound &round);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    MergeRound _round{};
};

/// src / (bias + scale * sum)^power, for the sum of the squares of `size` neighbours along one axis, or two. An even
/// size has one more neighbour ahead than behind.
struct LocalResponse {
    static void require_size(int64_t size);
    std::string describe() const;

    View dst, src;
    std::vector<size_t> axes;
    int64_t size = 1;
    float bias = 1, scale = 1, power = 1;
};

class ResponseKernel : public BoxKernel {
public:
    /// A work-item makes about so many results.
    void configure(const CLCompileContext &context, const LocalResponse &response, int64_t results);

private:
    Launch plan(const Window &box) const override;
    void bind(CLEntryPoint &function, const ITensorPack &tensors, const Window &box) const override;

    LocalResponse _response;
    int64_t _results = 1;
};

}  // namespace arm_like
