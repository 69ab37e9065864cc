// Where the inputs of register.cl's M0 pixels lie under one tap.
//
// No load is conditional, since compilers for mobile GPUs wait for such a load before they start the next, and lose
// track of its registers. A pixel that lies outside the input is read from the nearest one inside instead. If it is
// padding, that then replaces it; if it only belongs to an output beyond the last, nothing needs to. For most pixels of
// a tile the compiler can tell that neither happens, and those lie at constant distances from one pointer.
#pragma once

#include "conv/addressing.h"
#include "conv/register_tile.h"

#pragma parameter bool GATED

// For register_step.h. `base` points at a step's first channel.
#if GATED
#include "conv/register_gates.h"

#define GATES_PARAMETER , TENSOR(const gate, gates)
#define SOURCE_PARAMETERS global const char *base, const Run step_gates[GATE_RUNS]
#define SOURCE base, step_gates
#define WEIGHTS_OF(filters, k) (weights_of(filters, k) * gate_of(step_gates, k))
#define BEGIN_STEP             \
    Run step_gates[GATE_RUNS]; \
    load_gates(step_gates, next_gates, count), next_gates += (offset_t)K0 * GATES_STEP_C
#else
#define GATES_PARAMETER
#define SOURCE_PARAMETERS global const char *base
#define SOURCE base
#define BEGIN_STEP
#endif
#define END_STEP base += (ptrdiff_t)K0 * CHANNEL_STEP * ELEMENT_BYTES

// x is the shift in bytes from the visit's base to the pixel's first channel, and y whether the pixel is padding.
typedef VECTOR_OF(index_t, 2) Input;
INLINE Input input_of(offset_t shift, bool padding) { return (Input)((index_t)shift * ELEMENT_BYTES, padding); }

