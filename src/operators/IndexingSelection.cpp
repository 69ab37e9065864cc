#include "src/operators/IndexingSelection.h"

#include <cmath>

namespace arm_like {
namespace {

/// The round as it is, if it leaves one list. Otherwise it writes to workspace from this role on, which it reserves.
TopK with_room(const TopK &top, int64_t merged, int64_t kept, int role, ClOperator &op) {
    const int64_t length = top.src.axes[top.axis].size;
    if (length <= merged) return top;
    TensorShape shape = top.src.shape();
    shape.set(top.axis, length / merged * kept + std::min(kept, length % merged));
    const View values(role, {shape, 1, top.src.info.data_type()}), indices(role + 1, {shape, 1, DataType::S32});
    for (const View &view : {values, indices}) op.reserve(view.role, view.info, Workspace::Lifetime::RUN);
    return {values, indices, top.src, top.axis, top.largest};
}

/// Adds the rounds that merge sorted lists into one. With a tile, layers/best.cl makes the first lists.
void add_top_k(ClOperator &op, const CLCompileContext &context, const TopK &top, const std::optional<LineTile> &tile) {
    const int64_t k = top.values.axes[top.axis].size;
    MergeRound round{top, {}, 1};
    for (int role = ACL_INT_VEC;; role += 2) {
        const bool picks = tile && role == ACL_INT_VEC;
        const int64_t length = round.tensors.src.axes[top.axis].size, lists = ceil_div(length, round.list);
        // Fewer comparisons for each element take more rounds, but are less work in all.
        const int64_t comparisons = round.tensors.src.elements() > 1 << 20 ? 32 : 128;
        round.fan = picks ? tile->piece
                          : std::min(lists, std::max<int64_t>(2, comparisons / std::bit_width(uint64_t(round.list))));
        round.kept = std::min(k, round.list * round.fan);
        round.tensors = with_room(round.tensors, round.list * round.fan, round.kept, role, op);
        if (picks)
            op.add<BestKernel>(ClOperator::Stage::RUN, context, round.tensors, *tile, round.kept);
        else
            op.add<MergeKernel>(ClOperator::Stage::RUN, context, round);
        if (round.fan >= lists) return;
        round = {
            {top.values, top.indices, round.tensors.values, top.axis, top.largest}, round.tensors.indices, round.kept};
    }
}

}  // namespace

Selection select_indexed_copy(const IndexedCopy &copy, const std::optional<Mapping> &first) {
    const auto make = [=](const CLCompileContext &context) {
        auto op = std::make_unique<ClOperator>();
        if (first) op->add<MapKernel>(ClOperator::Stage::RUN, context, *first);
        op->add<IndexedCopyKernel>(ClOperator::Stage::RUN, context, copy);
        return op;
    };
    return {.problem = copy.describe(), .candidates = {{"indexed_copy", 0, make}}};
}

Selection select_scan(const Scan &scan, const DeviceFacts &facts) {
    const int64_t length = scan.src.axes[scan.axis].size, lines = scan.src.elements() / length;
    LineTile tile(scan.src, scan.axis, scan.dst.width_along(scan.axis, 16 / scan.src.info.element_size()),
                  facts.is_mobile() ? 16 : 32, facts);
    // A team walks its own piece and the totals of those before, so it does least with the root of the length.
    const bool whole_lines =
        length <= 128 * tile.team || lines * tile.team >= facts.compute_units * (facts.is_cpu() ? 1 : 512);
    tile.piece = round_up(whole_lines ? length : int64_t(std::sqrt(length * tile.run)), tile.held());
    const auto make = [=](const CLCompileContext &context) {
        auto op = std::make_unique<ClOperator>();
        if (tile.piece < length) {
            op->reserve(ACL_INT_0, TensorInfo::vector(lines * ceil_div(length, tile.piece) * 8, DataType::U8),
                        Workspace::Lifetime::RUN);
            op->add<ScanKernel>(ClOperator::Stage::RUN, context, scan, tile, false);
        }
        op->add<ScanKernel>(ClOperator::Stage::RUN, context, scan, tile, true);
        return op;
    };
    return {.problem = fmt::format("scan_{} {} axis={}", name_of(scan.operation), scan.src.info.describe(), scan.axis),
            .candidates = {{"scan", 0, make}}};
}

Selection select_top_k(const TopK &top, const DeviceFacts &facts) {
    const int64_t bytes = top.src.info.element_size();
    std::optional<LineTile> tile(std::in_place, top.src, top.axis, 16 / bytes, facts.is_mobile() ? 16 : 32, facts);
    // Picking takes a pass over a piece for each element that is kept. Keys of four-byte elements have 64 bits.
    if (top.values.axes[top.axis].size > 64 || bytes > (facts.int64 ? 4 : 2)) tile.reset();
    const auto make = [=](const CLCompileContext &context) {
        auto op = std::make_unique<ClOperator>();
        add_top_k(*op, context, top, tile);
        return op;
    };
    return {
        .problem = fmt::format("top_k {} axis={} to {}", top.src.info.describe(), top.axis, top.values.info.describe()),
        .candidates = {{tile ? "best" : "merge", 0, make}}};
}

Selection select_local_response(const LocalResponse &response, const DeviceFacts &facts) {
    LocalResponse::require_size(response.size);
    Selection selection{.problem = response.describe()};
    for (const int64_t results : {facts.is_mobile() ? 8 : 12, 4, 16}) {
        const std::string name = fmt::format("response results={}", results);
        selection.candidates.push_back(only_kernel<ResponseKernel>({}, name, response, results).candidates[0]);
    }
    return selection;
}

}  // namespace arm_like
