// The configurations of the matrix-product kernels, and their predicted times.
#include <map>
#include <numeric>

#include "src/core/Arithmetic.h"
#include "src/core/DataTypes.h"
#include "src/kernels/matmul/MatMulKernel.h"
#include "src/kernels/tile/TileCost.h"

namespace arm_like {
namespace {

constexpr size_t plans_kept = 32;
/// With a matrix unit, both operands lie in rows of so many vectors.
constexpr int panel_vectors = 8;

/// As `b` lies in global memory, if the atom can read that.
WeightLayout weight_layout(const MatrixAtom &atom, const MatMulProblem &problem) {
    using enum MatrixAtom::Reads;
    if (atom.is_fma()) return WeightLayout::AS_ATOM;
    const bool by_term =
        atom.reads == EITHER ? problem.type() != DataType::F32 && problem.b.axes[0].step == 1 : atom.reads == BY_TERM;
    return by_term ? WeightLayout::BY_TERM : WeightLayout::BY_FILTER;
}

/// Tilings of a problem for one atom.
class TiledMatMul {
public:
    TiledMatMul(const MatMulProblem &problem, const DeviceFacts &facts)
        : _p(problem),
          _facts(facts),
          _atom(best_atom(facts, problem.type(), problem.fast_math)),
          _element_bytes(problem.a.info.element_size()),
          _operand_bytes(_atom.is_fma() ? 4 : _element_bytes),
          _layout(weight_layout(_atom, problem)),
          _a_piece(problem.a.width_along(0, vector())),
          _b_piece(problem.b.width_along(_layout == WeightLayout::BY_FILTER ? 1 : 0, vector())),
          _dst_run(problem.dst.width_along(0, 16 / problem.dst.info.element_size())) {}

    std::vector<MatMulPlan> plans() {
        for (const Teams &teams : team_shapes(_atom, round_up(_p.filters(), _layout == WeightLayout::BY_TERM ? 64 : 1)))
            if (suits(teams))
                for (const int vectors :
                     _atom.is_fma() ? std::array{4, 8} : std::array{panel_vectors, 2 * panel_vectors})
                    for (const int64_t staged_run : {int64_t{0}, _dst_run})
                        if (!staged_run || !_atom.is_fma())
                            try_pipelines(
                                tiling(teams, vectors, staged_run ? std::gcd(staged_run, teams.team_filters) : 0));

        std::vector<const Entry *> entries;
        entries.reserve(_best.size());
        for (const auto &[kind, entry] : _best) entries.push_back(&entry);
        std::ranges::stable_sort(entries, {}, &Entry::us);
        std::vector<MatMulPlan> list(std::min(entries.size(), plans_kept));
        for (size_t i = 0; i < list.size(); ++i)
            list[i] = plan({entries[i]->tiling, entries[i]->pipeline, _facts}, entries[i]->us);
        return list;
    }

private:
    struct Entry {
        Tiling tiling;
        Pipeline pipeline;
        double us;
    };

    int vector() const { return 16 / _operand_bytes; }

    bool suits(const Teams &teams) const {
        const int whole = _atom.is_asynchronous() ? teams.team_filters : teams.filters();
        return !teams.filters_first && teams.slots() % 16 == 0 && (_layout != WeightLayout::BY_TERM || whole % 64 == 0);
    }

    Tiling tiling(const Teams &teams, int vectors, int staged_run) const {
        const bool async = _facts.has_async_copies() && _operand_bytes == _element_bytes &&
                           std::min(_a_piece, _b_piece) * _element_bytes >= 4;
        // NVIDIA's atoms give a work-item only pairs of filters, unless the weights were packed in another order.
        return {.teams = teams,
                .tiles = _p.batch() * ceil_div(_p.rows(), teams.slots()),
                .filter_tiles = ceil_div(_p.filters(), teams.filters()),
                .depth = _p.depth(),
                .operand_bytes = _operand_bytes,
                .vectors = vectors,
                .row_vectors = std::min(vectors, panel_vectors),
                .reach = teams.slots(),
                .weight_layout = _layout,
                .async = async,
                .loads = vectors * (teams.slots() + teams.filters()),
                .load_registers = async ? 1 : 5,
                .dst_bytes = int(_p.dst.info.element_size()),
                .run = teams.run(_atom.is_fma() || _atom.lane_sums ? _dst_run : 2),
                .staged_run = staged_run};
    }

    bool suits_tensor_maps(const Tiling &tiling) const {
        const auto forward = [](const View &view) {
            return view.span() < int64_t{1} << 37 && view.axes[5].size == 1 &&
                   std::ranges::all_of(
                       view.axes, [](const View::Axis &axis) { return axis.step >= 0; }) &&
                   (view.axes[0].step > 0 || view.axes[0].size == 1) &&
                   (view.axes[1].step > 0 || view.axes[1].size == 1);
        };
        return _atom.is_asynchronous() && _a_piece == vector() && _b_piece == vector() && forward(_p.a) &&
               forward(_p.b) && std::max(tiling.teams.slots(), tiling.teams.filters()) <= 256;
    }

    void try_pipelines(const Tiling &tiling) {
        const PipelineChoices choices{.tensor_maps = suits_tensor_maps(tiling),
                                      .two_warpgroups = std::min(_a_piece, _b_piece) < vector()};
        for_each_pipeline(tiling, choices, _facts, [&](const TileConfig &config) {
            const Teams &teams = tiling.teams;
            const Entry entry{tiling, config.pipeline, predict(config)};
            const std::array kind{teams.slots(),  teams.filters(),   teams.count(),
                                  tiling.vectors, tiling.staged_run, int(config.pipeline.splits > 1)};
            if (const auto [place, added] = _best.try_emplace(kind, entry); entry.us < place->second.us)
                place->second = entry;
        });
    }

