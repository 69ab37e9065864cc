// The tiles of tile.h for dense channels-first tensors with short or odd rows, which no wide access fits. A work-group
// takes STAGED whole channels. They are one stretch of memory, which it moves to and from local memory in 16-byte
// chunks.
#include "pool/window.h"

#define SPACE local

INLINE void read_inputs(Partial *inputs, local const element *from, Place at, bool present) {
    *inputs = tap_of(to_float(present ? *from : OUTSIDE), at, 0, present);
}

INLINE void write_outputs(local element *to, const Partial *totals, Place out) {
    *to = to_element(result_of(totals->value, out));
}

#include "pool/tile.h"

#define CHUNK (16 / ELEMENT_BYTES)
#define PIXELS(T) (T##_X * T##_Y * T##_Z)
#define CHUNKS(T) CEIL_DIV(PIXELS(T) * STAGED + CHUNK - 1, CHUNK)
#define TILES (COUNT_X * COUNT_Y * COUNT_Z)

// Moves the elements from `first` to before `last` into or out of a stage, which starts with the chunk of the first.
INLINE void transfer(bool inward, local uint4 *stage, int chunks, global element *tensor, ulong first, ulong last) {
    const int item = get_local_id(0), begin = first % CHUNK, end = begin + (int)(last - first);
    const int whole_begin = min(ROUND_UP(begin, CHUNK), end), whole_end = max(end / CHUNK * CHUNK, whole_begin);
    tensor += first - begin;

    // The two ragged ends, an element at a time.
    for (int i = item; i < 2 * CHUNK; i += GROUP) {
        const int at = i < CHUNK ? begin + i : whole_end + i - CHUNK;
        if (at >= (i < CHUNK ? whole_begin : end)) continue;
        if (inward)
            ((local element *)stage)[at] = tensor[at];
        else
            tensor[at] = ((local element *)stage)[at];
    }
    UNROLL for (int pass = 0; pass < CEIL_DIV(MAX(CHUNKS(SRC), CHUNKS(DST)), GROUP); ++pass) {
        const int i = pass * GROUP + item;
        if (pass * GROUP >= chunks || i * CHUNK < whole_begin || i * CHUNK >= whole_end) continue;
        if (inward)
            stage[i] = ((global uint4 *)tensor)[i];
        else
            ((global uint4 *)tensor)[i] = stage[i];
    }
}

kernel WORK_GROUP(GROUP) void pool_staged(UNALIASED_TENSOR(element, src), UNALIASED_TENSOR(element, dst),
                                          UNALIASED_TENSOR(uint, indices)) {
    local uint4 inputs[CHUNKS(SRC)], outputs[CHUNKS(DST)];
    const index_t first_channel = get_group_id(0) * STAGED;
    const int channels = MIN((index_t)SRC_C * SRC_N - first_channel, STAGED), channel = get_local_id(0) / TILES;
    const ulong from = src_offset + first_channel * PIXELS(SRC), to = dst_offset + first_channel * PIXELS(DST);

    // Ragged ends would cost a second trip to memory, so whole chunks are read as far as the tensor has them.
    transfer(true, inputs, CHUNKS(SRC), src, max(from / CHUNK * CHUNK, src_offset),
             min(ROUND_UP(from + channels * PIXELS(SRC), CHUNK), src_offset + (ulong)SRC_C * SRC_N * PIXELS(SRC)));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (channel < channels)
        reduce_tile((local element *)inputs + from % CHUNK + channel * PIXELS(SRC),
                    (local element *)outputs + to % CHUNK + channel * PIXELS(DST), indices + indices_offset,
                    first_output(first_channel * TILES + get_local_id(0)));
    barrier(CLK_LOCAL_MEM_FENCE);
    transfer(false, outputs, CHUNKS(DST), dst, to, to + channels * PIXELS(DST));
}
