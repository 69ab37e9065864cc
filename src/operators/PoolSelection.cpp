#include "src/operators/PoolSelection.h"

#include <bit>
#include <cmath>

#include "src/kernels/pool/PoolKernel.h"

namespace arm_like {
namespace {

/// What one work-item does.
struct PoolWork {
    double loads, stores, instructions, registers;
    /// Round trips to memory that follow one another.
    double trips;
    /// How many times each input is fetched from beyond the compute unit's cache.
    double fetches = 1;
};

int64_t tile_span(const Geometry &window, int64_t tile, int axis) {
    return (tile - 1) * window.stride[axis] + window.extent(axis);
}

PoolWork tile_work(const PoolProblem &problem, const PoolPlan &plan, const PoolLayout &layout) {
    const Geometry &window = problem.geometry;
    const auto used = [&](int axis) -> double {
        return std::min(tile_span(window, plan.tile[axis], axis), plan.tile[axis] * window.kernel[axis]);
    };
    const auto open = [&](int axis) -> double {
        return std::min(plan.tile[axis], ceil_div(window.extent(axis), window.stride[axis]));
    };
    const double row = plan.tile[0] * layout.run / layout.pack, outputs = row * plan.tile[1] * plan.tile[2];
    const double loads =
        used(2) * used(1) *
        std::min<double>(used(0), ceil_div(layout.skew + tile_span(window, plan.tile[0], 0), layout.load_x));
    const double merges = used(2) * row * (used(1) * (window.kernel[0] - 1) + plan.tile[1] * (window.kernel[1] - 1)) +
                          outputs * (window.kernel[2] - 1);
    const double stores = outputs * layout.pack / double(layout.run * layout.store_x);
    const double inputs = used(2) * used(1) * used(0) * layout.run * (layout.pack == 1);
    const double live = row * (open(1) + (window.kernel[2] > 1 ? open(2) * plan.tile[1] : 0));

    // The tiles of a work-group share their edges through the cache.
    double fetches = 1, neighbours = std::max(1., double(plan.group_size) / layout.lanes);
    for (int axis = 0; axis < 3; ++axis) {
        const double tiles = std::clamp<double>(neighbours, 1, layout.count.space[axis]),
                     covered = tiles * plan.tile[axis];
        const double span =
            std::min<double>((covered - 1) * window.stride[axis] + window.extent(axis), problem.src.size.space[axis]);
        fetches *= std::max(1., span / (covered * window.stride[axis]));
        neighbours /= tiles;
    }
    return {.loads = loads,
            .stores = stores,
            .instructions = 50 + 3 * (loads + stores) + inputs + 2 * merges + outputs,
            .registers = 24 + loads / 2 + live * (problem.indices_info ? 2 : 1) + used(0) * layout.run / layout.pack,
            .trips = plan.staged > 0 ? 1.5 : std::ceil(loads / 12),
            .fetches = fetches};
}

PoolWork team_work(const PoolProblem &problem, const PoolPlan &plan, const PoolLayout &layout) {
    const double taps = product(problem.geometry.kernel), width = layout.run * layout.load_x;
    const double loads = std::ceil(taps / double(layout.load_x * plan.team * plan.splits));
    const double levels = std::log2(plan.team);
    return {
        .loads = loads + levels,
        .stores = 1. / plan.team,
        .instructions = 50 + loads * (12 + 2 * width) + levels * (6 + 2 * layout.run),
        .registers = 40,
        .trips = std::ceil(loads / 8) + levels / 8 + std::log2(plan.splits) * std::ceil(double(layout.run) / plan.team),
        .fetches = std::max(1., taps * problem.dst.elements() / problem.src.elements() / 4)};
}

/// A compute unit is limited by memory, by its caches, by instructions, or by having too few work-items to hide
/// latency. The rates are an H100's, in cycles.
double predict_pool(const PoolProblem &problem, const PoolPlan &plan, const PoolLayout &layout, const PoolWork &work,
                    const DeviceFacts &facts) {
    const double groups = ceil_div(ceil_div(layout.items, plan.group_size), facts.compute_units);
    const double warps = groups * ceil_div(plan.group_size, 32), element = problem.src.element_bytes();
    const double src_bytes = problem.src.elements() * element / facts.compute_units,
                 dst_bytes = problem.dst.elements() * element / facts.compute_units;

    // The cache lines that one load of a warp touches.
    const double access = element * layout.run * layout.load_x;
    const double together = problem.channels_are_inner()
                                ? std::min<double>(layout.lanes, plan.team > 0 ? plan.group_size / plan.team : 32)
                            : plan.team > 1 ? plan.team
                                            : layout.count.space[0];
    const double pitch =
        problem.channels_are_inner() || plan.team > 1 ? access : element * plan.tile[0] * problem.geometry.stride[0];
    const double lines =
        plan.staged > 0
            ? 1.5
            : std::min(32., std::max(1., 32 / together) * std::max(1., std::min(together, 32.) * pitch / 128));

    const double memory = (src_bytes + dst_bytes) / 11, shared_cache = (src_bytes * work.fetches + dst_bytes) / 20;
    const double own_cache = warps * (work.loads + 4 * work.stores) * lines;
    const double issue = warps * work.instructions / 4;
    const double resident = std::min(64., 2048 / work.registers);
    const double latency = std::max(1., warps / resident) * (work.trips * 700 + work.instructions * 2);
    double cycles = 0;
    for (const double limit : {memory, shared_cache, own_cache, issue, latency}) cycles += std::pow(limit, 3);
    // A CPU runs work-items one after another.
    cycles = facts.is_cpu() ? 32 * issue : std::cbrt(cycles);
    return 1.5 + cycles / facts.clock_mhz;
}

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
        for (const Xyz &shape : tile_shapes({1, 2, 4, 8})) {
            tile({.group_size = fitting(128), .tile = shape});
            tile({.group_size = fitting(128), .tile = shape, .lanes = 8});
            tile({.group_size = fitting(256), .tile = shape, .lanes = 8});
        }
    }

