#pragma once

#include "src/kernels/conv/Halo.h"
#include "src/kernels/tile/TileCost.h"

namespace arm_like {

/// How tiled.cl cuts up a convolution, and loads it. With a Pipeline, it is one configuration.
struct TiledLayout {
    Teams teams;
    Halo halo;
    int vectors;         ///< Those of one step
    int pixel_run = 1;   ///< The pixels of one load, if the loader transposes; see loader_planar.h
    int staged_run = 0;  ///< As in Tiling

    /// @name What the problem and the device fix
    /// @{
    int operand_bytes;
    int weight_parts;
    bool flips_inputs;
    int piece;               ///< The terms of one load; see loader.h
    bool copies_async;       ///< Whether pieces can go straight to local memory
    bool channels_adjacent;  ///< Whether a pixel's terms lie side by side, and fill a vector
    int span;                ///< See loader_spans.h; zero for the other loaders
    int64_t merged, groups, filters;
    int dst_bytes;
    int64_t dst_run;
    bool dst_planar;  ///< Whether dst has its channels first
    /// @}

    TiledLayout(const ConvRequest &request, const Teams &team_shape, const Halo &tile, int step_vectors);

    bool async() const { return copies_async && pixel_run == 1; }
    /// The terms of one vector.
    int vector() const { return 16 / operand_bytes; }
    int row_vectors() const;
    /// The patches of one vector; see loader_planar.h.
    int64_t patches() const;
    /// Whether a tensor map can describe the tile's rows and boxes.
    bool suits_tensor_maps(const ConvProblem &problem) const;
    /// The longest pixel_run that the input's rows and the tile allow.
    int longest_pixel_run(const ConvProblem &problem) const;
    /// The longest staged_run that the output and the tile allow.
    int longest_staged_run(const ConvProblem &problem) const;

    Tiling tiling() const;
    std::string name(const TileConfig &config) const;
    Traits traits(const TileConfig &config) const;
    ConvPlan plan(const ConvProblem &problem, const TileConfig &config, bool standalone) const;
};

/// Microseconds for one launch.
double predict_tiled(const ConvRequest &request, const TiledLayout &layout, const TileConfig &config,
                     const TileRates &rates = fitted_rates);

/// Is given a configuration, with the request that has its groups merged.
using TiledVisitor = std::function<void(const ConvRequest &, const TiledLayout &, const TileConfig &)>;

/// Visits every configuration that tiled_options could offer, whatever the rates.
void for_each_tiled_config(const ConvRequest &request, const TiledVisitor &visit);

}  // namespace arm_like
