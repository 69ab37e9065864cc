// Moves elements as they are, so that two F16 values share a register until they are used.
#pragma once

#include "run.h"

#define CELL (16 / ELEMENT_BYTES)

#if ELEMENT_BYTES == 2
INLINE element element_at(Run run, int i) { return run_word(run, i / 2) >> i % 2 * 16; }
INLINE uint word_of(const element *values, int i) { return upsample(values[2 * i + 1], values[2 * i]); }
#else
INLINE element element_at(Run run, int i) { return as_float(run_word(run, i)); }
INLINE uint word_of(const element *values, int i) { return as_uint(values[i]); }
#endif

INLINE uint4 pack_cell(const element *values) {
    return (uint4)(word_of(values, 0), word_of(values, 1), word_of(values, 2), word_of(values, 3));
}

INLINE void unpack_run(element *values, Run run, int count) {
    UNROLL for (int i = 0; i < CELL; ++i)
        if (i < count) values[i] = element_at(run, i);
}

INLINE void unpack_cell(element *values, uint4 cell) { unpack_run(values, cell, CELL); }

// Reads `count` of K0 channels that lie `step` apart, and are aligned in runs of `run`.
INLINE void load_channels(element *values, global const element *from, int count, offset_t step, int run) {
    const int in_cells = MOBILE && step == 1 && run < CELL ? count / CELL * CELL : 0;
    UNROLL for (int i = 0; i < K0; ++i) {
        if (i < in_cells && i % CELL == 0) unpack_cell(values + i, load_unaligned_cell(from + i, run * ELEMENT_BYTES));
        if (i >= in_cells && i < count && i % run == 0)
            unpack_run(values + i, fetch_run(from + i * step, run, true), run);
    }
}