    void stages() {
        const PoolProblem &p = *_problem;
        require(_facts.has_fast_local_memory() || _facts.is_cpu(), "local memory is slow on this device");
        require(!p.channels_last() && p.src_info.is_dense() && p.dst_info.is_dense(),
                "the tensors are not dense and channels-first");
        const int64_t channel_bytes = (product(p.src.size.space) + product(p.dst.size.space)) * p.src.element_bytes();
        const int64_t room = (std::min<int64_t>(_facts.local_bytes, 48 << 10) - 64) / channel_bytes;
        require(room > 0, "a channel does not fit in local memory");
        for (const Xyz &shape : tile_shapes({1, 2, 3, 5})) {
            const int64_t tiles = product(PoolLayout(p, {.tile = shape}, _facts).count.space);
            for (const int64_t group : {fitting(128), fitting(256)})
                if (const int64_t channels = std::min(room, group / tiles); channels > 0)
                    tile({.group_size = std::min(group, round_up(channels * tiles, 32)),
                          .tile = shape,
                          .staged = channels});
        }
    }

    void teams() {
        const PoolLayout whole(*_problem, {.team = 1}, _facts);
        const int64_t loads = product(_problem->geometry.kernel) / whole.load_x;
        const int64_t local_bytes = whole.run * (_problem->indices_info ? 8 : 4) + 4;
        for (const int64_t group : {128, 512}) {
            const int64_t size = fitting(std::min<int64_t>(group, _facts.local_bytes / local_bytes));
            for (int64_t team = 1; team <= size && team <= loads; team *= 2)
                for (int64_t splits = 1; splits <= 1024 && team * splits <= loads; splits *= 2) {
                    // A mailbox has no room for an index, and a full device gains nothing from splitting.
                    const bool full = whole.jobs * team * splits > _facts.compute_units * 4096;
                    if (splits > 1 && (_problem->indices_info || full || team < whole.run)) break;
                    const PoolPlan plan{.group_size = size, .team = team, .splits = splits};
                    const PoolLayout layout(*_problem, plan, _facts);
                    add(plan, layout, team_work(*_problem, plan, layout));
                }
        }
    }

private:
    int64_t fitting(int64_t group_size) const {
        return std::bit_floor(std::clamp<size_t>(group_size, 1, _facts.max_work_group));
    }

    std::vector<Xyz> tile_shapes(std::initializer_list<int64_t> widths) const {
        require(!_problem->adaptive, "the windows differ in size");
        const auto fits = [&](int axis, int64_t length) {
            return length <= _problem->dst.size.space[axis] && tile_span(_problem->geometry, length, axis) <= 64;
        };
        std::vector<Xyz> shapes;
        for (const int64_t z : {1, 2, 4, 8})
            for (const int64_t y : {1, 2, 4, 7})
                for (const int64_t x : widths)
                    if (fits(0, x) && fits(1, y) && fits(2, z) && x * y * z <= 64) shapes.push_back({x, y, z});
        require(!shapes.empty(), "the window is too large to unroll");
        return shapes;
    }

    void tile(const PoolPlan &plan) {
        const PoolLayout layout(*_problem, plan, _facts);
        if (plan.lanes > 0 && layout.lanes != plan.lanes) return;
        const PoolWork work = tile_work(*_problem, plan, layout);
        // Beyond these, registers spill or the program takes long to build.
        const double max_registers = _facts.has_fast_local_memory() ? 160 : 64,
                     max_instructions = _facts.is_cpu() ? 600 : 5000;
        if (work.registers <= max_registers && work.instructions <= max_instructions) add(plan, layout, work);
    }

    void add(const PoolPlan &plan, const PoolLayout &layout, const PoolWork &work) {
        const std::string name = plan.name();
        if (std::ranges::count(_selection.candidates, name, &Candidate::name) > 0) return;
        _selection.candidates.push_back({name, predict_pool(*_problem, plan, layout, work, _facts),
                                         [problem = _problem, plan](const CLCompileContext &context) {
                                             return make_pool(*problem, plan, context);
                                         }});
    }

    std::shared_ptr<const PoolProblem> _problem;
    const DeviceFacts &_facts;
    Selection &_selection;
};

}  // namespace

Selection select_pool(const PoolProblem &problem, const DeviceFacts &facts) {
    Selection selection{.problem = problem.describe()};
    PoolProposer proposer(problem, facts, selection);
    selection.consider("tile", [&] { proposer.tiles(); });
    selection.consider("staged", [&] { proposer.stages(); });
    selection.consider("team", [&] { proposer.teams(); });
    return selection;
}

}  // namespace arm_like
