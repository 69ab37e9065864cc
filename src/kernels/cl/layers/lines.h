// A team's two passes over its part of a line: one finds the totals, and one writes a result for each element.
//
// The reduced axes form *lines* of LENGTH elements, and the others number the LINES. So each tensor has two views: one
// leads to a line, and one to a place in it. TEAM work-items share a line, or one of its SPLITS. Each reads BATCH runs
// at a time. A run is ALONG elements of a line or, where lines lie side by side, one element of ACROSS lines.
//
//     places of a line:  | member 0 | member 1 | ... | member 0 | member 1 | ... |
//                        |<------- step 0 -------->|<------- step 1 -------->|
#pragma once

#include "layers/sources.h"
#include "layers/team.h"

#pragma parameter token BEFORE, AFTER          // What Expression::code wrote
#pragma parameter int READ_BEFORE, READ_AFTER  // A bit for each source that they read
#pragma parameter int LENGTH, LINES, ALONG, ACROSS, BATCH, BATCHES, SPLITS
#pragma parameter bool SIDE_BY_SIDE  // Whether neighbouring work-items take neighbouring lines, not one line
// So many neighbouring lines have their totals in common, as the channels of a group do. Taken as one line, they would
// be read in short pieces.
#pragma parameter int SIBLINGS
// Whether lines start anywhere within a run of the one source that BEFORE reads. Their ragged ends are read singly.
#pragma parameter bool IS_RAGGED
// The views of sources.h are those along which runs lie. These are the others: X(number, view) for each source.
#pragma parameter token FOR_EACH_OUTER, OUTER_DST

#include "layers/totals.h"

#define TEAMS (GROUP / TEAM)
#define MEMBER_STRIDE (SIDE_BY_SIDE ? TEAMS : 1)
#define SHARED_FIELDS (FIELDS * ACROSS * GROUP)

// What a work-item works on. A team without a job repeats another's and writes nothing, since the whole work-group must
// take part in MEET.
typedef struct {
    index_t line, split, member, exists;
} Job;

// This work-item's job, if its work-group is number `group` of those that cover `lines` lines from `first_line` on,
// each in `splits` parts.
INLINE Job job_in(index_t group, index_t first_line, index_t lines, index_t splits) {
    const uint item = item_in_group();
    const index_t team = group * TEAMS + (SIDE_BY_SIDE ? item % TEAMS : item / TEAM), across = lines / ACROSS;
    const bool exists = team < across * splits;
    return (Job){first_line + (exists ? team % across * ACROSS : 0), exists && splits > 1 ? team / across : 0,
                 item / MEMBER_STRIDE % TEAM, exists};
}

INLINE Number before(const word *in){FOR_EACH_SOURCE(DECLARE_SOURCE) BEFORE}

INLINE RESULT
    after(const word *in, Total total){FOR_EACH_SOURCE(DECLARE_SOURCE) DECLARE_TOTALS(total, LENGTH *SIBLINGS) AFTER}
