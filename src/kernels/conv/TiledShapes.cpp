#include "src/kernels/conv/TiledShapes.h"

#include "src/core/Arithmetic.h"

namespace arm_like {
namespace {

/// Boxes that are whole numbers of column blocks.
void add_column_boxes(const ConvProblem &p, const Teams &teams, const Xyz &folded, std::vector<Halo> &halos) {
    const Axes &size = p.dst.size;
    const int64_t blocks = teams.blocks * teams.slot_teams, rows = teams.block / 8;
    for (int64_t x = 1; x <= blocks && (x - 1) * 8 < size.space[0]; ++x)
        for (int64_t y = 1; x * y <= blocks && (y - 1) * rows < size.space[1]; ++y)
            for (int64_t z = 1; x * y * z <= blocks && z <= size.space[2]; ++z)
                if (const int64_t n = blocks / (x * y * z); x * y * z * n == blocks && n <= size.batch)
                    halos.emplace_back(p, folded, Axes{{8 * x, rows * y, z}, 1, n}, teams.slots(), true);
}

/// Boxes that slots run straight through: for a few widths, as many rows, planes and images as fit.
void add_straight_boxes(const ConvProblem &p, const Teams &teams, const Xyz &folded, int alignment,
                        std::vector<Halo> &halos) {
    const Axes &size = p.dst.size;
    int64_t tried = 0;
    for (int64_t most = teams.slots(); most >= 8; most = most * 2 / 3) {
        Axes box{{round_up(even_part(size.space[0], most), alignment), 1, 1}};
        if (std::exchange(tried, box.space[0]) == box.space[0]) continue;
        int64_t spare = teams.slots() - box.space[0], pitch = 1;
        for (int axis = 1; axis <= 3; ++axis) {
            pitch = round_up(pitch * (box.space[axis - 1] + Halo::margin(p.geometry, folded, axis - 1)), alignment);
            int64_t &count = axis < 3 ? box.space[axis] : box.batch;
            count = even_part(axis < 3 ? size.space[axis] : size.batch, spare / pitch + 1);
            spare -= (count - 1) * pitch;
        }
        halos.emplace_back(p, folded, box, teams.slots(), false, alignment);
    }
}

}  // namespace

std::set<Xyz> fold_choices(const ConvProblem &p, bool copy_engine) {
    std::vector<Xyz> wishes{{0, 0, 0}, {0, 0, 1}, {0, 1, 1}, {1, 1, 1}};
    if (p.channels() < 16) wishes.insert(wishes.end(), {{1, 0, 0}, {1, 1, 0}});
    std::set<Xyz> choices;
    for (Xyz folded : wishes) {
        int64_t taps = 1, span = 1;
        for (int axis = 0; axis < 3; ++axis) {
            folded[axis] = folded[axis] && p.geometry.kernel[axis] > 1;
            taps *= folded[axis] ? 1 : p.geometry.kernel[axis];
            span *= folded[axis] ? 1 : std::min<int64_t>(p.geometry.extent(axis), 1 << 16);
        }
        // With no tap left to it, a box is of use only to the copy engine, which takes a pointwise input as a run.
        if (taps > 1 ? span < 1 << 16 : copy_engine && p.src_pixel_step() == 0) choices.insert(folded);
    }
    return choices;
}

std::vector<Halo> best_boxes(const ConvProblem &p, const Teams &teams, const std::set<Xyz> &folds, bool columns) {
    std::vector<Halo> best, boxes;
    const auto keep = [&](size_t count) {
        std::ranges::stable_sort(boxes, {},
                                 [&](const Halo &h) { return h.tiles * (4.0 * teams.slots() + h.positions); });
        best.insert(best.end(), boxes.begin(), boxes.begin() + std::min(count, boxes.size()));
        boxes.clear();
    };
    for (const Xyz &folded : folds) {
        if (columns) add_column_boxes(p, teams, folded, boxes);
        add_straight_boxes(p, teams, folded, 1, boxes);
        keep(2);
        for (int alignment = p.dst.row_run(); alignment > 1 && !teams.atom->is_fma(); alignment /= 2) {
            add_straight_boxes(p, teams, folded, alignment, boxes);
            keep(1);
        }
    }
    return best;
}

}  // namespace arm_like
