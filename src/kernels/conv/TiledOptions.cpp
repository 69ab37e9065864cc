// Searches the configurations of tiled.cl: shapes of teams, then tiles that they can cover, then pipelines.
#include <bit>
#include <map>
#include <set>

#include "src/core/Arithmetic.h"
#include "src/kernels/conv/Machine.h"
#include "src/kernels/conv/TiledLayout.h"

namespace arm_like {
namespace {

MainLoop strongest_loop(const ConvProblem &p, const DeviceFacts &facts) {
    if (!on_tensor_cores(p, facts)) return MainLoop::FMA;
    return facts.tensor_cores == TensorCores::WGMMA ? MainLoop::WGMMA : MainLoop::MMA;
}

/// Widths that cut the filters into equal tiles with little waste.
std::set<int> wgmma_widths(int64_t filters) {
    std::set<int> widths;
    for (const int limit : {16, 32, 64, 96, 128, 192, 256})
        widths.insert(round_up(ceil_div(filters, ceil_div(filters, limit)), limit > 32 ? 16 : 8));
    return widths;
}

std::vector<Teams> team_shapes(MainLoop loop, int64_t filters) {
    std::vector<Teams> shapes;
    const auto add = [&](Teams teams, std::initializer_list<std::pair<int, int>> grids) {
        for (const auto &grid : grids) {
            std::tie(teams.pixel_teams, teams.filter_teams) = grid;
            // A tile of which a smaller one holds all the filters is pure waste.
            const bool narrowest = teams.filter_teams == 1 && (teams.team_filters <= 16 || loop == MainLoop::WGMMA);
            if (teams.sums() <= 128 && teams.sums() % 4 == 0 && (narrowest || teams.filters() / 2 < filters))
                shapes.push_back(teams);
        }
    };
    const std::initializer_list<std::pair<int, int>> warps{{1, 1}, {2, 1}, {1, 2}, {4, 1}, {2, 2},
                                                           {1, 4}, {8, 1}, {4, 2}, {2, 4}};
    if (loop == MainLoop::FMA) {
        for (const int width : {filters <= 8 ? 8 : 16, 32, 64})
            for (const int block : {16, 32, 56, 64, 112, 128}) add({loop, false, block, 1, width}, warps);
    } else if (loop == MainLoop::MMA) {
        for (const int width : {16, 32, 64})
            for (const int blocks : {1, 2, 4}) add({loop, false, 16, blocks, width}, warps);
    } else {
        for (const int width : wgmma_widths(filters))
            for (const int blocks : {1, 2, 4}) add({loop, false, 64, blocks, width}, {{1, 1}, {2, 1}, {3, 1}, {1, 2}});
        if (filters <= 32) return shapes;
        for (int block = 96; block <= 256; block += 16) add({loop, true, block, 1, 64}, {{1, 1}, {2, 1}, {1, 2}});
        for (const int block : {112, 128}) add({loop, true, block, 2, 64}, {{1, 1}, {2, 1}, {1, 2}});
    }
    return shapes;
}

/// The sets of axes worth folding while the others keep a halo. Folding the slow axes shrinks a step's weights and
/// halo; folding the fast ones fills cells that a few channels would leave empty.
std::set<Xyz> fold_choices(const ConvProblem &p, bool copy_engine) {
    std::vector<Xyz> wishes{{0, 0, 0}, {0, 0, 1}, {0, 1, 1}, {1, 1, 1}};
    if (p.channels() < 16) wishes.insert(wishes.end(), {{1, 0, 0}, {1, 1, 0}});
    std::set<Xyz> choices;
    for (Xyz folded : wishes) {
        int64_t taps = 1, span = 1;
        for (int axis = 0; axis < 3; ++axis) {
            folded[axis] = folded[axis] && p.geometry.kernel[axis] > 1;
            taps *= folded[axis] ? 1 : p.geometry.kernel[axis];
            span *= folded[axis] ? 1 : std::min<int64_t>(p.geometry.extent(axis), 1 << 16);
        }
        // With no tap left to it, a box is of use only to the copy engine, which takes a pointwise input as a run.
        if (taps > 1 ? span < 1 << 16 : copy_engine && p.src_pixel_step() == 0) choices.insert(folded);
    }
    return choices;
}

/// Boxes that are whole numbers of column blocks.
void add_column_boxes(const ConvProblem &p, const Teams &teams, const Xyz &folded, std::vector<Halo> &halos) {
    const Axes &size = p.dst.size;
    const int64_t blocks = teams.blocks * teams.pixel_teams, rows = teams.block / 8;
    for (int64_t x = 1; x <= blocks && (x - 1) * 8 < size.space[0]; ++x)
        for (int64_t y = 1; x * y <= blocks && (y - 1) * rows < size.space[1]; ++y)
            for (int64_t z = 1; x * y * z <= blocks && z <= size.space[2]; ++z)
                if (const int64_t n = blocks / (x * y * z); x * y * z * n == blocks && n <= size.batch)
                    halos.emplace_back(p, folded, Axes{{8 * x, rows * y, z}, 1, n}, teams.slots(), true);
}

/// Boxes that slots run straight through: for a few widths, as many rows, planes and images as fit.
void add_straight_boxes(const ConvProblem &p, const Teams &teams, const Xyz &folded, std::vector<Halo> &halos) {
    const Axes &size = p.dst.size;
    const auto evenly = [](int64_t total, int64_t most) { return ceil_div(total, ceil_div(total, most)); };
    int64_t tried = 0;
    for (int64_t most = teams.slots(); most >= 8; most = most * 2 / 3) {
        Axes box{{evenly(size.space[0], most), 1, 1}};
        if (std::exchange(tried, box.space[0]) == box.space[0]) continue;
        int64_t spare = teams.slots() - box.space[0], pitch = 1;
        for (int axis = 1; axis <= 3; ++axis) {
            pitch *= box.space[axis - 1] + Halo::margin(p.geometry, folded, axis - 1);
            int64_t &count = axis < 3 ? box.space[axis] : box.batch;
            count = evenly(axis < 3 ? size.space[axis] : size.batch, spare / pitch + 1);
            spare -= (count - 1) * pitch;
        }
        halos.emplace_back(p, folded, box, teams.slots(), false);
    }
}

/// A run of pixels, and for each way to fold, the two boxes that waste the fewest slots and loads.
std::vector<Halo> tiles_for(const ConvRequest &request, const Teams &teams, const std::set<Xyz> &folds) {
    std::vector<Halo> tiles{Halo(request, teams.slots())}, boxes;
    for (const Xyz &folded : folds) {
        boxes.clear();
        add_column_boxes(request.problem, teams, folded, boxes);
        add_straight_boxes(request.problem, teams, folded, boxes);
        std::ranges::stable_sort(boxes, {},
                                 [&](const Halo &h) { return h.tiles * (4.0 * teams.slots() + h.positions); });
        tiles.insert(tiles.end(), boxes.begin(), boxes.begin() + std::min<size_t>(2, boxes.size()));
    }
    return tiles;
}

/// Keeps the best configuration of each kind, so that the list offers a tuner real alternatives.
class TiledSearch {
public:
    explicit TiledSearch(const ConvRequest &request) : _request(request), _cores(Machine(request.facts).cores) {}

