// Running sums or products along LINES of LENGTH elements. A TEAM of work-items walks one CHUNK of a line. Each takes
// BATCH runs at a time, and learns from the others what comes before each. If a line has several chunks, a first launch
// leaves each one's total in `partials`, and the second starts from those of the chunks before.
#include "layers/combine.h"
#include "layers/team.h"
#include "layers/view.h"

#pragma parameter token DST, SRC        // The views that lead to a line
#pragma parameter token DECODE, ENCODE  // For both
#pragma parameter int DST_STEP, SRC_STEP, LINES, LENGTH, CHUNK, BATCH
#pragma parameter int RUN            // The elements of one access
#pragma parameter bool SIDE_BY_SIDE  // Whether neighbouring teams take neighbouring lines, not chunks
#pragma parameter bool EXCLUSIVE     // Whether a result leaves out its own element
#pragma parameter bool WRITES        // False in the first of two launches

#define CHUNKS CEIL_DIV(LENGTH, (index_t)CHUNK)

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
    const index_t team = get_group_id(0) * (GROUP / TEAM) + item_in_group() / TEAM, member = item_in_group() % TEAM;
    // A team without a chunk repeats the first, so that it takes part in the exchanges, but writes nothing.
    const bool has_chunk = team < LINES * CHUNKS;
    if (TEAM == 1 && !has_chunk) return;
    const index_t job = has_chunk ? team : 0;
    const index_t line = SIDE_BY_SIDE ? job % LINES : job / CHUNKS, chunk = SIDE_BY_SIDE ? job / LINES : job % CHUNKS;
    dst += (dst_offset + offset_of(DST, line)) * DST.bytes;
    src += (src_offset + offset_of(SRC, line)) * SRC.bytes;
    global Number *partials = (global Number *)(workspace + workspace_offset);

    Number so_far = neutral(), totals[BATCH], earlier[BATCH];
    if (WRITES && CHUNKS > 1) {
        UNROLL for (int step = 0; step < BATCH; ++step)
            totals[step] = neutral();
        for (index_t other = member; other < chunk; other += TEAM)
            totals[0] = combine(totals[0], partials[other * LINES + line]);
        share_totals(totals, earlier, shared);
        so_far = totals[0];
    }
    NO_UNROLL for (index_t done = 0; done < CHUNK; done += BATCH * TEAM * RUN) {
        const index_t first = chunk * CHUNK + done + member * RUN;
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
            if (WRITES && has_chunk && place < LENGTH)
                store_bits(dst, (offset_t)place * DST_STEP, bits[step], DST.bytes, RUN);
            so_far = combine(so_far, totals[step]);
        }
    }
    if (!WRITES && has_chunk && member == 0) partials[chunk * LINES + line] = so_far;
}
