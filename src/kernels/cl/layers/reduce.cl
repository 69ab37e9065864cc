// A reduction, with an expression before and after it. lines.h says how a team shares a line.
//
// The results are one for each line, or one for each element. For those, a line that fits its team's registers is read
// only once. A few long lines are cut into SPLITS, each with a team of its own, and take two launches: the first
// leaves each split's Total in `partials`, and the second merges those and writes the results.
#include "layers/lines.h"

#pragma parameter bool EACH_ELEMENT   // Whether each element has a result
#pragma parameter bool READS, WRITES  // Which halves of the work this launch does
#pragma varying int LENGTH, LINES, BATCHES

#if PARTS > 1
#define PARTIALS , TENSOR(uchar, workspace)
#else
#define PARTIALS
#endif

kernel WORK_GROUP(GROUP) void reduce(TENSOR(uchar, dst) FOR_EACH_SOURCE(SOURCE_PARAMETER) PARTIALS) {
    FOR_EACH_SOURCE(OPEN_SOURCE)
    dst += dst_offset * DST.bytes;
    const Job job = job_in(get_group_id(0), 0, LINES, READS || EACH_ELEMENT ? SPLITS : 1);
    if (TEAM == 1 && !job.exists) return;
#if PARTS > 1
    global Total *partials = (global Total *)(workspace + workspace_offset);
#endif

    word in[BATCH][RUN][SOURCES];
    Total totals[ACROSS];
    clear_runs(in);
    clear_totals(totals);
#if READS
    read_totals(totals, in, job FOR_EACH_SOURCE(SOURCE_ARGUMENT));
#else
    _Pragma("unroll 4") for (index_t part = job.member; part < PARTS; part += TEAM) {
        UNROLL for (int i = 0; i < ACROSS; ++i)
            totals[i] = merge(totals[i], partials[part_of(job.line + i, part)]);
    }
#endif
#if TEAM > 1
    local FIELD shared[SHARED_FIELDS];
    MEET(totals, ACROSS, MEMBER_STRIDE, TEAM, shared)
#endif
    if (!job.exists) return;

#if !WRITES
    save_totals(partials, totals, job);
#elif EACH_ELEMENT
    write_elements(dst, totals, in, READS && BATCHES == 1, job FOR_EACH_SOURCE(SOURCE_ARGUMENT));
#else
    if (job.member != 0) return;
    read_run(in[0], READ_AFTER, job.line, 0, ACROSS FOR_EACH_SOURCE(SOURCE_ARGUMENT));
    write_run(dst, in[0], totals, job.line, 0, ACROSS);
#endif
}
