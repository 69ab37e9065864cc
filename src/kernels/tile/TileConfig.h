#pragma once

#include <functional>

#include "arm_like/core/CL/CLBuildOptions.h"
#include "src/core/Geometry.h"
#include "src/device/DeviceModel.h"
#include "src/kernels/Traits.h"
#include "src/kernels/tile/Teams.h"

namespace arm_like {

/// What the driver keeps of a core's local memory for each work-group.
inline constexpr int64_t reserved_local_bytes = 1024;
/// The size of a TensorMap of cl/ptx/tensor_map.h.
inline constexpr int64_t tensor_map_bytes = 256;

/// How a step's weights lie in local memory; see cl/tile/stage.h.
enum class WeightLayout { AS_ATOM, BY_FILTER, BY_TERM };

/// A product as a client has cut it into tiles and steps.
struct Tiling {
    Teams teams;
    int64_t tiles;         ///< Along the slots
    int64_t filter_tiles;  ///< Along the filters of one group
    int64_t groups = 1;
    int64_t depth;  ///< The terms of the reduction, for each tap

    /// @name One step
    /// @{
    int operand_bytes;
    bool flips_inputs = false;  ///< Whether they are unsigned bytes, and the atom takes only signed ones
    int vectors, row_vectors;
    int64_t reach;  ///< The positions of inputs that are read
    WeightLayout weight_layout = WeightLayout::AS_ATOM;
    Xyz taps{1, 1, 1};
    bool column_blocks = false;
    int64_t octet_step = 8;
    int64_t march_length = 1;
    /// @}

    /// @name Loading it
    /// @{
    bool async;          ///< Whether copies go straight to local memory
    int64_t loads;       ///< The items of work that the loaders share out, such as vectors
    int load_registers;  ///< What a loader keeps for each of its items
    /// @}

    /// @name Its results
    /// @{
    int dst_bytes;
    int run;             ///< The neighbouring filters that a work-item holds
    int staged_run = 0;  ///< The elements of one store, if results pass through local memory; see cl/tile/crew.h
    bool lines_of_slots = false;
    /// @}
};

/// How steps get to the teams, and who shares a reduction.
struct Pipeline {
    int stages = 2;
    int splits = 1;
    int loaders = 0;           ///< Work-items that only load; zero in lockstep
    bool tensor_maps = false;  ///< Whether the copy engine loads the inputs
    bool resident = false;     ///< Whether the weights stay from job to job
};

/// One configuration of the tile core on one device, with all the sizes that follow. Kernels are given these, and work
/// out none for themselves.
struct TileConfig {
    TileConfig(const Tiling &given_tiling, const Pipeline &given_pipeline, const DeviceFacts &given_facts);

    /// Whether a core can hold a work-group.
    bool fits() const { return groups_per_core > 0; }
    /// The most registers that a work-item may use. A ring's work-groups share out the jobs between them, so all must
    /// fit on the device at once.
    int64_t register_limit() const;
    /// "wgmma 128x64x32", and what follows the client's own words in the name of a candidate.
    std::string shape_name() const;
    std::string teams_name() const;
    std::string ending_name() const;
    Traits traits() const;
    /// The parameters of cl/tile/.
    void define(CLBuildOptions &options) const;

    const Tiling tiling;
    const Pipeline pipeline;
    const DeviceFacts &facts;
    const DeviceModel device;

    const int64_t steps, job_steps;  ///< Of the whole reduction, and of one split
    const int64_t columns, jobs;     ///< The jobs of one tile, and of all
    const int threads, loading_threads;
    const int64_t thread_loads;  ///< Those of Tiling::loads that one loader takes

    const int row_step, panels;
    const int64_t pitch, input_vectors, weight_vectors;  ///< Of one stage
    const int crews, crew_slots, crew_filters;
    const bool defers_stores;  ///< See cl/tile/backlog.h
    const int64_t local_bytes;
    const int64_t registers;  ///< An estimate, for one work-item

    const int groups_per_core;  ///< How many fit at once
    const int64_t share;        ///< The tiles that one work-group of a march completes
    const int64_t work_groups;  ///< Those of a launch
    const int work_group_size;  ///< A twin of the ring has no loaders
    const bool second_launch;   ///< Whether finish_splits adds up the splits

private:
    int64_t count_local_bytes() const;
    int64_t estimate_registers() const;
    int count_groups_per_core() const;
    int64_t count_work_groups() const;
};

/// What a client's loaders can do.
struct PipelineChoices {
    bool splits = true;
    bool tensor_maps = false;
    bool resident = false;
    bool two_warpgroups = false;  ///< Whether its loads are so narrow that 128 loaders may be too few
};

/// Whether an atom can take its steps from a ring.
bool has_ring(const MatrixAtom &atom, const DeviceFacts &facts);

/// Visits the configurations of a tiling that fit and are worth trying.
void for_each_pipeline(const Tiling &tiling, const PipelineChoices &choices, const DeviceFacts &facts,
                       const std::function<void(const TileConfig &)> &visit);

}  // namespace arm_like
