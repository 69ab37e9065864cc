// Lists the pipelines that are worth trying for a tiling.
#include "src/core/Arithmetic.h"
#include "src/kernels/tile/TileConfig.h"

namespace arm_like {
namespace {

struct PipelineSearch {
    const Tiling &tiling;
    const PipelineChoices &choices;
    const DeviceFacts &facts;
    const std::function<void(const TileConfig &)> &visit;

    TileConfig config(const Pipeline &pipeline) const { return {tiling, pipeline, facts}; }

    void offer(const Pipeline &pipeline) const {
        if (const TileConfig candidate = config(pipeline); candidate.fits()) visit(candidate);
    }

    /// Splits the reduction only as far as cores would otherwise idle.
    void try_splits() const {
        const TileConfig plain = config({});
        const MatrixAtom &atom = *tiling.teams.atom;
        const int64_t places = plain.device.cores * (atom.is_asynchronous() ? 1 : std::max(1, 512 / plain.threads));
        const bool whole = !choices.splits || tiling.teams.march_taps > 1 || tiling.staged_run > 0;
        const int64_t room = whole ? 1 : std::min<int64_t>({places / plain.jobs, plain.steps, 32});
        for (int64_t most = std::max<int64_t>(1, room); most >= 1; most /= 2) {
            const Pipeline split{.splits = int(even_part(plain.steps, most))};
            if (has_ring(atom, facts)) try_loaders(split);
            if (!atom.is_asynchronous()) try_lockstep(split, ceil_div(plain.steps, split.splits));
        }
    }

    void try_lockstep(Pipeline pipeline, int64_t steps) const {
        for (pipeline.stages = 1; pipeline.stages <= std::min<int64_t>(tiling.async ? 4 : 2, steps); ++pipeline.stages)
            offer(pipeline);
    }

    /// Loads with the copy engine where it can, else with one or two warpgroups.
    void try_loaders(Pipeline pipeline) const {
        pipeline.tensor_maps = facts.tensor_maps && choices.tensor_maps;
        if (tiling.teams.atom->is_fma() && !pipeline.tensor_maps) return;
        pipeline.loaders = pipeline.tensor_maps ? 32 : 128;
        try_rings(pipeline);
        pipeline.loaders = 256;
        if (choices.two_warpgroups) try_rings(pipeline);
    }

    /// The deepest ring that fits once on a core, and the deepest that fit a few times.
    void try_rings(Pipeline pipeline) const {
        for (const bool resident : {false, true}) {
            pipeline.resident = resident;
            pipeline.stages = 0;
            const TileConfig empty = config(pipeline);
            const int64_t core_jobs = ceil_div(empty.jobs, empty.device.cores);
            if (resident && (!choices.resident || core_jobs == 1 || empty.columns > empty.device.cores)) continue;
            const int64_t deepest = std::min<int64_t>(8, empty.job_steps * core_jobs);
            const int64_t stage_bytes = 16 * (empty.input_vectors + (resident ? 0 : empty.weight_vectors));
            for (int sharing = 1; sharing <= std::min<int64_t>(empty.threads <= 160 ? 3 : 2, core_jobs); ++sharing) {
                const int64_t core_bytes = int64_t(facts.local_bytes) + reserved_local_bytes;
                const int64_t room = core_bytes / sharing - reserved_local_bytes - empty.local_bytes;
                pipeline.stages = std::min(deepest, room / stage_bytes);
                if (pipeline.stages >= std::min<int64_t>(2, deepest)) offer(pipeline);
            }
        }
    }
};

}  // namespace

bool has_ring(const MatrixAtom &atom, const DeviceFacts &facts) {
    return facts.tensor_cores == TensorCores::WGMMA && atom.kind != MatrixAtom::Kind::WARP;
}

void for_each_pipeline(const Tiling &tiling, const PipelineChoices &choices, const DeviceFacts &facts,
                       const std::function<void(const TileConfig &)> &visit) {
    PipelineSearch{tiling, choices, facts, visit}.try_splits();
}

}  // namespace arm_like
