// Shares out LINES of LENGTH elements among teams. Each takes one PIECE of one line.
#pragma once

#include "layers/team.h"

#pragma parameter int LINES, LENGTH, PIECE
#pragma parameter bool SIDE_BY_SIDE  // Whether neighbouring teams take neighbouring lines, not pieces

#define PIECES CEIL_DIV(LENGTH, (index_t)PIECE)

// Returns false for a team beyond the last piece. That repeats the first, so that it takes part in the exchanges, but
// it must write nothing.
INLINE bool claim_piece(index_t *line, index_t *piece) {
    const index_t team = get_group_id(0) * (GROUP / TEAM) + item_in_group() / TEAM;
    const bool has_piece = team < LINES * PIECES;
    const index_t job = has_piece ? team : 0;
    *line = SIDE_BY_SIDE ? job % LINES : job / PIECES;
    *piece = SIDE_BY_SIDE ? job / LINES : job % PIECES;
    return has_piece;
}
