#pragma once

#include "src/device/TileRates.h"
#include "src/kernels/tile/TileConfig.h"

namespace arm_like {

/// What a client's loaders and stores do.
struct TileTraffic {
    /// @name For each step
    /// @{
    double input_bytes = 0;    ///< What the inputs take of the shared cache
    double access_cycles = 0;  ///< What their accesses take of the core's own
    double drag = 0;           ///< Cycles that nothing hides
    double latency = 0;        ///< Cycles of loads that wait for others, which other work-groups can hide
    double instructions = 0;   ///< Of one loading work-item, for the inputs
    /// @}

    double reused_rows = 1;  ///< The taps for which the fma atom reads a row of inputs only once
    double real_share = 1;   ///< Of the tiles of a march, those that are not blank

    int64_t dst_run = 1;  ///< The neighbouring filters that one store can move
    double stretch = 1;   ///< Of staged results, how many are neighbours in the output
    bool has_residual = false;
    bool has_borders = false;  ///< Whether slots start from different biases

    double bytes = 0;  ///< What the launch reads and writes of global memory
    double waste = 0;  ///< What that loses to short rows, as a share of its time
};

/// Microseconds for one launch of the tile core.
double predict_tiles(const TileConfig &config, const TileTraffic &traffic, const TileRates &rates);

}  // namespace arm_like
