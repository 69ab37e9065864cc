// Where the steps of a batch of sequences lie. The host sorts the sequences, longest first, so the ones still running
// at any step are the first. An *index* counts in that order. Each real step has a *row*; padding has none. See
// SequenceSchedule.
//
// The table `schedule` has a Sequence for each index, and then a number for each time. A step's row is the number of
// its time plus the `row` of its sequence.
#pragma once

#include "prelude.h"

#pragma parameter int BATCH

typedef struct {
    int id;  // Its place in the caller's batch
    int length, row;
} Sequence;

// A sequence beyond the batch is empty.
INLINE Sequence load_sequence(global const int *schedule, int index) {
    const int3 entry = index < BATCH ? vload3(index, schedule) : 0;
    const Sequence sequence = {entry.x, entry.y, entry.z};
    return sequence;
}

INLINE int first_row_at(global const int *schedule, int time) { return schedule[3 * BATCH + time]; }
INLINE int row_at(global const int *schedule, Sequence sequence, int time) {
    return first_row_at(schedule, time) + sequence.row;
}

// The offset of a step in a tensor described by define_sequences. A layout leaves one or two of the strides zero.
#define OFFSET_IN(NAME, sequence, time, row) \
    ((offset_t)(row) * NAME##_ROW + (offset_t)(time) * NAME##_TIME + (offset_t)(sequence).id * NAME##_SEQUENCE)