#if BOXED
// Whether the output at place i of a box can lie beyond dst along axis A, and whether an input that lies from `least`
// to `most` after a box's first can be padding. Where the size varies, finding out would cost more than assuming so.
#define OVERHANGS(A, i) ((i) >= (VARIES(DST_##A) ? 1 : DST_##A))
#define INPUT_OF(A, output, tap) ((offset_t)(output) * STRIDE_##A + (offset_t)(tap) * DILATION_##A - PAD_##A)
#define MEETS_PADDING(A, least, most)                            \
    ((VARIES(DST_##A) && KERNEL_##A > 1) || (least) < PAD_##A || \
     MIN(INPUT_OF(A, LAST_BOX(A), 0) + (most), INPUT_OF(A, DST_##A - 1, KERNEL_##A - 1)) >= SRC_##A)

// A visit reads only padding if its first input lies beyond the end of an axis. Along a FLAT axis it has just that one
// input, so the same goes if that lies before the start. Such a visit is skipped if padding is zeros. Otherwise its
// loads are moved onto the tensor, and padding replaces what they bring.
#define FLAT_X (BOX_X == 1 && STEP_TAPS == 1)
#define FLAT_Y (BOX_Y == 1)
#define FLAT_Z (BOX_Z == 1)
#define LAST_FIRST(A, taps) INPUT_OF(A, LAST_BOX(A), KERNEL_##A - (taps))
#define ALL_MISS(A, at, taps) \
    ((FLAT_##A && PAD_##A > 0 && (at) < 0) | (LAST_FIRST(A, taps) >= SRC_##A && (at) >= SRC_##A))

INLINE int4 first_under(offset_t tile, int4 tap) { return first_input(corner_of(tile)) + tap * XYZ(DILATION, 0); }

INLINE bool is_all_padding(offset_t tile, int4 visit) {
    const int4 at = first_under(tile, visit);
    return ALL_MISS(X, at.x, STEP_TAPS) | ALL_MISS(Y, at.y, 1) | ALL_MISS(Z, at.z, 1);
}

// The visits that are not skipped form a box, from first_visit to before visits_end.
#define TAPS_WITHIN(A, distance) (int)CEIL_DIV((uint)max(distance, 0), DILATION_##A)
#define FIRST_VISIT(A, at) (SKIPS_PADDING && FLAT_##A && PAD_##A > 0 ? TAPS_WITHIN(A, -(at)) : 0)
#define SKIPS_AT_END(A, taps) (SKIPS_PADDING && LAST_FIRST(A, taps) >= SRC_##A)
#define VISITS_END(A, at, taps) \
    min(SKIPS_AT_END(A, taps) ? TAPS_WITHIN(A, SRC_##A - (at)) : INT_MAX, KERNEL_##A / (taps))
// Whether every window is sure to have a tap on the input, which spares the test.
#define ALWAYS_MEETS(A) \
    (INPUT_OF(A, 0, KERNEL_##A - 1) >= 0 && LAST_FIRST(A, KERNEL_##A) < SRC_##A && DILATION_##A <= SRC_##A)

INLINE int4 first_visit(offset_t tile) {
    const int4 at = first_under(tile, 0);
    return (int4)(FIRST_VISIT(X, at.x), FIRST_VISIT(Y, at.y), FIRST_VISIT(Z, at.z), 0);
}

INLINE int4 visits_end(offset_t tile) {
    const int4 at = first_under(tile, 0);
    return (int4)(VISITS_END(X, at.x, STEP_TAPS), VISITS_END(Y, at.y, 1), VISITS_END(Z, at.z, 1), 1);
}

INLINE bool has_visits(int4 begin, int4 end) {
    return (ALWAYS_MEETS(X) || begin.x < end.x) & (ALWAYS_MEETS(Y) || begin.y < end.y) &
           (ALWAYS_MEETS(Z) || begin.z < end.z);
}

INLINE int4 first_read(offset_t tile, int4 visit) {
    const int4 at = first_under(tile, visit),
               least = (int4)(FLAT_X ? 0 : INT_MIN, FLAT_Y ? 0 : INT_MIN, FLAT_Z ? 0 : INT_MIN, 0);
    return SKIPS_PADDING ? at : clamp(at, least, XYZN(SRC) - 1);
}

INLINE offset_t find_base(const Launch *launch, offset_t tile, int group, int4 visit) {
    return OFFSET(SRC, first_read(tile, visit)) + (offset_t)group * CHANNELS * SRC_STEP_C;
}

// Between the bases of two visits.
INLINE offset_t base_distance(offset_t tile, int4 from, int4 to) {
    const int4 move = SKIPS_PADDING ? (to - from) * XYZ(DILATION, 0) : first_read(tile, to) - first_read(tile, from);
    return OFFSET(SRC, move);
}

// From a coordinate to the nearest one within `size`.
INLINE int way_back(int at, int size, bool may_leave) { return may_leave ? clamp(at, 0, size - 1) - at : 0; }

INLINE Input find_input(const Launch *launch, offset_t tile, int group, int4 visit, int tap, int m) {
    const int4 place = in_box(m), step = place * XYZ(STRIDE, 1) + (int4)(tap * DILATION_X, 0, 0, 0);
    const int4 at = first_read(tile, visit) + step;
    const bool pads_x = !FLAT_X && MEETS_PADDING(X, step.x, step.x + (KERNEL_X - STEP_TAPS) * DILATION_X);
    const bool pads_y = !FLAT_Y && MEETS_PADDING(Y, step.y, step.y + (KERNEL_Y - 1) * DILATION_Y);
    const bool pads_z = !FLAT_Z && MEETS_PADDING(Z, step.z, step.z + (KERNEL_Z - 1) * DILATION_Z);
    const int4 back =
        (int4)(way_back(at.x, SRC_X, pads_x | OVERHANGS(X, place.x)),
               way_back(at.y, SRC_Y, pads_y | OVERHANGS(Y, place.y)),
               way_back(at.z, SRC_Z, pads_z | OVERHANGS(Z, place.z)), way_back(at.w, SRC_N, OVERHANGS(N, place.w)));
    return input_of(OFFSET(SRC, step) + OFFSET(SRC, back), (pads_x & (back.x != 0)) | (pads_y & (back.y != 0)) |
                                                               (pads_z & (back.z != 0)) |
                                                               (!SKIPS_PADDING && is_all_padding(tile, visit)));
}
#else
INLINE int4 first_visit(offset_t tile) { return 0; }
INLINE int4 visits_end(offset_t tile) { return VISITS; }
INLINE bool has_visits(int4 begin, int4 end) { return true; }

#if ADDRESSING == ADDRESS_TABLE
INLINE offset_t find_base(const Launch *launch, offset_t tile, int group, int4 visit) { return 0; }
INLINE offset_t base_distance(offset_t tile, int4 from, int4 to) { return 0; }

INLINE Input find_input(const Launch *launch, offset_t tile, int group, int4 visit, int tap, int m) {
    offset_t offset;
    const Term term = term_at(ravel(visit, XYZ(KERNEL, 1)) * CHANNELS);
    const bool present = reach(nth_origin(first_pixel(launch, tile) + m, group, 0), term, launch->table, &offset);
    return input_of(present ? offset : 0, !present);
}
#else
// The pixels are evenly spaced, and have no padding. One beyond the last repeats the tile's first.
INLINE offset_t find_base(const Launch *launch, offset_t tile, int group, int4 visit) {
    return nth_origin(first_pixel(launch, tile), group, launch->first_row).offset +
           ravel(visit, XYZ(KERNEL, 1)) * CHANNELS;
}

INLINE offset_t base_distance(offset_t tile, int4 from, int4 to) { return ravel(to - from, XYZ(KERNEL, 1)) * CHANNELS; }

INLINE Input find_input(const Launch *launch, offset_t tile, int group, int4 visit, int tap, int m) {
    const offset_t step = ADDRESSING == ADDRESS_MATRIX ? GROUPS * MATRIX_DEPTH : SRC_PIXEL_STEP;
    return input_of(m == 0 || m < PIXELS ? m * step : 0, false);
}
#endif
#endif

LARGE_INLINE void find_inputs(Input pixels[M0], const Launch *launch, offset_t tile, int group, int4 visit, int tap) {
#define FIND_INPUT(m) pixels[m] = find_input(launch, tile, group, visit, tap, m)
    LIST(M0, FIND_INPUT);
}

// The run from channel `first` on. Bytes that come in shorter runs are gathered into a word.
INLINE Run fetch_inputs(global const element *from, int first, int count) {
    Run run = fetch_run(from + (offset_t)first * CHANNEL_STEP, INPUT_RUN, first < count);
    UNROLL for (int i = INPUT_RUN; i < HELD_RUN; i += INPUT_RUN)
        run.x |= fetch_run(from + (offset_t)(first + i) * CHANNEL_STEP, INPUT_RUN, first + i < count).x << 8 * i;
    return run;
}

// Loads the first `count` channels of a step, a constant.
INLINE void load_pixel(Run runs[INPUT_RUNS], SOURCE_PARAMETERS, Input pixel, int count) {
    global const element *from = (global const element *)(base + pixel.x);
    UNROLL for (int i = 0; i < INPUT_RUNS; ++i) {
        const Run run = flipped(fetch_inputs(from, i * HELD_RUN, count));
        runs[i] = pixel.y ? PADDING_WORD : run;
    }
}
