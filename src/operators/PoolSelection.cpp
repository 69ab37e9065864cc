#include "src/operators/PoolSelection.h"

#include "src/core/CL/RunTimeSizes.h"
#include "src/operators/PoolCost.h"

namespace arm_like {
namespace {

std::unique_ptr<ClOperator> make_pool(const PoolProblem &problem, const PoolPlan &plan,
                                      const CLCompileContext &context) {
    auto op = std::make_unique<ClOperator>();
    op->add<PoolKernel>(ClOperator::Stage::RUN, context, problem, plan);
    if (plan.splits > 1)
        op->reserve(PoolKernel::mailbox_role, PoolKernel::mailboxes(problem, plan), Workspace::Lifetime::FUNCTION);
    return op;
}

class PoolProposer {
public:
    PoolProposer(const PoolProblem &problem, const DeviceFacts &facts, Selection &selection)
        : _problem(std::make_shared<PoolProblem>(problem)), _facts(facts), _selection(selection) {}

    void tiles() {
        // With a cache line of channels, or half of one, a work-group has room for more tiles that share their edges.
        const int64_t lanes = PoolLayout(*_problem, {}, _facts).count.channel % 8 == 0 ? 8 : 4;
        for (const Xyz &shape : tile_shapes({1, 2, 4, 8})) {
            add({.group_size = fitting(128), .tile = shape});
            add({.group_size = fitting(128), .tile = shape, .lanes = lanes});
            add({.group_size = fitting(256), .tile = shape, .lanes = lanes});
        }
    }

    void staged_tiles() {
        const PoolProblem &p = *_problem;
        require(_facts.has_fast_local_memory() || _facts.is_cpu(), "local memory is slow on this device");
        require(!p.channels_last() && p.src_info.is_dense() && p.dst_info.is_dense(),
                "the tensors are not dense and channels-first");
        // The staged inputs and the staged outputs each start and end on a 16-byte chunk.
        const int64_t room = (std::min<int64_t>(_facts.local_bytes, 48 << 10) - 64) / p.src.element_bytes();
        for (const Xyz &shape : tile_shapes({1, 2, 3, 5})) {
            const PoolLayout one(p, {.tile = shape, .staged = 1}, _facts);
            const int64_t tiles = product(one.count.space), inner_tiles = tiles / one.band;
            for (const int64_t group : {fitting(128), fitting(256)}) {
                PoolPlan plan{.tile = shape,
                              .staged = std::min(room / (one.src_staged + one.dst_staged), group / tiles)};
                if (plan.staged == 0) {
                    if (inner_tiles > group) continue;
                    plan.staged = 1;
                    plan.band = even_part(one.band, group / inner_tiles);
                }
                const PoolLayout layout(p, plan, _facts);
                plan.group_size = std::min(group, round_up(plan.staged * layout.band * inner_tiles, 32));
                if (layout.src_staged + layout.dst_staged <= room) add(plan);
            }
        }
    }

    void teams() {
        const PoolLayout whole(*_problem, {.team = 1}, _facts);
        const int64_t loads = product(_problem->geometry.kernel) / whole.load_x;
        const bool sums = _problem->options.pool_type != PoolingType::MAX;
        for (const int64_t wanted : {128, 512}) {
            // Twice what the partial results take leaves room for their padding.
            const int64_t group = fitting_group_size(_facts, wanted, 2 * whole.run * (_problem->indices_info ? 8 : 4));
            // A team meets in local memory. Without one, only splits can share a window.
            const int64_t largest = _facts.is_mali() ? 1 : std::min(group, loads);
            for (int64_t team = 1; team <= largest; team *= 2) {
                // A long sum in one work-item loses accuracy, and a full device gains nothing from splitting.
                const int64_t least = sums ? std::bit_ceil<uint64_t>(ceil_div(loads, team * 2048)) : 1;
                const int64_t useful = std::min(loads, _facts.compute_units * 4096 / whole.jobs) / team;
                const bool may_split = (_facts.is_mali() || (team > 1 && team >= whole.run)) && !_problem->indices_info;
                int64_t most = may_split ? std::min<int64_t>(std::max(least, useful), 4096) : 1;
                // A team that would need more splits leaves the window to a larger one, if there is any.
                if (2 * team > largest) most = std::max(most, least);
                for (int64_t splits = least; splits <= most; splits *= 2)
                    add({.group_size = group, .team = team, .splits = splits});
            }
        }
    }

private:
    int64_t fitting(int64_t group_size) const { return fitting_group_size(_facts, group_size); }

    std::vector<Xyz> tile_shapes(std::initializer_list<int64_t> widths) const {
        require(!_problem->adaptive, "the windows differ in size");
        require(!RunTimeSizes::current() || product(_problem->dst.size.space) > 1,
                "the window may change with the size");
        require(!_problem->converts(), "dst has another type than src");
        const auto fits = [&](int axis, int64_t length) {
            return length <= _problem->dst.size.space[axis] && _problem->geometry.extent(axis, length) <= 64;
        };
        std::vector<Xyz> shapes;
        for (const int64_t z : {1, 2, 4, 8})
            for (const int64_t y : {1, 2, 4, 7})
                for (const int64_t x : widths)
                    if (fits(0, x) && fits(1, y) && fits(2, z) && x * y * z <= 64) shapes.push_back({x, y, z});
        require(!shapes.empty(), "the window is too large to unroll");
        return shapes;
    }

    void add(const PoolPlan &plan) {
        const PoolLayout layout(*_problem, plan, _facts);
        if (plan.lanes > 0 && layout.lanes != plan.lanes) return;
        const std::optional<double> us = predict_pool(*_problem, plan, layout, _facts);
        const std::string name = plan.name();
        if (!us || std::ranges::count(_selection.candidates, name, &Candidate::name) > 0) return;
        const auto make = [problem = _problem, plan](const CLCompileContext &context) {
            return make_pool(*problem, plan, context);
        };
        _selection.candidates.push_back({.name = name, .predicted_us = *us, .make = make, .traits = plan.traits()});
    }

    std::shared_ptr<const PoolProblem> _problem;
    const DeviceFacts &_facts;
    Selection &_selection;
};

}  // namespace

Selection select_pool(const PoolProblem &problem, const DeviceFacts &facts) {
    Selection selection{.problem = problem.describe()};
    selection.again = [=](const DeviceFacts &other) { return select_pool(problem, other); };
    PoolProposer proposer(problem, facts, selection);
    selection.consider("tile", [&] { proposer.tiles(); });
    selection.consider("staged", [&] { proposer.staged_tiles(); });
    selection.consider("team", [&] { proposer.teams(); });
    return selection;
}

}  // namespace arm_like
