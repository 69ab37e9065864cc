// Pooling with small windows. A work-item makes a tile of TILE_Z x TILE_Y x TILE_X outputs for a run of channels, and
// reads each input under the tile once. It reduces one axis at a time: rows along x, those results along y, and whole
// planes along z, so that a 3x3x3 window costs about 6 merges instead of 26. Every loop is unrolled, and each row of
// outputs is stored as soon as it is complete, so only the windows that are still open take registers.
#include "pool/window.h"

// The inputs under a tile.
#define SPAN(A) ((TILE_##A - 1) * STRIDE_##A + (KERNEL_##A - 1) * DILATION_##A + 1)
#define LOADS_X CEIL_DIV(SKEW + SPAN(X), LOAD_X)
#define ROW (TILE_X * RUN)

// Which tap of output t of the tile lies on input i of its span; -1 if none does.
INLINE int tap_on(Axis a, int t, int i) {
    const int distance = i - t * a.stride;
    return within(distance, a.taps * a.dilation) && distance % a.dilation == 0 ? distance / a.dilation : -1;
}

// Whether input i of the span that begins at `start` exists. For most i that holds in every tile, and costs nothing.
INLINE bool has_input(Axis a, int start, int i) {
    const bool always =
        window_start(a, a.begin) + i >= 0 && window_start(a, a.begin + (a.tiles - 1) * a.tile) + i < a.inputs;
    return always || within(start + i, a.inputs);
}

// Whether output t of the tile that begins at `first` exists.
INLINE bool has_output(Axis a, int first, int t) {
    return a.begin + (a.tiles - 1) * a.tile + t < a.end || first + t < a.end;
}

// Starts a row of windows with their tap 0, or merges a later tap in.
INLINE void add_tap(Partial *windows, const Partial *taps, int tap) {
    UNROLL for (int i = 0; i < ROW; ++i)
        windows[i] = tap == 0 ? taps[i] : merge(windows[i], taps[i]);
}

// Reduces row (z, y) of the span that begins at `start` along x. The compiler drops loads that no window uses.
INLINE void reduce_row(Partial *row, global const element *corner, Place start, int z, int y) {
    const bool has_row = has_input(AXIS(Z), start.z, z) & has_input(AXIS(Y), start.y, y);
    Partial inputs[LOADS_X * LOAD_X * RUN];
    UNROLL for (int i = 0; i < LOADS_X; ++i) {
        const Place step = {i * LOAD_X - SKEW, y, z, 0, 0}, at = {start.x + step.x, start.y + y, start.z + z, 0, 0};
        load_taps(inputs + i * LOAD_X * RUN, corner + OFFSET(SRC_STEP, step), at,
                  has_row & has_input(AXIS(X), start.x, step.x));
    }
    UNROLL for (int tap = 0; tap < KERNEL_X; ++tap) {
        Partial taps[ROW];
        UNROLL for (int i = 0; i < ROW; ++i)
            taps[i] = inputs[(SKEW + i / RUN * STRIDE_X + tap * DILATION_X) * RUN + i % RUN];
        add_tap(row, taps, tap);
    }
}

INLINE void store_row(global element *dst, global uint *indices, const Partial *row, Place first, int z, int y) {
    if (!(has_output(AXIS(Z), first.z, z) & has_output(AXIS(Y), first.y, y))) return;
    UNROLL for (int x = 0; x < TILE_X; x += STORE_X) {
        const Place out = {first.x + x, first.y + y, first.z + z, first.c, first.n};
        if (has_output(AXIS(X), first.x, x)) store_results(dst, indices, row + x * RUN, out, RUN, STORE_X);
    }
}

kernel WORK_GROUP(GROUP) void pool_tile(UNALIASED_TENSOR(const element, src), UNALIASED_TENSOR(element, dst),
                                        UNALIASED_TENSOR(uint, indices)) {
    const Place first = first_output(get_global_id(0)), start = first_input(first);
    if (first.n >= END_N) return;
    global const element *corner = src + src_offset + OFFSET(SRC_STEP, start);

    Partial tile[TILE_Z][TILE_Y][ROW];
    UNROLL for (int z = 0; z < SPAN(Z); ++z) {
        Partial plane[TILE_Y][ROW];
        UNROLL for (int y = 0; y < SPAN(Y); ++y) {
            Partial row[ROW];
            reduce_row(row, corner, start, z, y);
            UNROLL for (int ty = 0; ty < TILE_Y; ++ty) {
                const int tap_y = tap_on(AXIS(Y), ty, y);
                if (tap_y >= 0) add_tap(plane[ty], row, tap_y);
                if (tap_y != KERNEL_Y - 1) continue;
                UNROLL for (int tz = 0; tz < TILE_Z; ++tz) {
                    const int tap_z = tap_on(AXIS(Z), tz, z);
                    if (tap_z >= 0) add_tap(tile[tz][ty], plane[ty], tap_z);
                    if (tap_z == KERNEL_Z - 1)
                        store_row(dst + dst_offset, indices + indices_offset, tile[tz][ty], first, tz, ty);
                }
            }
        }
    }
}
