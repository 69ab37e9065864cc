// Searches the configurations of tiled.cl: for each shape of teams and tile, the steps, accesses and pipelines.
#include <bit>
#include <map>

#include "src/core/Arithmetic.h"
#include "src/kernels/conv/TiledShapes.h"

namespace arm_like {
namespace {

/// Keeps the best configuration of each kind, so that the list offers a tuner real alternatives.
class TiledSearch {
public:
    /// An observer is shown every configuration, and none is pruned.
    explicit TiledSearch(const ConvRequest &request, TiledVisitor observer = {})
        : _request(request), _atom(atom_of(request.problem, request.facts)), _observer(std::move(observer)) {
        const ConvProblem &p = _request.problem;
        const bool direct = _request.addressing == Addressing::HALO;
        const std::set<Xyz> folds = direct ? fold_choices(p, has_ring(_atom, request.facts)) : std::set<Xyz>{};
        for (const Teams &teams : team_shapes(_atom, p.filters())) {
            add_tile(teams, Halo(_request, teams.slots()));
            for (const Halo &box : best_boxes(p, teams, folds, true)) add_tile(teams, box);
        }
        if (direct && _atom.is_asynchronous() && !_request.standalone) add_marches();

        // Only the tiles that did well with one typical pipeline get the others.
        std::vector<const Entry *> tiles;
        tiles.reserve(_tiles.size());
        for (const Entry &tile : _tiles) tiles.push_back(&tile);
        for (const Entry *tile : fastest(std::move(tiles), _observer ? SIZE_MAX : kept_tiles)) try_steps(tile->layout);
    }

    /// Adds the best `count` to `options`.
    void add_best(size_t count, std::vector<ConvOption> &options) const {
        std::vector<const Entry *> entries;
        entries.reserve(_best.size());
        for (const auto &[kind, entry] : _best) entries.push_back(&entry);
        for (const Entry *entry : fastest(std::move(entries), count)) {
            const auto plan = [chosen = *entry, facts = _request.facts,
                               standalone = _request.standalone](const ConvProblem &problem) {
                return chosen.layout.plan(problem, {chosen.layout.tiling(), chosen.pipeline, facts}, standalone);
            };
            const TileConfig config(entry->layout.tiling(), entry->pipeline, _request.facts);
            options.push_back({entry->layout.name(config), entry->us, plan, entry->layout.traits(config),
                               !_request.facts.has_fast_local_memory()});
        }
    }

private:
    static constexpr size_t kept_tiles = 60;

    using Kind = std::array<int64_t, 12>;

    struct Entry {
        TiledLayout layout;
        Pipeline pipeline;
        double us;
    };

    static std::vector<const Entry *> fastest(std::vector<const Entry *> entries, size_t count) {
        std::ranges::stable_sort(entries, {}, &Entry::us);
        entries.resize(std::min(count, entries.size()));
        return entries;
    }

    /// A marching tile is a box of the convolution of one plane. It marches along z if that has taps, else along y.
    void add_marches() {
        ConvProblem plane = _request.problem;
        Geometry &window = plane.geometry;
        const int axis = window.kernel[2] > 1 ? 2 : 1;
        const int64_t taps = std::exchange(window.kernel[axis], 1);
        plane.dst.size.space[axis] = 1;
        if (taps == 1 || taps > 32 || window.stride[axis] > 1 || window.dilation[axis] > 1) return;
        const std::set<Xyz> folds = fold_choices(plane, true);
        for (const Teams &teams : marching_shapes(_atom, plane.filters(), taps))
            for (Halo box : best_boxes(plane, teams, folds, axis == 2)) {
                box.march_through(_request.problem, axis);
                add_tile(teams, box);
            }
    }

    /// Adds a tile, also in slices if there are too few to fill the cores with warps.
    void add_tile(const Teams &teams, const Halo &halo) {
        TiledLayout layout(_request, teams, halo, 1);
        layout.pixel_run = std::min(4, layout.longest_pixel_run(_request.problem));
        const TileConfig plain(layout.tiling(), {}, _request.facts);
        const bool sliceable =
            _atom.is_fma() && teams.count() <= 2 && plain.jobs * teams.count() < 8 * plain.device.cores;
        for (int &slices = layout.teams.slices; slices == 1 || (sliceable && slices <= 8); slices *= 2) {
            const std::vector<int> choices = vector_choices(layout);
            if (choices.empty()) break;
            const bool narrow = layout.dst_planar || teams.filters_first;
            layout.staged_run = narrow && can_stage(layout) ? layout.longest_staged_run(_request.problem) : 0;
            _least_us = INFINITY;
            for (int choice = halo.taps() > 1 ? 0 : choices.size() / 2; choice >= 0 && std::isinf(_least_us);
                 --choice) {
                layout.vectors = choices[choice];
                try_pipelines(layout);
            }
            _tiles.push_back({layout, {}, _least_us});
        }
    }

