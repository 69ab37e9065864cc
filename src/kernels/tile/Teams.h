#pragma once

#include <set>
#include <vector>

#include "src/device/MatrixAtom.h"

namespace arm_like {

/// How a tile's slots and filters are shared among teams; see cl/tile/stage.h.
struct Teams {
    const MatrixAtom *atom;
    bool filters_first = false;  ///< See cl/tile/atoms/nvidia.h
    int block, blocks, team_filters;
    int slot_teams, filter_teams;
    int march_taps = 1;  ///< The planes of outputs whose sums a team holds at once; see cl/conv/halo.h
    int slices = 1;      ///< The sets of teams that share each step

    int count() const { return slot_teams * filter_teams; }
    int multipliers() const { return count() * atom->lanes; }
    int workers() const { return slices * multipliers(); }
    int slots() const { return slot_teams * blocks * block; }
    int filters() const { return filter_teams * team_filters; }
    /// The accumulators of one work-item.
    int sums() const { return blocks * block * march_taps * team_filters / atom->lanes; }
    /// The columns of one wgmma instruction.
    int width() const { return filters_first ? block : march_taps * team_filters; }
    /// The neighbouring filters that a work-item holds, if one store can move `dst_run`.
    int run(int64_t dst_run) const;
};

/// The shapes that are worth trying for a product with so many filters.
std::vector<Teams> team_shapes(const MatrixAtom &atom, int64_t filters);
/// Those of warpgroups that hold the sums of `taps` tiles.
std::vector<Teams> marching_shapes(const MatrixAtom &atom, int64_t filters, int taps);

}  // namespace arm_like
