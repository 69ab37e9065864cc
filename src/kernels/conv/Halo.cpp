#include "src/kernels/conv/Halo.h"

#include <numeric>

#include "src/core/Arithmetic.h"

namespace arm_like {
namespace {

/// Taps `period` apart fall on the same phase, `shift` positions apart.
struct Phasing {
    int64_t phases = 1, shift = 0;

    Phasing(const Geometry &window, const Xyz &folded, int axis) {
        if (folded[axis]) return;
        const int64_t common = std::gcd(window.stride[axis], window.dilation[axis]);
        const int64_t period = window.stride[axis] / common;
        phases = std::min(window.kernel[axis], period);
        shift = window.dilation[axis] / common;
    }
};

}  // namespace

Halo::Halo(const ConvRequest &request, int slots)
    : addressing(request.addressing == Addressing::HALO ? Addressing::GATHER : request.addressing),
      depth(request.problem.depth()),
      positions(slots),
      reach(slots),
      row_span(slots),
      tiles(ceil_div(request.pixels, slots)) {}

Halo::Halo(const ConvProblem &problem, const Xyz &folded_axes, const Axes &outputs, int slots, bool columns,
           int row_alignment)
    : addressing(Addressing::HALO),
      folded(folded_axes),
      box(outputs),
      size(outputs),
      column_blocks(columns),
      positions(outputs.batch),
      tiles(boxes_over(problem.dst.size, outputs)) {
    const Geometry &window = problem.geometry;
    int64_t last_output = box.batch - 1;
    for (int axis = 2; axis >= 0; --axis) {
        size.space[axis] = round_up(size.space[axis] + margin(window, folded, axis), axis == 0 ? row_alignment : 1);
        positions *= size.space[axis];
        const Phasing phasing(window, folded, axis);
        phases[axis] = phasing.phases;
        shifts[axis] = phasing.shift;
        kernel[axis] = folded[axis] ? 1 : window.kernel[axis];
        last_output = last_output * size.space[axis] + box.space[axis] - 1;
    }
    row_span = (size.space[0] - 1) * window.stride[0] + phases[0];
    row_pad = window.pad_begin[0];
    phase_pitch = round_up(positions, 8);
    positions += (product(phases) - 1) * phase_pitch;
    depth = problem.depth() / taps();
    reach = positions + (column_blocks ? 0 : slots - 1 - last_output);
}

int64_t Halo::margin(const Geometry &window, const Xyz &folded, int axis) {
    const Phasing phasing(window, folded, axis);
    return (window.kernel[axis] - 1) / phasing.phases * phasing.shift;
}

void Halo::march_through(const ConvProblem &problem, int axis) {
    march[axis] = problem.geometry.kernel[axis];
    march_length = problem.dst.size.space[axis] + march[axis] - 1;
    march_planes = std::min(march_length, problem.src.size.space[axis]);
    tiles *= march_length;
}

int64_t Halo::rows() const {
    return addressing == Addressing::HALO ? size.space[1] * size.space[2] * size.batch * phases[1] * phases[2] : 1;
}

}  // namespace arm_like
