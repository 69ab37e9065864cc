// Pooling with small windows, straight from and to global memory. A work-item makes one tile of outputs for a run of
// channels, as tile.h describes; first_output in window.h has their order.
#pragma parameter int LOOK_AHEAD, GROUP_SHARE, SRC_BYTES  // In bytes; see look_ahead
#pragma varying xyzn SRC, DST, END, COUNT
#pragma varying axes SRC_STEP, DST_STEP, INDICES_STEP
#pragma varying int PATCH, GROUP_SHARE, SRC_BYTES

#include "pool/window.h"
#include "ptx/prefetch.h"

#define SPACE global

#if PACK == 1
#define read_inputs load_taps
INLINE void write_outputs(global element *to, const Partial *totals, Place first) {
    store_results(to, totals, first, RUN, STORE_X);
}
#else
// A maximum needs no rounding, so 16-bit floats stay as they are: an input is the low half of a word, and a result a
// whole one.
INLINE void read_inputs(Partial *inputs, global const element *from, Place at, bool present) {
    uint4 run = OUTSIDE * 0x10001u;
    if (present) run = load_into_run(run, from, RUN * LOAD_X);
    UNROLL for (int i = 0; i < RUN * LOAD_X; ++i)
        inputs[i] = partial_of(as_float(run_word(run, i / 2) >> i % 2 * 16 & 0xffff), NO_PIXEL);
}

INLINE void write_outputs(global element *to, const Partial *totals, Place first) {
    uint words[4];
    UNROLL for (int i = 0; i < RUN * STORE_X / 2; ++i)
        words[i] = as_uint(value_of(totals[i]));
    store_run_words(to, words, RUN * STORE_X);
}
#endif

#include "pool/tile.h"

// Where most loads are narrow and ask for bytes that a neighbour asks for too, too few different ones are on their way
// to keep memory busy. So each work-group has its share of the source fetched into the shared cache, some way ahead.
INLINE void look_ahead(global const element *src) {
#if PTX && LOOK_AHEAD
    const ulong start = get_group_id(0) * GROUP_SHARE + LOOK_AHEAD;
    for (uint i = get_local_id(0) * 64; i < GROUP_SHARE && start + i < SRC_BYTES; i += GROUP * 64)
        prefetch_sector((global const char *)src + start + i);
#endif
}

kernel WORK_GROUP(GROUP) void pool_tile(UNALIASED_TENSOR(const element, src), UNALIASED_TENSOR(element, dst),
                                        UNALIASED_TENSOR(uint, indices)) {
    look_ahead(src + src_offset);
    const Place first = first_output(get_global_id(0)), origin = {0, 0, 0, first.c, first.n};
    if (first.n >= END_N) return;
    reduce_tile(src + src_offset + OFFSET(SRC, origin), dst + dst_offset + OFFSET(DST, origin),
                indices + indices_offset, first);
}
