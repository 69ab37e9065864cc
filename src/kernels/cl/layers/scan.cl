// Running sums or products along LINES of LENGTH elements. A TEAM of work-items walks one PIECE of a line. Each takes
// BATCH runs at a time, and learns from the others what comes before each. If a line has several pieces, a first launch
// leaves each one's total in `partials`, and the second starts from those of the pieces before.
#include "layers/combine.h"
#include "layers/pieces.h"
#include "layers/view.h"

#pragma parameter token DST, SRC        // The views that lead to a line
#pragma parameter token DECODE, ENCODE  // For both
#pragma parameter int DST_STEP, SRC_STEP, BATCH
#pragma parameter int RUN         // The elements of one access
#pragma parameter bool EXCLUSIVE  // Whether a result leaves out its own element
#pragma parameter bool WRITES     // False in the first of two launches

// Turns BATCH totals of each member into those of the team, and gives those of the members before in `earlier`.
ALWAYS_INLINE void share_totals(Number *totals, Number *earlier, local FIELD *shared) {
    UNROLL for (int step = 0; step < BATCH; ++step)
        earlier[step] = neutral();
    UNROLL for (uint distance = 1; distance < TEAM; distance *= 2) {
        FIELD others[BATCH];
        UNROLL for (int step = 0; step < BATCH; ++step)
            others[step] = field_of(totals[step]);
        exchange(others, BATCH, distance, shared);
        UNROLL for (int step = 0; step < BATCH; ++step) {
            if (item_in_group() & distance) earlier[step] = combine(number_in(others[step]), earlier[step]);
            totals[step] = combine(totals[step], number_in(others[step]));
        }
    }
}

kernel WORK_GROUP(GROUP) void scan(TENSOR(uchar, dst), TENSOR(const uchar, src), TENSOR(uchar, workspace)) {
    local FIELD shared[TEAM > 1 ? BATCH * GROUP : 1];
    index_t line, piece;
    const bool has_piece = claim_piece(&line, &piece);
    if (TEAM == 1 && !has_piece) return;
    const index_t member = item_in_group() % TEAM;
    dst += (dst_offset + offset_of(DST, line)) * DST.bytes;
    src += (src_offset + offset_of(SRC, line)) * SRC.bytes;
    global Number *partials = (global Number *)(workspace + workspace_offset);

    Number so_far = neutral(), totals[BATCH], earlier[BATCH];
    if (WRITES && PIECES > 1) {
        UNROLL for (int step = 0; step < BATCH; ++step)
            totals[step] = neutral();
        for (index_t other = member; other < piece; other += TEAM)
            totals[0] = combine(totals[0], partials[other * LINES + line]);
        share_totals(totals, earlier, shared);
        so_far = totals[0];
    }
    NO_UNROLL for (index_t done = 0; done < PIECE; done += BATCH * TEAM * RUN) {
        const index_t first = piece * PIECE + done + member * RUN;
        word bits[BATCH][16];
        UNROLL for (int step = 0; step < BATCH; ++step) {
            // Past the end any element will do: only results that are not stored depend on it.
            const index_t place = first + step * TEAM * RUN;
            load_bits(bits[step], src, (offset_t)(place < LENGTH ? place : 0) * SRC_STEP, SRC.bytes, RUN);
            totals[step] = neutral();
            UNROLL for (int i = 0; i < RUN; ++i)
                totals[step] = combine(totals[step], DECODE(bits[step][i]));
        }
        share_totals(totals, earlier, shared);
        UNROLL for (int step = 0; step < BATCH; ++step) {
            const index_t place = first + step * TEAM * RUN;
            Number total = combine(so_far, earlier[step]);
            UNROLL for (int i = 0; i < RUN; ++i) {
                const Number next = combine(total, DECODE(bits[step][i])), result = EXCLUSIVE ? total : next;
                bits[step][i] = ENCODE(result, DST.bytes);
                total = next;
            }
            if (WRITES && has_piece && place < LENGTH)
                store_bits(dst, (offset_t)place * DST_STEP, bits[step], DST.bytes, RUN);
            so_far = combine(so_far, totals[step]);
        }
    }
    if (!WRITES && has_piece && member == 0) partials[piece * LINES + line] = so_far;
}
