// A stage at one launch a step: the kernels of step.h on sequences. The last step's hidden state is read from dst.
//
// For large batches the host runs a matrix product before each step instead (PRODUCT_APART). That reads `hidden` and
// writes `products`, which both have a row for each plane and slot.
#include "lstm/stage.h"

typedef struct {
    Stage stage;
    global element *hidden;
    global const float *products;
    int step;
} Io;

#define IO_PARAMETERS STAGE_PARAMETERS, global element *hidden, global const float *products, int step
#define OPEN_IO {OPEN_STAGE, hidden, products, step}

INLINE global element *output_row(Io io, int plane, Slot slot, int step) {
    return dst_at(io.stage, plane, slot, step, row_of_step(io.stage, plane, slot, step));
}

INLINE offset_t product_row(int plane, int index) { return plane * BATCH + index; }

INLINE float4 given_sums(Io io, int plane, int index, int unit) {
    const int row = row_of_step(io.stage, plane, load_slot(io.stage.schedule, index), io.step);
    const float4 sums = gates_at(io.stage, plane, row, unit);
    return PRODUCT_APART ? sums + load_gates(io.products + product_row(plane, index) * 4 * UNITS + unit) : sums;
}

INLINE bool has_hidden(Io io) { return !PRODUCT_APART && (io.step > 0 || io.stage.initial_hidden); }

INLINE global const element *hidden_row(Io io, int plane, int index) {
    const Slot slot = load_slot(io.stage.schedule, index);
    if (io.step == 0) return io.stage.initial_hidden + STATE_AT(INITIAL_HIDDEN, plane, slot);
    return output_row(io, plane, slot, io.step - 1);
}

INLINE void store_hidden(Io io, int plane, int index, int column, float value) {
    const Slot slot = load_slot(io.stage.schedule, index);
    output_row(io, plane, slot, io.step)[column] = to_element(value);
    if (PRODUCT_APART) io.hidden[product_row(plane, index) * OUTPUTS + column] = to_element(value);
    if (io.step == slot.length - 1) state_at(io.stage, plane, index)[UNITS + column] = value;
}

INLINE float load_cell(Io io, int plane, int index, int unit) {
    if (io.step == 0) return first_cell(io.stage, plane, load_slot(io.stage.schedule, index), unit);
    return state_at(io.stage, plane, index)[unit];
}

INLINE void store_cell(Io io, int plane, int index, int unit, Update update) {
    state_at(io.stage, plane, index)[unit] = update.cell;
}

INLINE bool is_deferred(Io io) { return false; }

#include "lstm/step.h"

#if PRODUCT_APART
// A work-group for each slot and plane.
kernel WORK_GROUP(THREADS) void lstm_begin(STAGE_PARAMETERS, global element *hidden) {
    const Stage stage = OPEN_STAGE;
    const int index = get_group_id(0), plane = get_group_id(1);
    for (int i = get_local_id(0); i < OUTPUTS; i += THREADS)
        hidden[product_row(plane, index) * OUTPUTS + i] =
            to_element(first_hidden(stage, plane, load_slot(schedule, index), i));
}
#endif

// A work-group for each slot.
kernel WORK_GROUP(THREADS) void lstm_finish(STAGE_PARAMETERS, FINAL_PARAMETERS) {
    const Stage stage = OPEN_STAGE;
    finish_slot(stage, get_group_id(0), final_hidden + final_hidden_offset, final_cell + final_cell_offset);
}
