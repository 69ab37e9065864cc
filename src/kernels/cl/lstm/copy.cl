// Copies a batch of sequences from one layout to another, and writes zeros past each end of a padded destination.
// A work-item moves RUN neighbouring elements of one step of one slot.
#include "element.h"
#include "lstm/schedule.h"

typedef struct ALIGNED(RUN *ELEMENT_BYTES) {
    element values[RUN];
} Run;

kernel void copy_sequences(global const int *schedule, TENSOR(const element, src), TENSOR(element, dst), int steps) {
    const int column = get_global_id(0) % (WIDTH / RUN) * RUN, index = get_global_id(0) / (WIDTH / RUN);
    const Slot slot = load_slot(schedule, index);
    for (int time = get_global_id(1); index < BATCH && time < steps; time += get_global_size(1)) {
        const bool real = time < slot.length;
        if (!real && !DST_STEPS) return;
        const int row = real ? row_at(schedule, slot, time) : 0;
        Run run = {{0}};
        if (real) run = *(global const Run *)(src + src_offset + OFFSET_IN(SRC, slot, time, row) + column);
        *(global Run *)(dst + dst_offset + OFFSET_IN(DST, slot, time, row) + column) = run;
    }
}