    void try_steps(const Teams &teams, const Halo &halo) {
        TiledLayout layout(_request, teams, halo, 1);
        const int least = teams.loop == MainLoop::FMA ? 1 : 2, most = halo.taps > 1 ? 8 : 8 * least;
        const int64_t all = round_up(ceil_div(halo.depth, layout.cell()), least);
        for (int cells = least; cells <= std::min<int64_t>(all, 3 * most / 2); cells += least) {
            const bool usual =
                std::has_single_bit(unsigned(cells)) && cells <= most && (halo.taps > 1 || cells > least);
            const bool exact = cells == all || (cells == 6 && all % 6 == 0);
            if (!usual && !exact) continue;
            layout.cells = cells;
            try_splits(layout);
        }
    }

    std::vector<ConvOption> best(size_t count) const {
        std::vector<const Entry *> entries;
        entries.reserve(_best.size());
        for (const auto &[kind, entry] : _best) entries.push_back(&entry);
        std::ranges::stable_sort(entries, {}, &Entry::us);
        entries.resize(std::min(count, entries.size()));
        std::vector<ConvOption> options;
        options.reserve(entries.size());
        for (const Entry *entry : entries)
            options.push_back({entry->layout.name(), entry->us,
                               [layout = entry->layout, facts = _request.facts, standalone = _request.standalone](
                                   const ConvProblem &problem) { return layout.plan(problem, facts, standalone); }});
        return options;
    }

private:
    struct Entry {
        TiledLayout layout;
        double us;
    };

