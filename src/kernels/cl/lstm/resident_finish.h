// The launch after lstm_resident: it does the work again if that raised the alarm, and ends the stage.
#pragma once

#include "lstm/stage.h"
#include "lstm/weights.h"

#define RESIDENT_PARAMETERS                                                                                          \
    global const uint4 *weights, global const float *vectors, global uint4 *mail, global uint *alarm_word, uint run, \
        STAGE_PARAMETERS

// Runs one slot through the stage, in one work-group that waits for no other.
// `hidden` has a row of zeros and then a row for each plane, so a stacked plane finds its input just before its state.
INLINE void redo_slot(Stage stage, int index, global const uint4 *weights, global const float *vectors,
                      local float *hidden) {
    const int id = get_local_id(0), width = HIDDEN_CHUNKS * CHUNK;
    const Slot slot = load_slot(stage.schedule, index);
    for (int i = id; i < (PLANES + 1) * width; i += FINISH_THREADS) {
        const int plane = i / width - 1, u = i % width;
        const bool is_real = plane >= 0 && u < UNITS;
        hidden[i] = is_real ? first_hidden(stage, plane, slot, u) : 0;
        if (is_real) state_at(stage, plane, index)[u] = first_cell(stage, plane, slot, u);
    }
    for (int turn = 0; turn < slot.length * PLANES; ++turn) {
        const int step = turn / PLANES, plane = turn % PLANES, row = row_of_step(stage, plane, slot, step);
        global float *state = state_at(stage, plane, index);
        local float *own = hidden + (plane + 1) * width;
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        for (int u = id; u < UNITS; u += FINISH_THREADS) {
            const Unit unit = load_unit(vectors, plane, u);
            float4 sums = unit.bias + gates_at(stage, plane, row, u);
            for (int chunk = 0; chunk < GATE_CHUNKS; ++chunk) {
                float floats[CHUNK];
                UNROLL for (int k = 0; k < CHUNK; ++k)
                    floats[k] = own[(chunk - INPUT_CHUNKS) * CHUNK + k];
                sums = multiply_block(sums, load_block(weights + plane * PLANE_WEIGHTS, UNITS, chunk, u), floats);
            }
            const Update update = advance(sums, unit, state[u]);
            state[u] = update.cell, state[UNITS + u] = update.hidden;
            if (writes_dst(plane)) dst_at(stage, plane, slot, step, row)[u] = to_element(update.hidden);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int u = id; u < UNITS; u += FINISH_THREADS) own[u] = to_float(to_element(state[UNITS + u]));
    }
}

// A work-group for each slot. It also empties the first `used_mail` letters for the next run.
kernel WORK_GROUP(FINISH_THREADS) void lstm_finish(RESIDENT_PARAMETERS, FINAL_PARAMETERS, long used_mail) {
    const Stage stage = OPEN_STAGE;
#if GROUPS > 1 || STACKED
    local float hidden[(PLANES + 1) * HIDDEN_CHUNKS * CHUNK];
    for (offset_t i = get_global_id(0); i < used_mail; i += get_global_size(0)) mail[i] = 0;
    if (*alarm_word == run) {
        redo_slot(stage, get_group_id(0), weights, vectors, hidden);
        if (get_global_id(0) == 0) ++alarm_word[1];  // For the host, which counts recoveries
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
    finish_slot(stage, get_group_id(0), final_hidden + final_hidden_offset, final_cell + final_cell_offset);
}
