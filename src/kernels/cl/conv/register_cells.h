// Moves elements as they are, so that two F16 values share a register until they are used. A *cell* is 16 bytes of
// them: what one load or one texel holds.
#pragma once

#include "element.h"

#define CELL (16 / ELEMENT_BYTES)

#if ELEMENT_BYTES == 2
INLINE element element_of(const uint *words, int i) { return words[i / 2] >> i % 2 * 16; }
INLINE uint word_of(const element *values, int i) { return upsample(values[2 * i + 1], values[2 * i]); }
#else
INLINE element element_of(const uint *words, int i) { return as_float(words[i]); }
INLINE uint word_of(const element *values, int i) { return as_uint(values[i]); }
#endif

INLINE uint4 pack_cell(const element *values) {
    return (uint4)(word_of(values, 0), word_of(values, 1), word_of(values, 2), word_of(values, 3));
}

INLINE void unpack_cell(element *values, uint4 cell) {
    const uint words[4] = {cell.x, cell.y, cell.z, cell.w};
    UNROLL for (int i = 0; i < CELL; ++i)
        values[i] = element_of(words, i);
}

// Reads `count` neighbouring elements in one aligned access: a constant power of two, of at most a cell.
INLINE void load_elements(element *values, global const element *from, int count) {
    if (count == 1) {
        values[0] = *from;
        return;
    }
    uint words[4];
    load_words(words, from, count * ELEMENT_BYTES / 4);
    UNROLL for (int i = 0; i < CELL; ++i)
        if (i < count) values[i] = element_of(words, i);
}

// Mobile GPUs read a cell in one access from any element's address.
INLINE void load_unaligned_cell(element *values, global const element *from) {
#if ELEMENT_BYTES == 2
    unpack_cell(values, as_uint4(vload8(0, from)));
#else
    unpack_cell(values, as_uint4(vload4(0, from)));
#endif
}

// Reads `count` of K0 channels that lie `step` apart, and are aligned in runs of `run`.
INLINE void load_channels(element *values, global const element *from, int count, offset_t step, int run) {
    const int in_cells = UNALIGNED_CELLS && step == 1 && run < CELL ? count / CELL * CELL : 0;
    UNROLL for (int i = 0; i < K0; ++i) {
        if (i < in_cells && i % CELL == 0) load_unaligned_cell(values + i, from + i);
        if (i >= in_cells && i < count && i % run == 0) load_elements(values + i, from + i * step, run);
    }
}
