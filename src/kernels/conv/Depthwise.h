#pragma once

#include "src/kernels/conv/Products.h"

namespace arm_like {

/// A work-item's outputs in depthwise_box.h, and what follows from them.
struct DepthwiseTile {
    int x, y, run;
    int64_t vector_alignment;  ///< See ChannelRun
    bool streams;              ///< Whether inputs are used as soon as they are loaded
    int64_t weights;           ///< See row_weights

    /// The inputs along an axis that some output uses.
    int64_t inputs(const Geometry &window, int axis) const {
        const int64_t outputs = axis == 0 ? x : y;
        return std::min(outputs * window.kernel[axis], window.extent(axis, outputs));
    }
    /// The fewest registers that it runs in: its sums, and the inputs under one tap or the weights that a later output
    /// row needs again.
    int64_t least_registers(const Geometry &window) const {
        const int64_t kept_rows = y == 1 ? 0 : std::min<int64_t>(y, window.kernel[1]);
        return run * (x * y + std::max<int64_t>(x, kept_rows * weights) + 1) + 12;
    }
    /// Its registers if it streams: its sums, one row of weights and one input.
    int64_t streaming_registers(const Geometry &window) const {
        return run * (x + weights + 1) + window.kernel[0] + 16;
    }
    /// Weights stay in registers from the first output row that uses them to the last.
    int64_t registers(const Geometry &window) const {
        const int64_t live_rows = std::min<int64_t>(y, window.kernel[1]);
        return run * (x * y + inputs(window, 0) + live_rows * weights) + 20;
    }
};

/// Throws unless the kernels built on depthwise.h apply.
void require_depthwise(const ConvProblem &p);

/// The weights of one row of the kernel for one channel, and so the products of one output; see depthwise.h.
int64_t row_weights(const ConvProblem &p);
/// The same for all the rows.
inline int64_t channel_weights(const ConvProblem &p) { return p.taps() / p.geometry.kernel[0] * row_weights(p); }
/// What one output takes, with its epilogue.
double output_instructions(const ConvRequest &request);

/// The channels that one load of a tile takes.
int64_t depthwise_input_run(const ConvProblem &p, const DepthwiseTile &tile);
/// What a work-item does to make the sums of a tile and, if it `stores` them, to find its place and do so.
ItemWork depthwise_work(const ConvRequest &request, const DepthwiseTile &tile, bool stores);
/// The parameters of depthwise_box.h, but for the box itself.
void define_depthwise_box(CLBuildOptions &options, const ConvProblem &p, const DepthwiseTile &tile);

/// What the plans of both depthwise kernels share, for work-items of `box` outputs and `run` channels.
ConvPlan depthwise_plan(const ConvProblem &p, std::string file, const Xyz &box, int64_t run, bool flips);

}  // namespace arm_like
