// What the kernels that run over sequences share. A *stage* is the planes that run side by side: the directions of one
// layer, or, if STACKED, all the layers of a network with one direction.
//
// Every plane starts all its slots at step 0. A backward one reads each sequence from its own end.
#pragma once

#include "lstm/gates.h"
#include "lstm/schedule.h"

typedef struct {
    global const int *schedule;
    global const float *gates;  // The projected inputs: [plane][row][gate][unit]
    global float *state;        // [plane][slot]: UNITS of cell state, then OUTPUTS of hidden state after the last step
    global const element *initial_hidden;  // Either may be null
    global const float *initial_cell;
    global element *dst;
} Stage;

#define STAGE_PARAMETERS                                                                                               \
    global const int *schedule, global const float *gates, global float *state, TENSOR(const element, initial_hidden), \
        TENSOR(const float, initial_cell), TENSOR(element, dst)
#define OPEN_STAGE                                                                                              \
    {schedule,        gates, state, initial_hidden + initial_hidden_offset, initial_cell + initial_cell_offset, \
     dst + dst_offset}

// The offset of a sequence's row in an initial or final state.
#define STATE_AT(NAME, plane, slot) ((offset_t)(plane) * NAME##_PLANE + (offset_t)(slot).sequence * NAME##_SEQUENCE)

INLINE bool reads_gates(int plane) { return !STACKED || plane == 0; }
INLINE bool writes_dst(int plane) { return !STACKED || plane == PLANES - 1; }

INLINE int time_at(int plane, Slot slot, int step) { return !STACKED && plane == 1 ? slot.length - 1 - step : step; }

INLINE int row_of_step(Stage stage, int plane, Slot slot, int step) {
    return row_at(stage.schedule, slot, time_at(plane, slot, step));
}

INLINE float4 gates_at(Stage stage, int plane, int row, int unit) {
    return reads_gates(plane) ? load_gates(stage.gates + ((offset_t)plane * ROWS + row) * 4 * UNITS + unit) : 0;
}

INLINE global element *dst_at(Stage stage, int plane, Slot slot, int step, int row) {
    return stage.dst + OFFSET_IN(DST, slot, time_at(plane, slot, step), row) + (STACKED ? 0 : plane * OUTPUTS);
}

INLINE global float *state_at(Stage stage, int plane, int index) {
    return stage.state + ((offset_t)plane * BATCH + index) * (UNITS + OUTPUTS);
}

INLINE float first_hidden(Stage stage, int plane, Slot slot, int column) {
    return stage.initial_hidden ? to_float(stage.initial_hidden[STATE_AT(INITIAL_HIDDEN, plane, slot) + column]) : 0;
}

INLINE float first_cell(Stage stage, int plane, Slot slot, int unit) {
    return stage.initial_cell ? stage.initial_cell[STATE_AT(INITIAL_CELL, plane, slot) + unit] : 0;
}

// Ends a stage for one slot: hands over the final states, and writes zeros past the sequence's end. Coming after all
// the steps, this lets the final states replace the initial ones.
INLINE void finish_slot(Stage stage, int index, global element *final_hidden, global float *final_cell) {
    const Slot slot = load_slot(stage.schedule, index);
    const int id = get_local_id(0), threads = get_local_size(0);
    for (int plane = 0; plane < PLANES; ++plane) {
        global const float *state = state_at(stage, plane, index);
        for (int i = id; final_cell && i < UNITS; i += threads)
            final_cell[STATE_AT(FINAL_CELL, plane, slot) + i] =
                slot.length ? state[i] : first_cell(stage, plane, slot, i);
        for (int i = id; final_hidden && i < OUTPUTS; i += threads)
            final_hidden[STATE_AT(FINAL_HIDDEN, plane, slot) + i] =
                to_element(slot.length ? state[UNITS + i] : first_hidden(stage, plane, slot, i));
    }
    const int runs = (STACKED ? 1 : PLANES) * OUTPUTS / DST_RUN;
    const float zeros[DST_RUN] = {0};
    for (offset_t i = (offset_t)slot.length * runs + id; i < (offset_t)DST_STEPS * runs; i += threads)
        store_run(stage.dst + OFFSET_IN(DST, slot, i / runs, 0) + i % runs * DST_RUN, zeros, DST_RUN);
}

#define FINAL_PARAMETERS TENSOR(element, final_hidden), TENSOR(float, final_cell)