    /// The sizes of a step: powers of two, and those that leave no remainder.
    static std::vector<int> vector_choices(const TiledLayout &layout) {
        const int slices = layout.teams.slices, least = layout.teams.atom->is_fma() ? slices : 2;
        const bool taps = layout.halo.taps() > 1;
        const int most = slices > 1 ? std::min(32, slices * (taps ? 2 : 4)) : taps ? 8 : 8 * least;
        const int64_t needed = ceil_div(layout.halo.depth, layout.vector()), all = round_up(needed, least);
        if (layout.span && slices <= needed) return {int(all)};
        std::vector<int> choices;
        for (int vectors = least; vectors <= std::min<int64_t>(all, 3 * most / 2) && slices <= needed;
             vectors += least) {
            const bool usual =
                std::has_single_bit(unsigned(vectors)) && vectors <= most && (taps || slices > 1 || vectors > least);
            if (usual || vectors == all || (vectors == 6 && all % 6 == 0)) choices.push_back(vectors);
        }
        return choices;
    }

    void try_steps(TiledLayout layout) {
        for (const int vectors : vector_choices(layout)) {
            layout.vectors = vectors;
            try_accesses(layout);
        }
    }

    bool can_stage(const TiledLayout &layout) const {
        const ConvProblem &p = _request.problem;
        return !_request.standalone && layout.teams.slices == 1 && p.dst.stride.channel > 0 &&
               (!_atom.is_fma() || p.dst_run(p.filters()) < 4);
    }

    /// Loads and stores as they come, and through a transposition where that makes them wider.
    void try_accesses(TiledLayout layout) {
        const ConvProblem &p = _request.problem;
        const int longest = layout.longest_pixel_run(p);
        for (layout.pixel_run = longest; layout.pixel_run >= 1; layout.pixel_run /= 2) {
            layout.staged_run = 0;
            try_pipelines(layout);
            layout.staged_run = layout.longest_staged_run(p);
            if (can_stage(layout)) try_pipelines(layout);
        }
    }

    void try_pipelines(const TiledLayout &layout) {
        const PipelineChoices choices{.splits = !_request.standalone,
                                      .tensor_maps = layout.suits_tensor_maps(_request.problem),
                                      .resident = true,
                                      .two_warpgroups = layout.piece < layout.vector()};
        for_each_pipeline(layout.tiling(), choices, _request.facts,
                          [&](const TileConfig &config) { score(layout, config); });
    }

    void score(const TiledLayout &layout, const TileConfig &config) {
        if (_observer) _observer(_request, layout, config);
        const double us = predict_tiled(_request, layout, config);
        _least_us = std::min(_least_us, us);
        const Teams &teams = layout.teams;
        const Xyz &folded = layout.halo.folded;
        const Kind kind{folded[0] + 2 * folded[1] + 4 * folded[2],
                        teams.filters_first,
                        teams.filters(),
                        std::bit_width(unsigned(teams.slots() - 1)),
                        teams.count(),
                        teams.slices,
                        teams.march_taps,
                        config.pipeline.splits > 1,
                        config.pipeline.tensor_maps,
                        layout.staged_run,
                        layout.pixel_run > 1,
                        layout.row_vectors()};
        const auto [place, added] = _best.try_emplace(kind, Entry{layout, config.pipeline, us});
        if (!added && us < place->second.us) place->second = {layout, config.pipeline, us};
    }

    const ConvRequest &_request;
    const MatrixAtom &_atom;
    TiledVisitor _observer;
    std::vector<Entry> _tiles;
    double _least_us = 0;  ///< Of the configurations scored since it was reset
    std::map<Kind, Entry> _best;
};

/// How many groups to take as one. Tensor cores need two vectors of channels, and copies like more.
std::vector<int64_t> merge_choices(const ConvRequest &request) {
    const ConvProblem &p = request.problem;
    std::vector<int64_t> counts{1};
    if (!on_tensor_cores(p, request.facts) || request.standalone || request.addressing != Addressing::HALO)
        return counts;
    const int64_t group_bytes = p.channels() * p.src.element_bytes();
    for (int64_t count = 2; count * group_bytes <= 96 && counts.size() < 3; ++count)
        if (p.groups % count == 0 && count * group_bytes >= 32 && count * group_bytes % 8 == 0) counts.push_back(count);
    return counts;
}

void for_each_merge(const ConvRequest &request, const std::function<void(const ConvRequest &)> &visit) {
    for (const int64_t count : merge_choices(request))
        visit({request.problem.with_merged_groups(count), request.facts, request.addressing, request.standalone,
               request.pixels});
}

}  // namespace

void for_each_tiled_config(const ConvRequest &request, const TiledVisitor &visit) {
    for_each_merge(request, [&](const ConvRequest &merged) { TiledSearch(merged, visit); });
}

std::vector<ConvOption> tiled_options(const ConvRequest &request) {
    require(!request.problem.weights_in_image, "it reads its weights from a buffer");
    require(!request.facts.is_mali(), "local memory is slow on this device");
    std::vector<ConvOption> options;
    for_each_merge(request, [&](const ConvRequest &merged) {
        TiledSearch(merged).add_best(merged.problem.merged == 1 ? 64 : 24, options);
    });
    require(!options.empty(), "no tile fits in {} bytes of local memory and {} work-items", request.facts.local_bytes,
            request.facts.max_work_group);
    return options;
}

}  // namespace arm_like