    double predict(const TileConfig &config) const {
        const TileRates &rates = fitted_rates;
        const Tiling &tiling = config.tiling;
        const double terms = tiling.vectors * vector(), slots = tiling.teams.slots();
        const double pieces = terms * (slots / _a_piece + double(tiling.teams.filters()) / _b_piece);
        const double narrow = std::min(_a_piece, _b_piece) < vector() ? rates.narrow_copy / 32 : 0;
        const double row = config.pipeline.tensor_maps ? rates.box_row : rates.line;
        return predict_tiles(
            config,
            {.input_bytes = slots * terms * _element_bytes,
             .access_cycles = pieces * (row / tiling.row_vectors + narrow),
             .drag = rates.energy * slots * terms * _element_bytes,
             .instructions = pieces / config.loading_threads * (tiling.async ? rates.copy : rates.held_copy),
             .dst_run = _dst_run,
             .stretch = double(config.crew_filters),
             .bytes = _p.bytes()},
            rates);
    }

    MatMulPlan plan(const TileConfig &config, double us) const {
        const Teams &teams = config.tiling.teams;
        const int splits = config.pipeline.splits;
        const int64_t arrivals_at = config.pipeline.tensor_maps ? 2 * config.work_groups * tensor_map_bytes : 0;
        CLBuildOptions options = _p.options();
        config.define(options);
        options.define("A_PIECE", _a_piece).define("B_PIECE", _b_piece).define("ARRIVALS_AT", arrivals_at);
        const auto streamed = [&](const View &operand, int64_t readers) {
            const auto repeats = [](const View::Axis &axis) { return axis.step == 0 && axis.size > 1; };
            return readers == 1 && std::ranges::none_of(operand.axes, repeats) && !config.device.caches(_p.bytes());
        };
        options.define("A_STREAMED", streamed(_p.a, config.tiling.filter_tiles))
            .define("B_STREAMED", streamed(_p.b, ceil_div(_p.rows(), teams.slots())));
        return {.name = "tiles " + config.shape_name() + config.teams_name() + config.ending_name(),
                .predicted_us = us,
                .traits = config.traits(),
                .options = options,
                .groups = config.work_groups,
                .group_size = config.work_group_size,
                .kept_bytes = arrivals_at + (splits > 1 ? 4 * config.jobs / splits * config.crews : 0),
                .partial_sums = splits > 1 ? config.jobs * teams.slots() * teams.filters() : 0,
                .finishing_groups = config.second_launch ? config.jobs / splits : 0};
    }

    const MatMulProblem &_p;
    const DeviceFacts &_facts;
    const MatrixAtom &_atom;
    int _element_bytes, _operand_bytes;
    WeightLayout _layout;
    int64_t _a_piece, _b_piece, _dst_run;
    std::map<std::array<int, 6>, Entry> _best;  ///< Of each kind
};

}  // namespace

std::vector<MatMulPlan> tiled_matmul_plans(const MatMulProblem &problem, const DeviceFacts &facts) {
    require(!facts.is_mali(), "local memory is slow on this device");
    require(!problem.is_quantized() || best_atom(facts, problem.type(), false).reads == MatrixAtom::Reads::BY_FILTER,
            "the device has no matrix instruction that reads columns of bytes");
    std::vector<MatMulPlan> plans = TiledMatMul(problem, facts).plans();
    require(!plans.empty(), "no tile fits in {} bytes of local memory and {} work-items", facts.local_bytes,
            facts.max_work_group);
    return plans;
}

MatMulPlan register_matmul_plan(const MatMulProblem &p, const DeviceFacts &facts) {
    const int64_t a_piece = p.a.width_along(p.a.axes[0].step == 1 ? 0 : 1, 4);
    const int64_t b_piece = p.b.width_along(p.b.axes[1].step == 1 ? 1 : 0, 4);
    const int64_t items = p.batch() * ceil_div(p.rows(), 4) * ceil_div(p.filters(), 4);
    const double steps = ceil_div(p.depth(), p.is_quantized() ? 16 : 4), loads = 16.0 / a_piece + 16.0 / b_piece;
    // Neighbouring work-items read the same of `a`, and one line of the cache each where `b` is transposed.
    const ItemWork work{.items = double(items),
                        .instructions = 60 + steps * (70 + loads + (is_narrow_float(p.type()) ? 32 : 0)),
                        .cache_cycles = steps * (16.0 / a_piece + 16.0 / b_piece * (p.b.axes[1].step == 1 ? 32 : 4)),
                        .round_trips = steps,
                        .registers = 64};
    // Without dot products, which Mesa only imitates on Bifrost, each byte takes a register.
    const bool cramped = facts.is_mobile() && (!facts.dot_products || facts.target == GPUTarget::BIFROST);
    CLBuildOptions options = p.options().define("A_PIECE", a_piece).define("B_PIECE", b_piece);
    if (p.is_quantized()) options.define("STEP_WORDS", cramped ? 1 : 4);
    return {.name = "registers 4x4",
            .predicted_us = predict_items(work, p.bytes(), facts),
            .options = options,
            .groups = items};
}

}  // namespace arm_like
