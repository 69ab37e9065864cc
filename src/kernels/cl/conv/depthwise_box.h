// The sums of a box of BOX_X x BOX_Y depthwise outputs, for one run of channels.
//
// A work-item reads each row of their inputs once, and adds it to every output row that it reaches. Loading a whole row
// first makes one wait for memory of it. Where registers are too few for that, the inputs stream past one row of
// weights instead.
#pragma once

#pragma parameter int SRC_RUN   // The channels of a run that one load takes
#pragma parameter bool STREAMS  // Whether each input is used as soon as it is loaded, which needs BOX_Y to be 1

#include "conv/depthwise.h"

#define COLUMN_SPAN ((BOX_Y - 1) * STRIDE_Y + (KERNEL_Y - 1) * DILATION_Y + 1)

// Whether the input `step` after a box's first can be padding for an output that exists.
#define LAST_USED ((DST_X - 1L) * STRIDE_X - PAD_X + (KERNEL_X - 1) * DILATION_X)
#define MAY_BE_PADDING(step) \
    ((step) < PAD_X || LAST_CORNER(X) + (step) - (LAST_CORNER(X) + (step) > LAST_USED ? BOX_X * STRIDE_X : 0) >= SRC_X)

// The inputs of pixel x of a row. The constant distance is added in bytes, or Mesa would scale it in 64 bits.
INLINE Run fetch_pixel(global const element *row, int first, int x, bool real) {
    global const char *start = (global const char *)row;
    const bool present = REACHES(X, first, x);
#if STREAMS
    // As in register_inputs.h, no load is conditional. A pixel that is not there is read from one that is: that at a
    // constant distance if every box has it, else the row's first.
    const int stand_in = LAST_CORNER(X) + PAD_X < SRC_X ? PAD_X : -first;
    const ptrdiff_t bytes = SRC_STEP_X * ELEMENT_BYTES;
    const Run run =
        fetch_inputs((global const element *)(start + (present ? x * bytes : stand_in * bytes)), SRC_RUN, true);
    return present || !MAY_BE_PADDING(x) ? run : PADDING_WORD;
#else
    return fetch_inputs((global const element *)(start + (ptrdiff_t)x * SRC_STEP_X * ELEMENT_BYTES), SRC_RUN,
                        real & present);
#endif
}

// The operands of pixel x, for the output channels from `channel` on. `row` points at the first one's input.
INLINE void load_values(Operand values[ROW_SPAN][RUN], global const element *row, int first, int x, int channel,
                        bool real) {
    UNROLL for (int i = 0; i < RUN; i += SRC_RUN) {
        const Run run = fetch_pixel(
            row + (offset_t)(MULTIPLIER == 1 ? i : ((uint)channel % MULTIPLIER + i) / MULTIPLIER) * SRC_STEP_C, first,
            x, real);
        UNROLL for (int c = 0; c < SRC_RUN; ++c)
            set_operand(values, x, i + c, run, c);
    }
}

// Adds an input row to an output row, under one row of the kernel if that exists.
LARGE_INLINE void add_under(accumulator sums[BOX_X][RUN], Operand values[ROW_SPAN][RUN], global const float *plane,
                            int tap_y) {
    if (tap_y < 0) return;
    Operand filters[ROW_WEIGHTS][RUN];
    load_filters(filters, under_row(plane, tap_y));
    spread_row(sums, values, filters);
}

// Adds the input row that lies `y` below the box's first, within one plane of the kernel. `src` points at the corner.
LARGE_INLINE void add_row(accumulator sums[BOX_Y][BOX_X][RUN], global const element *src, int4 corner, int y, bool real,
                          int channel, global const float *plane) {
    Operand values[ROW_SPAN][RUN];
#define LOAD_VALUES(i) load_values(values, src + (offset_t)y * SRC_STEP_Y, corner.x, i, channel, real)
#if STREAMS
    Operand filters[ROW_WEIGHTS][RUN];
    load_filters(filters, plane);
#define STREAM_PIXEL(x) LOAD_VALUES(x), spread_pixel(sums[0], values[x], filters, x)
    UNROLLED(ROW_SPAN, STREAM_PIXEL);
#else
    UNROLLED(ROW_SPAN, LOAD_VALUES);
#define ADD_TO_ROW(output) add_under(sums[output], values, plane, TAP_ON(Y, y, output))
    LIST(BOX_Y, ADD_TO_ROW);
#endif
}

// Planes of the kernel that lie on padding are left out, and so are rows where a loop goes through them.
#define LOOPS_OVER_ROWS (BOX_Y == 1 && (KERNEL_Y > 3 || STREAMS))

// Whether a plane of the kernel lies on the input. Without padding along z, the compiler knows.
#define HAS_PLANE(first, z) \
    ((PAD_Z == 0 && LAST_CORNER(Z) + (KERNEL_Z - 1) * DILATION_Z < SRC_Z) || within((first) + (z) * DILATION_Z, SRC_Z))

// What the rows that are left out would have added, which is the same for the whole box.
INLINE void add_left_out(accumulator biases[RUN], global const float *packed, int4 first) {
    NO_UNROLL for (int row = 0; row < (SKIPS_PADDING ? 0 : KERNEL_Z * KERNEL_Y); ++row) {
        if (HAS_PLANE(first.z, row / KERNEL_Y) &&
            (!LOOPS_OVER_ROWS || within(first.y + row % KERNEL_Y * DILATION_Y, SRC_Y)))
            continue;
        Operand filters[ROW_WEIGHTS][RUN];
        load_filters(filters, under_row(packed, row));
        UNROLL for (int i = 0; i < ROW_WEIGHTS * RUN; ++i)
            biases[i % RUN] = add_operands(biases[i % RUN], as_operand(PADDING_WORD), filters[i / RUN][i % RUN]);
    }
}

// Adds all the taps. `packed` points at the weights of the run that starts at `channel`.
LARGE_INLINE void add_windows(accumulator sums[BOX_Y][BOX_X][RUN], global const element *src,
                              global const float *packed, int4 first_output, int channel) {
    NO_UNROLL for (int z = 0; z < KERNEL_Z; ++z) {
        const int4 corner = first_input(first_output) + (int4)(0, 0, z * DILATION_Z, 0);
        if (!within(corner.z, SRC_Z)) continue;
        global const element *inputs =
            src + (OFFSET(SRC, corner) + (offset_t)((uint)channel / MULTIPLIER) * SRC_STEP_C);
        global const float *plane = under_row(packed, z * KERNEL_Y);
#if LOOPS_OVER_ROWS
        const int begin = CEIL_DIV(max(-corner.y, 0), DILATION_Y),
                  end = min(CEIL_DIV(max(SRC_Y - corner.y, 0), DILATION_Y), KERNEL_Y);
        inputs += (offset_t)begin * DILATION_Y * SRC_STEP_Y, plane = under_row(plane, begin);
        NO_UNROLL for (int y = begin; y < end; ++y) {
            add_row(sums, inputs, corner, 0, true, channel, plane);
            inputs += (offset_t)DILATION_Y * SRC_STEP_Y, plane = under_row(plane, 1);
        }
#else
#define ROW_STEP (BOX_Y == 1 ? DILATION_Y : 1)
#define ADD_ROW(i) add_row(sums, inputs, corner, i *ROW_STEP, REACHES(Y, corner.y, i *ROW_STEP), channel, plane)
        UNROLLED(CEIL_DIV(COLUMN_SPAN, ROW_STEP), ADD_ROW);
#endif
    }
}
