// The tiles of tile.h for dense channels-first tensors with short or odd rows, which no wide access fits. A work-group
// takes STAGED whole channels, or of one large channel a band of BAND tiles along the outermost axis. Either is one
// stretch of memory, which it moves to and from local memory in 16-byte chunks.
#pragma parameter int STAGED, BAND, OUTER_AXIS
#pragma parameter int SRC_STAGED, DST_STAGED  // The elements of each in local memory

#include "pool/window.h"

#define SPACE local

INLINE void read_inputs(Partial *inputs, local const element *from, Place at, bool present) {
    *inputs = tap_of(to_float(present ? *from : OUTSIDE), at, 0, present);
}

INLINE void write_outputs(local element *to, const Partial *totals, Place out) {
    *to = to_element(result_of(value_of(*totals), out));
}

#include "pool/tile.h"

#define CHUNK (16 / ELEMENT_BYTES)
#define PIXELS(T) ((long_t)T##_X * T##_Y * T##_Z)
#define CHUNKS(T) CEIL_DIV(T##_STAGED + CHUNK - 1, CHUNK)
#define TILES (COUNT_X * COUNT_Y * COUNT_Z)

// Moves the elements from `first` to before `last` into or out of `staged`, which starts with the first's chunk.
INLINE void transfer(bool inward, local uint4 *staged, int chunks, global element *tensor, ulong_t first,
                     ulong_t last) {
    const int item = get_local_id(0), begin = first % CHUNK, end = begin + (int)(last - first);
    const int whole_begin = min(ROUND_UP(begin, CHUNK), end), whole_end = max(end / CHUNK * CHUNK, whole_begin);
    tensor += first - begin;

    // The two ragged ends, an element at a time.
    for (int i = item; i < 2 * CHUNK; i += GROUP) {
        const int at = i < CHUNK ? begin + i : whole_end + i - CHUNK;
        if (at >= (i < CHUNK ? whole_begin : end)) continue;
        if (inward)
            ((local element *)staged)[at] = tensor[at];
        else
            tensor[at] = ((local element *)staged)[at];
    }
    UNROLL for (int pass = 0; pass < CEIL_DIV(MAX(CHUNKS(SRC), CHUNKS(DST)), GROUP); ++pass) {
        const int i = pass * GROUP + item;
        if (pass * GROUP >= chunks || i * CHUNK < whole_begin || i * CHUNK >= whole_end) continue;
        if (inward)
            staged[i] = ((global uint4 *)tensor)[i];
        else
            ((global uint4 *)tensor)[i] = staged[i];
    }
}

kernel WORK_GROUP(GROUP) void pool_staged(UNALIASED_TENSOR(element, src), UNALIASED_TENSOR(element, dst),
                                          UNALIASED_TENSOR(uint, indices)) {
    local uint4 inputs[CHUNKS(SRC)], outputs[CHUNKS(DST)];
    const Axis outer = OUTER_AXIS == 2 ? AXIS(Z) : OUTER_AXIS == 1 ? AXIS(Y) : AXIS(X);
    const int bands = CEIL_DIV(outer.tiles, BAND), band_tiles = TILES / outer.tiles * BAND;
    const index_t first_channel = (index_t)get_group_id(0) / bands * STAGED;
    const int band = (index_t)get_group_id(0) % bands, channels = MIN((index_t)SRC_C * SRC_N - first_channel, STAGED);
    const int channel = get_local_id(0) / band_tiles, tile = band * band_tiles + get_local_id(0) % band_tiles;

    // The band's first element within a channel, and the one after its last.
    const int2 span = (band + (int2)(0, 1)) * BAND * outer.tile;
    const int2 reach =
        (int2)(window_start(outer, span.x), window_start(outer, span.y - 1) + (outer.taps - 1) * outer.dilation + 1);
    const int2 inner = clamp(reach, (int2)0, (int2)outer.inputs), made = min(span, (int2)outer.outputs);
    const long_t src_step = PIXELS(SRC) / outer.inputs, dst_step = PIXELS(DST) / outer.outputs;
    const long_t read_begin = inner.x * src_step, read_end = inner.y * src_step;
    const long_t written_begin = made.x * dst_step, written_end = made.y * dst_step;
    const ulong_t from = src_offset + first_channel * PIXELS(SRC), to = dst_offset + first_channel * PIXELS(DST);

    // Ragged ends would cost a second trip to memory, so whole chunks are read as far as the tensor has them.
    transfer(
        true, inputs, CHUNKS(SRC), src, max((from + read_begin) / CHUNK * CHUNK, src_offset),
        min(ROUND_UP(from + (channels - 1) * PIXELS(SRC) + read_end, CHUNK), src_offset + PIXELS(SRC) * SRC_C * SRC_N));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (channel < channels && tile < TILES)
        reduce_tile(
            (local element *)inputs + (offset_t)((from + read_begin) % CHUNK + channel * PIXELS(SRC) - read_begin),
            (local element *)outputs + (offset_t)((to + written_begin) % CHUNK + channel * PIXELS(DST) - written_begin),
            indices + indices_offset, first_output((first_channel + channel) * TILES + tile));
    barrier(CLK_LOCAL_MEM_FENCE);
    transfer(false, outputs, CHUNKS(DST), dst, to + written_begin, to + (channels - 1) * PIXELS(DST) + written_end);
}
