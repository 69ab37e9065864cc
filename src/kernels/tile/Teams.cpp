#include "src/kernels/tile/Teams.h"

#include <numeric>

#include "src/core/Arithmetic.h"

namespace arm_like {
namespace {

/// Widths that cut the filters into equal tiles with little waste.
std::set<int> wgmma_widths(int64_t filters) {
    std::set<int> widths;
    for (const int limit : {16, 32, 64, 96, 128, 192, 256})
        widths.insert(round_up(even_part(filters, limit), limit > 32 ? 16 : 8));
    return widths;
}

bool has_instruction(const Teams &teams) { return teams.width() <= 24 || teams.width() % teams.atom->width_step == 0; }

}  // namespace

int Teams::run(int64_t dst_run) const {
    if (atom->is_fma()) return std::min(4, team_filters / 4);
    return filters_first ? 2
                         : std::gcd(std::max<int>(2, dst_run), atom->lane_sums ? atom->lane_sums : team_filters / 4);
}

std::vector<Teams> team_shapes(const MatrixAtom &atom, int64_t filters) {
    std::vector<Teams> shapes;
    const auto add = [&](Teams teams, std::initializer_list<std::pair<int, int>> grids) {
        for (const auto &grid : grids) {
            std::tie(teams.slot_teams, teams.filter_teams) = grid;
            // A tile of which a smaller one holds all the filters is pure waste.
            const bool narrowest = teams.filter_teams == 1 && (teams.team_filters <= 16 || atom.is_asynchronous());
            if (has_instruction(teams) && teams.sums() <= 128 && teams.sums() % 4 == 0 &&
                (narrowest || teams.filters() / 2 < filters))
                shapes.push_back(teams);
        }
    };
    const std::initializer_list<std::pair<int, int>> warps{{1, 1}, {2, 1}, {1, 2}, {4, 1}, {2, 2},
                                                           {1, 4}, {8, 1}, {4, 2}, {2, 4}};
    if (atom.is_fma()) {
        for (const int width : {filters <= 8 ? 8 : 16, 32, 64})
            for (const int block : {16, 32, 56, 64, 112, 128}) add({&atom, false, block, 1, width}, warps);
    } else if (!atom.is_asynchronous()) {
        for (const int width : {16, 32, 64})
            for (const int blocks : {1, 2, 4}) add({&atom, false, atom.block, blocks, width}, warps);
    } else {
        for (const int width : wgmma_widths(filters))
            for (const int blocks : {1, 2, 4})
                add({&atom, false, atom.block, blocks, width}, {{1, 1}, {2, 1}, {3, 1}, {1, 2}});
        if (filters <= 32) return shapes;
        for (int block = 96; block <= 256; block += 8) add({&atom, true, block, 1, 64}, {{1, 1}, {2, 1}, {1, 2}});
        for (const int block : {112, 128}) add({&atom, true, block, 2, 64}, {{1, 1}, {2, 1}, {1, 2}});
    }
    return shapes;
}

std::vector<Teams> marching_shapes(const MatrixAtom &atom, int64_t filters, int taps) {
    std::vector<Teams> shapes;
    for (const int width : wgmma_widths(filters))
        for (const int blocks : {1, 2, 4})
            for (const int count : {1, 2, 3, 4}) {
                const Teams teams{&atom, false, atom.block, blocks, width, count, 1, taps};
                if (has_instruction(teams) && teams.sums() <= 128 && width <= 64) shapes.push_back(teams);
            }
    return shapes;
}

}  // namespace arm_like