    /// Splits the reduction only as far as cores would otherwise idle.
    void try_splits(TiledLayout layout) {
        const int64_t places =
            _cores * (layout.teams.loop == MainLoop::WGMMA ? 1 : std::max(1, 512 / layout.threads()));
        const int64_t room = _request.standalone ? 1 : std::min<int64_t>({places / layout.jobs(), layout.steps(), 32});
        for (int64_t splits = std::max<int64_t>(1, room); splits >= 1; splits /= 2) {
            layout.splits = ceil_div(layout.steps(), ceil_div(layout.steps(), splits));
            layout.teams.loop == MainLoop::WGMMA &&_request.facts.ptx > 0 ? try_loaders(layout) : try_lockstep(layout);
        }
    }

    void try_lockstep(TiledLayout layout) {
        for (layout.stages = 1; layout.stages <= std::min<int64_t>(layout.async ? 4 : 2, layout.job_steps());
             ++layout.stages)
            score(layout);
    }

    /// Loads with the copy engine where it can, else with one or two warpgroups.
    void try_loaders(TiledLayout layout) {
        layout.tensor_maps = layout.suits_tensor_maps(_request.problem);
        layout.loaders = layout.tensor_maps ? 32 : 128;
        try_rings(layout);
        layout.loaders = 256;
        if (layout.piece < layout.cell()) try_rings(layout);
    }

    /// The deepest ring that fits once on a core, and the deepest that fits twice.
    void try_rings(TiledLayout layout) {
        const int64_t core_jobs = ceil_div(layout.jobs(), _cores);
        const int64_t deepest = std::min<int64_t>(8, layout.job_steps() * core_jobs);
        for (const bool resident : {false, true}) {
            if (resident && (core_jobs == 1 || layout.columns() > _cores)) continue;
            layout.resident = resident;
            layout.stages = 0;
            const int64_t fixed = layout.local_bytes();
            layout.stages = 1;
            const int64_t each = layout.local_bytes() - fixed;
            for (int sharing = 1; sharing <= std::min<int64_t>(2, core_jobs); ++sharing) {
                const int64_t room = (int64_t(_request.facts.local_bytes) + 1024) / sharing - 1024 - fixed;
                layout.stages = std::min(deepest, room / each);
                if (layout.stages >= std::min<int64_t>(2, deepest)) score(layout);
            }
        }
    }

    void score(const TiledLayout &layout) {
        if (layout.groups_per_core(_request.facts) == 0) return;
        const double us = predict_tiled(_request, layout);
        const Teams &teams = layout.teams;
        const Xyz &folded = layout.halo.folded;
        const std::array kind{int(folded[0] + 2 * folded[1] + 4 * folded[2]),
                              int(teams.filters_first),
                              teams.filters(),
                              int(std::bit_width(unsigned(teams.slots() - 1))),
                              teams.count(),
                              int(layout.splits > 1),

                              layout.row_cells()};
        const auto [place, added] = _best.try_emplace(kind, Entry{layout, us});
        if (!added && us < place->second.us) place->second = {layout, us};
    }

    const ConvRequest &_request;
    int64_t _cores;
    std::map<std::array<int, 7>, Entry> _best;
};

}  // namespace

std::vector<ConvOption> tiled_options(const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    require(!p.weights_in_image, "it reads its weights from a buffer");
    require(!request.facts.is_mali(), "local memory is slow on this device");
    const MainLoop loop = strongest_loop(p, request.facts);
    const std::set<Xyz> folds =
        request.addressing == Addressing::HALO ? fold_choices(p, loop == MainLoop::WGMMA) : std::set<Xyz>{};
    TiledSearch search(request);
    for (const Teams &teams : team_shapes(loop, p.filters()))
        for (const Halo &halo : tiles_for(request, teams, folds)) search.try_steps(teams, halo);
    std::vector<ConvOption> options = search.best(64);
    require(!options.empty(), "no tile fits in {} bytes of local memory and {} work-items", request.facts.local_bytes,
            request.facts.max_work_group);
    return options;
}

}  // namespace arm_like
