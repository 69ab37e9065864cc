#pragma once

#include "src/kernels/conv/ConvPlan.h"

namespace arm_like {

/// A tile's outputs and the inputs that they need; see halo.h.
struct Halo {
    /// A run of `slots` pixels, with every axis folded.
    Halo(const ConvRequest &request, int slots);
    /// A box of outputs, which `slots` cover in column blocks or straight through. Rows of positions are padded to a
    /// multiple of `row_alignment`.
    Halo(const ConvProblem &problem, const Xyz &folded_axes, const Axes &outputs, int slots, bool columns,
         int row_alignment = 1);

    /// The positions that a halo adds to a box along an axis.
    static int64_t margin(const Geometry &window, const Xyz &folded, int axis);

    /// Turns a box of one plane of `problem` into one that marches along `axis`.
    void march_through(const ConvProblem &problem, int axis);

    int64_t taps() const { return product(kernel); }
    /// The rows of inputs that are loaded.
    int64_t rows() const;

    Addressing addressing;
    Xyz folded{1, 1, 1};
    Axes box, size;  ///< Of the outputs, and of one phase of the inputs
    bool column_blocks = false;
    Xyz kernel{1, 1, 1};            ///< The taps that the halo serves
    int64_t depth;                  ///< The terms of each
    Xyz phases{1, 1, 1}, shifts{};  ///< PHASES and SHIFT in halo.h
    int64_t phase_pitch = 0;
    int64_t positions;  ///< Those that are loaded
    int64_t reach;      ///< The positions that are read, by dropped slots too
    int64_t row_span;   ///< The inputs from a row's first to its last
    int64_t row_pad = 0;
    int64_t tiles;

    Xyz march{1, 1, 1};                          ///< The taps that join the filters
    int64_t march_length = 1, march_planes = 1;  ///< The tiles of one march, and those that are not padding
};

}  // namespace arm_like