// The sources go from function to function as a list of arguments.
#define SOURCE_POINTER(number, view, type, decode) , global const uchar *src##number
#define SOURCE_ARGUMENT(number, view, type, decode) , src##number
#define FIND_START(number, view) starts[number] = offset_of(view, ACROSS > 1 ? place : line);
#define READ_IF_WANTED(number, view, type, decode) \
    if (wanted >> number & 1)                      \
        read_source(in, number, src##number, view, starts[number], ACROSS > 1 ? line : place, count);

INLINE void read_run(word (*in)[SOURCES], uint wanted, index_t line, index_t place,
                     int count FOR_EACH_SOURCE(SOURCE_POINTER)) {
    offset_t starts[SOURCES];
    FOR_EACH_OUTER(FIND_START)
    FOR_EACH_SOURCE(READ_IF_WANTED)
}

INLINE void write_run(global uchar *dst, word (*in)[SOURCES], const Total *totals, index_t line, index_t place,
                      int count) {
    const int width = MIN(DST.width, count);
    const offset_t start = offset_of(OUTER_DST, ACROSS > 1 ? place : line);
    word bits[RUN];
    UNROLL for (int i = 0; i < RUN; ++i) {
        if (i >= count) continue;
        bits[i % width] = ENCODE(after(in[i], totals[i % ACROSS]), DST.bytes);
        if ((i + 1) % width == 0)
            store_bits(dst, start + offset_of(DST, (ACROSS > 1 ? line : place) + i + 1 - width), bits, DST.bytes,
                       width);
    }
}

INLINE index_t place_of(Job job, int batch, int step) {
    return (((job.split * BATCHES + batch) * BATCH + step) * TEAM + job.member) * ALONG;
}

INLINE bool is_in_line(index_t place) {
    return (!IS_RAGGED && LENGTH == (index_t)SPLITS * BATCHES * BATCH * TEAM * ALONG) || place + ALONG <= LENGTH;
}

INLINE void clear_runs(word (*in)[RUN][SOURCES]) {
    UNROLL for (int i = 0; i < BATCH * RUN; ++i) {
        UNROLL for (int source = 0; source < SOURCES; ++source)
            in[i / RUN][i % RUN][source] = 0;
    }
}

INLINE void clear_totals(Total *totals) {
    UNROLL for (int i = 0; i < ACROSS; ++i)
        totals[i] = of_nothing();
}

#define FIND_HEAD(number, view, type, decode) \
    if (READ_BEFORE >> number & 1) head = (0 - (uint)((size_t)src##number / view.bytes + starts[number])) % ALONG;

// The elements of a line that come before its first aligned run.
INLINE uint head_of(index_t line FOR_EACH_SOURCE(SOURCE_POINTER)) {
    const index_t place = 0;
    offset_t starts[SOURCES];
    uint head = 0;
    FOR_EACH_OUTER(FIND_START)
    FOR_EACH_SOURCE(FIND_HEAD)
    return IS_RAGGED ? head : 0;
}

// Makes cleared totals those of this work-item's elements, and leaves the last batch of those in `in`.
LARGE_INLINE void read_totals(Total *totals, word (*in)[RUN][SOURCES], Job job FOR_EACH_SOURCE(SOURCE_POINTER)) {
    const uint head = head_of(job.line FOR_EACH_SOURCE(SOURCE_ARGUMENT));
    int places[BATCH * RUN];
    Number values[BATCH * RUN];
    NO_UNROLL for (int batch = 0; batch < BATCHES; ++batch) {
        UNROLL for (int step = 0; step < BATCH; ++step) {
            // Past the end any element will do, and loads without a condition can all be in flight at once.
            const index_t place = head + place_of(job, batch, step);
            read_run(in[step], READ_BEFORE, job.line, is_in_line(place) ? place : head,
                     RUN FOR_EACH_SOURCE(SOURCE_ARGUMENT));
            UNROLL for (int i = 0; i < ALONG; ++i)
                places[step * ALONG + i] = is_in_line(place) ? (place + i) & INT_MAX : -1;
        }
        UNROLL for (int i = 0; i < ACROSS; ++i) {
            UNROLL for (int j = 0; j < BATCH * ALONG; ++j)
                values[j] = before(in[j / ALONG][j % ALONG + i]);
            const Total total = total_of(values, places, BATCH * ALONG);
            totals[i] = BATCHES == 1 ? total : merge(totals[i], total);
        }
    }
    const uint ends = IS_RAGGED && job.split == 0 ? head + (LENGTH - head) % ALONG : 0;
    NO_UNROLL for (uint i = job.member; i < ends; i += TEAM) {
        places[0] = i < head ? i : LENGTH - ends + i;
        read_run(in[0], READ_BEFORE, job.line, places[0], 1 FOR_EACH_SOURCE(SOURCE_ARGUMENT));
        values[0] = before(in[0][0]);
        totals[0] = merge(totals[0], total_of(values, places, 1));
    }
}

INLINE void split_fields(FIELD *fields, const Total *totals) {
    UNROLL for (int i = 0; i < FIELDS * ACROSS; ++i)
        fields[i] = i % FIELDS == 0   ? totals[i / FIELDS].x
                    : i % FIELDS == 1 ? totals[i / FIELDS].y
                                      : totals[i / FIELDS].z;
}

INLINE void merge_fields(Total *totals, const FIELD *fields, int count) {
    UNROLL for (int i = 0; i < ACROSS; ++i) {
        const FIELD *other = fields + i * FIELDS;
        if (i < count) totals[i] = merge(totals[i], (Total)(other[0], other[1 % FIELDS], other[2 % FIELDS], 0));
    }
}

// Merges the first `count` totals of the `members` work-items that lie `stride` apart, and leaves all with the results.
// As a function, Mesa would crash on its barriers or keep its array in memory.
#define MEET(totals, count, stride, members, shared)                                  \
    UNROLL for (uint distance = stride; distance < stride * members; distance *= 2) { \
        FIELD fields[FIELDS * ACROSS];                                                \
        split_fields(fields, totals);                                                 \
        exchange(fields, FIELDS *count, distance, shared);                            \
        merge_fields(totals, fields, count);                                          \
    }

// The totals of splits lie in memory as [split][line]. Those of a line and its siblings are its PARTS.
#define PARTS (SPLITS * SIBLINGS)

INLINE index_t part_of(index_t line, index_t part) {
    return part / SIBLINGS * LINES + line / SIBLINGS * SIBLINGS + part % SIBLINGS;
}

INLINE void save_totals(global Total *partials, const Total *totals, Job job) {
    UNROLL for (int i = 0; i < ACROSS; ++i)
        if (job.exists && job.member == 0) partials[job.split * LINES + job.line + i] = totals[i];
}

// Writes a result for each of this work-item's elements. `in` may hold them already, if they are only one batch.
LARGE_INLINE void write_elements(global uchar *dst, const Total *totals, word (*in)[RUN][SOURCES], bool is_held,
                                 Job job FOR_EACH_SOURCE(SOURCE_POINTER)) {
    // Backward, since the cache holds what was read last.
    NO_UNROLL for (int batch = BATCHES - 1; batch >= 0; --batch) {
        UNROLL for (int step = 0; step < BATCH; ++step) {
            const index_t place = place_of(job, batch, step);
            if (!is_held)
                read_run(in[step], READ_AFTER & READ_BEFORE, job.line, is_in_line(place) ? place : 0,
                         RUN FOR_EACH_SOURCE(SOURCE_ARGUMENT));
        }
        UNROLL for (int step = 0; step < BATCH; ++step) {
            const index_t place = place_of(job, batch, step);
            if (!is_in_line(place)) continue;
            read_run(in[step], READ_AFTER & ~READ_BEFORE, job.line, place, RUN FOR_EACH_SOURCE(SOURCE_ARGUMENT));
            write_run(dst, in[step], totals, job.line, place, RUN);
        }
    }
}
