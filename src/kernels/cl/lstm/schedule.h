// Where the steps of a batch of sequences lie. The host sorts the sequences into *slots*, longest first, so the ones
// still running at any step are the first slots. Each real step has a *row*; padding has none. See SequenceSchedule.
#pragma once

#include "prelude.h"

typedef struct {
    int sequence, length, row;
} Slot;

// A slot beyond the batch is empty.
INLINE Slot load_slot(global const int *schedule, int index) {
    Slot slot = {0, 0, 0};
    if (index < BATCH) slot = ((global const Slot *)schedule)[index];
    return slot;
}

INLINE int first_row_at(global const int *schedule, int time) { return schedule[3 * BATCH + time]; }
INLINE int row_at(global const int *schedule, Slot slot, int time) { return first_row_at(schedule, time) + slot.row; }

// The offset of a step in a tensor described by define_sequences. A layout leaves one or two of the strides zero.
#define OFFSET_IN(NAME, slot, time, row) \
    ((offset_t)(row) * NAME##_ROW + (offset_t)(time) * NAME##_TIME + (offset_t)(slot).sequence * NAME##_SEQUENCE)
