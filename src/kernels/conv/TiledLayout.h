#pragma once

#include "src/kernels/conv/ConvPlan.h"

namespace arm_like {

enum class MainLoop { FMA, MMA, WGMMA };

/// How a tile's slots and filters are shared among teams; see stage.h.
struct Teams {
    MainLoop loop;
    bool filters_first = false;
    int block, blocks, team_filters;
    int pixel_teams, filter_teams;

    int team_size() const { return loop == MainLoop::WGMMA ? 128 : 32; }
    int count() const { return pixel_teams * filter_teams; }
    int multipliers() const { return count() * team_size(); }
    int slots() const { return pixel_teams * blocks * block; }
    int filters() const { return filter_teams * team_filters; }
    /// Those of one work-item.
    int sums() const { return blocks * block * team_filters / team_size(); }
};

/// A tile's outputs and the inputs that they need; see halo.h.
struct Halo {
    /// A run of `slots` pixels, with every axis folded.
    Halo(const ConvRequest &request, int slots);
    /// A box of outputs, which `slots` cover in column blocks or straight through.
    Halo(const ConvProblem &problem, const Xyz &folded_axes, const Axes &outputs, int slots, bool columns);

    /// The positions that a halo adds to a box along an axis.
    static int64_t margin(const Geometry &window, const Xyz &folded, int axis);

    Addressing addressing;
    Xyz folded{1, 1, 1};
    Axes box, size;
    bool column_blocks = false;
    int64_t taps = 1;  ///< Those that the halo serves
    int64_t depth;     ///< The terms of each
    int64_t phase_pitch = 0;
    int64_t positions;  ///< Those that are loaded
    int64_t reach;      ///< Those that are read, by dropped slots too
    int64_t tiles;
};

/// One configuration of tiled.cl, and all that follows from it.
struct TiledLayout {
    Teams teams;
    Halo halo;
    int cells;  ///< Those of one step
    int stages = 2;
    int splits = 1;
    int loaders = 0;           ///< Work-items that only load; zero in lockstep
    bool tensor_maps = false;  ///< Whether the copy engine loads the inputs
    bool resident = false;

    /// @name What the problem and the device fix
    /// @{
    int operand_bytes;
    int piece;
    bool async;
    bool channels_adjacent;
    int64_t filter_columns;  ///< Groups times filter tiles
    /// @}

    TiledLayout(const ConvRequest &request, const Teams &team_shape, const Halo &tile, int step_cells);

    int cell() const { return 16 / operand_bytes; }
    int threads() const { return teams.multipliers() + loaders; }
    int loading_threads() const { return loaders ? loaders : teams.multipliers(); }
    int64_t steps() const;
    int64_t job_steps() const;
    int64_t columns() const { return filter_columns * splits; }
    int64_t jobs() const { return halo.tiles * columns(); }

    int row_cells() const;
    int row_step() const;
    int panels() const { return cells / row_cells(); }
    int64_t pitch() const;
    /// The positions whose origins one work-item keeps.
    int64_t loader_positions() const;
    /// Whether a tensor map can describe the tile's rows and boxes.
    bool suits_tensor_maps(const ConvProblem &problem) const;
    int64_t weight_cells() const { return halo.taps * cells * teams.filters(); }
    int64_t local_bytes() const;
    /// An estimate of the registers that one work-item needs.
    int64_t registers() const;
    /// The neighbouring filters that a work-item holds.
    int run(int64_t dst_run) const;

    /// How many work-groups fit on one core at once; zero if not even one does.
    int groups_per_core(const DeviceFacts &facts) const;
    /// The work-groups of a launch.
    int64_t groups(const DeviceFacts &facts) const;

    std::string name() const;
    ConvPlan plan(const ConvProblem &problem, const DeviceFacts &facts, bool standalone) const;
};

/// Microseconds for one launch.
double predict_tiled(const ConvRequest &request, const TiledLayout &layout);

}  // namespace arm_like
