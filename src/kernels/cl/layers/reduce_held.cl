// A normalisation of lines that are too long for one work-group, in one launch that reads each element once. Each
// work-group holds a *piece* in its registers until the totals are known.
//
// The lines form *bands* of BAND_LINES, which lie apart in memory, such as the images of a batch. The last work-group
// to have read its piece of a band merges the totals, and signals to the others.
//
// Nothing promises that a band's work-groups run at the same time. So one that has waited too long signals that it has
// LEFT, which makes room for another, and the last one reads that piece again and writes its results.
#include "layers/lines.h"
#include "ptx/signals.h"

#pragma parameter int BAND_LINES
#pragma parameter int MERGERS  // The work-items that merge the parts of one line

#define BANDS (LINES / BAND_LINES)
#define BAND_PIECES CEIL_DIV(BAND_LINES / ACROSS * SPLITS, TEAMS)
// Polls before leaving: about 100 microseconds on a GPU.
#define PATIENCE 256

STATIC_ASSERT(BATCHES == 1, a_piece_fits_the_registers);

// A piece's signal. Whoever learns the other's puts NONE back.
enum { NONE, MERGED, LEFT };

INLINE Job job_of_piece(uint piece) {
    return job_in(piece % BAND_PIECES, piece / BAND_PIECES * BAND_LINES, BAND_LINES, SPLITS);
}

INLINE Total load_total(global const Total *from) {
    return as_uint4(load_from_other_group((global const float4 *)from));
}

// Leaves the total of each line and its siblings in place of their first part.
ALWAYS_INLINE void merge_lines(global Total *partials, index_t first, uint count, local FIELD *shared) {
    const uint member = item_in_group() % MERGERS;
    NO_UNROLL for (uint done = 0; done < count; done += GROUP / MERGERS * SIBLINGS) {
        const uint own = done + item_in_group() / MERGERS * SIBLINGS;
        Total totals[ACROSS];
        clear_totals(totals);
        _Pragma("unroll 8") for (uint part = own < count ? member : PARTS; part < PARTS; part += MERGERS) totals[0] =
            merge(totals[0], load_total(partials + part_of(first + own, part)));
        MEET(totals, 1, 1, MERGERS, shared)
        if (own < count && member == 0) partials[part_of(first + own, 0)] = totals[0];
    }
}

// Says whether the totals came in time.
INLINE bool wait_for_totals(global uint *signal) {
    uint seen = NONE;
    for (int polls = 0; seen == NONE && polls < PATIENCE; ++polls) seen = read_signal(signal);
    if (seen == NONE && swap_signal(signal, LEFT) == NONE) return false;
    *signal = NONE;
    return true;
}

LARGE_INLINE void write_piece(global uchar *dst, global const Total *partials, word (*in)[RUN][SOURCES], bool is_held,
                              uint piece FOR_EACH_SOURCE(SOURCE_POINTER)) {
    const Job job = job_of_piece(piece);
    Total totals[ACROSS];
    UNROLL for (int i = 0; i < ACROSS; ++i)
        totals[i] = load_total(partials + part_of(job.line + i, 0));
    if (job.exists) write_elements(dst, totals, in, is_held, job FOR_EACH_SOURCE(SOURCE_ARGUMENT));
}

// `signals` has one for each piece, then a counter for each band.
kernel WORK_GROUP(GROUP) void reduce_held(TENSOR(uchar, dst) FOR_EACH_SOURCE(SOURCE_PARAMETER),
                                          TENSOR(uchar, workspace), TENSOR(uint, signals)) {
    FOR_EACH_SOURCE(OPEN_SOURCE)
    dst += dst_offset * DST.bytes;
    signals += signals_offset;
    global Total *partials = (global Total *)(workspace + workspace_offset);
    local FIELD shared[SHARED_FIELDS];
    local uchar is_last[1], has_left[BAND_PIECES];
    const uint item = item_in_group(), piece = get_group_id(0), band = piece / BAND_PIECES, first = band * BAND_PIECES;

    word in[BATCH][RUN][SOURCES];
    Total totals[ACROSS];
    clear_runs(in);
    clear_totals(totals);
    read_totals(totals, in, job_of_piece(piece) FOR_EACH_SOURCE(SOURCE_ARGUMENT));
    MEET(totals, ACROSS, MEMBER_STRIDE, TEAM, shared)
    save_totals(partials, totals, job_of_piece(piece));
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (item == 0) *is_last = arrive_last(signals + BANDS * BAND_PIECES + band, BAND_PIECES);
    barrier(CLK_LOCAL_MEM_FENCE);

    // No barrier stands under a condition, which PoCL gets wrong.
    const uint others = *is_last ? BAND_PIECES : 0;
    merge_lines(partials, band * BAND_LINES, others ? BAND_LINES : 0, shared);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint i = item; i < others; i += GROUP) {
        has_left[i] = first + i != piece && swap_signal(signals + first + i, MERGED) == LEFT;
        if (has_left[i]) signals[first + i] = NONE;
    }
    if (item == 0 && !others) has_left[piece - first] = !wait_for_totals(signals + piece);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    if (!has_left[piece - first]) write_piece(dst, partials, in, true, piece FOR_EACH_SOURCE(SOURCE_ARGUMENT));
    NO_UNROLL for (uint i = 0; i < others; ++i)
        if (has_left[i]) write_piece(dst, partials, in, false, first + i FOR_EACH_SOURCE(SOURCE_ARGUMENT));
}
